// The plugin's reports with no gateway: the commands, the warnings, the push and the dashboard.
// Needs: chromium

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { test } from "node:test";
import { promptFacts } from "../dist/host/prompt-facts.js";
import { getMetrics } from "../dist/index.js";
import { launchBrowser } from "./support/browser.js";
import { ROOT, temporaryDir } from "./support/package.js";
import { readingTurn, testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

const DAY = 86_400_000;

function tokenranger(stateDir, ...args) {
  const env = { ...process.env, OPENCLAW_STATE_DIR: stateDir };
  const bin = join(ROOT, "dist", "cli", "bin.js");
  return spawnSync(process.execPath, [bin, ...args], { env, encoding: "utf8" });
}

/** Plays a turn of two calls of `tokens` each, in which a command prints `log`. */
async function play(
  session,
  history,
  { tokens = 10_000, at = Date.now(), price = 1e-6, log, commits = true },
) {
  await session.assemble(history);
  const turn = readingTurn(history.length, at + history.length, 5);
  if (log) {
    const call = { id: "exec1", name: "exec", arguments: { command: "make <b>ci</b>" } };
    Object.assign(turn[1].content[0], call);
    const text = await session.exec("make ci", log);
    Object.assign(turn[2], { toolCallId: "exec1", content: [{ type: "text", text }] });
  }
  const usage = { input: tokens, output: 0, cost: { input: tokens * price } };
  for (const answer of [turn[1], turn[3]]) Object.assign(answer, { model: "m", usage });
  if (commits) await session.commit(turn, { tokenBudget: 100_000 });
  history.push(...turn);
}

async function serve(t, handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

test("before any turn the commands say so, and create nothing", () => {
  const stateDir = temporaryDir();
  assert.match(tokenranger(stateDir, "stats").stdout, /no model call has been recorded yet/);
  assert.match(tokenranger(stateDir, "usage").stdout, /no turn has been measured yet/);
  assert.equal(JSON.parse(tokenranger(stateDir, "stats", "--json").stdout).total.calls, 0);
  assert.equal(tokenranger(stateDir, "usage", "--json").stdout, "null\n");
  assert.ok(!existsSync(join(stateDir, "tokenranger")));
});

test("a mistaken period or count is named", () => {
  const { status, stderr } = tokenranger(temporaryDir(), "stats", "--since", "lately");
  assert.match(stderr, /--since: "lately" is no start of a period. Give a length/);
  assert.deepEqual([status, tokenranger(temporaryDir(), "usage", "--top", "0").status], [2, 2]);
});

test("stats picks by period and by session, and a chat names no other session", async () => {
  const stateDir = temporaryDir();
  const plugin = await loadPlugin({ stateDir });
  await play(plugin.session("old"), [], { at: Date.now() - 9 * DAY });
  await play(plugin.session("new"), [], { tokens: 30_000 });
  const paid = (...args) =>
    JSON.parse(tokenranger(stateDir, "stats", "--json", ...args).stdout).total.reported.dollars;
  assert.deepEqual(
    [paid(), paid("--since", "7d"), paid("--session", "agent:main:old")].map((it) => it.toFixed(3)),
    ["0.080", "0.060", "0.020"],
  );
  assert.equal(paid("--session", "' OR 1=1 --"), null);

  const old = plugin.session("old");
  const chat = `${await old.slash("stats")}\n${await old.slash("usage")}`;
  assert.match(chat, /main:old: 2 model calls.*Lost about.*All sessions: 4 .*10,000 tokens/s);
  assert.doesNotMatch(chat, /main:new/);
});

test("a turn that the host never commits is booked with the next, and stays recallable", async () => {
  const session = (await loadPlugin()).session("uncommitted");
  const history = [];
  await play(session, history, { log: testLog(600), commits: false });
  await session.assemble(history);
  await until("the late commit", async () => /2 model calls/.test(await session.slash("stats")));
  assert.match(await session.slash("stats"), /Saved on tool output.*1 reduced result/s);
  assert.match(await session.recall({ ref: "R1", lines: "40-41" }), /case_000040/);
});

test("the warning at 80% comes once per crossing", async () => {
  const plugin = await loadPlugin();
  const [session, history] = [plugin.session("filling"), []];
  for (const tokens of [70_000, 81_000, 90_000, 40_000, 85_000]) {
    await play(session, history, { tokens });
  }
  // The addon's log lines arrive on a later tick.
  await until("the last warning", () => plugin.warnings.at(-1)?.includes("85%"));
  assert.deepEqual(
    plugin.warnings.map((warning) => warning.match(/window is (\d+)% full/)?.[1]),
    ["81", "85"],
  );
  assert.match(await session.slash("usage"), /Warning: The context window is 85% full/);
});

test("a turn's counts are pushed, with no text, and no turn waits for the collector", async (t) => {
  const pushed = Promise.withResolvers();
  const metricsUrl = await serve(t, (request) => pushed.resolve(readText(request)));
  const plugin = await loadPlugin({ settings: { metricsEnabled: true, metricsUrl } });
  const before = getMetrics("toolOutput");
  await play(plugin.session("pushed"), [], { log: testLog(600) });
  const body = await pushed.promise;
  const { calls, totalSaved } = JSON.parse(body).sources.toolOutput;
  assert.ok(calls === before.calls + 1 && totalSaved > before.totalSaved + 1_000);
  assert.doesNotMatch(body, /parser|pushed/);
});

test("the host's way of pruning is read from its config", () => {
  const api = { runtime: { agent: { session: { getSessionEntry() {} } } } };
  const pruning = (contextPruning, provider, rest) => {
    const config = { agents: { defaults: { contextPruning } }, ...rest };
    const facts = promptFacts(api, config, { runtimeContext: { provider } });
    return facts.prunesAtServer ? "server" : facts.prunesAfter;
  };
  const on = { mode: "cache-ttl", ttl: "1h" };
  const login = { auth: { profiles: { mine: { provider: "anthropic", mode: "oauth" } } } };
  const proxy = { models: { providers: { anthropic: { baseUrl: "http://proxy.invalid" } } } };
  assert.equal(pruning(undefined, "anthropic"), undefined);
  assert.equal(pruning(on, "anthropic"), "server");
  assert.equal(pruning(on, "anthropic", login), "1h");
  assert.equal(pruning(on, "anthropic", proxy), "1h");
  assert.equal(pruning({ ...on, ttl: "30" }, "google"), "30m");
});

test("the dashboard in Chromium", async (t) => {
  const stateDir = temporaryDir();
  const plugin = await loadPlugin({ stateDir });
  const url = await serve(t, plugin.routes[0].handler);
  const page = await (await launchBrowser(t)).newPage();
  const [complaints, fetched] = [[], []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => fetched.push(request.resourceType()));

  await t.test("before the first turn it says what to do", async () => {
    await page.goto(url);
    assert.match(await page.locator("main").innerText(), /recorded yet.*tokenranger status/s);
  });

  const name = '<i>"a&b"</i>#?';
  const log = `\nerror: </pre><img src="x"><script>document.title = 1</script> &amp; 你好\n${testLog(600)}`;
  await play(plugin.session("plain"), [], { price: 0, at: Date.now() - 2 * DAY });
  // A result is titled by a call that came before it, and this one is reduced now.
  await play(plugin.session(name), [], { log, at: Date.now() - 1_000 });

  await t.test("conversation text and names stay text, and nothing else is fetched", async () => {
    await page.goto(url);
    await page.locator("summary").click();
    await page.getByRole("link", { name }).click();
    assert.equal(await page.locator("summary").textContent(), `agent:main:${name}`);
    assert.equal(await page.locator("#original").textContent(), log);
    assert.match(await page.locator(".originals nav").innerText(), /exec make <b>ci<\/b>/);
    assert.equal(await page.locator("main img, main script, main i").count(), 0);
    assert.deepEqual([complaints, fetched], [[], Array(3).fill("document")]);
  });

  await t.test("a loss is shown as one, and a model with no price in tokens", async () => {
    await page.goto(`${url}?session=agent:main:plain&page=-1&ref=nonsense&since=constructor`);
    const text = await page.locator("main").innerText();
    assert.match(text, /Lost, estimated.*No price.*in plain input tokens.*holds nothing/s);
    assert.doesNotMatch(await page.content(), /NaN|Infinity|undefined%/);
    await page.getByRole("link", { name: "24 hours" }).click();
    await page.getByText("No model call matches").waitFor();
  });

  await t.test("it follows the system's theme, and fits a phone", async () => {
    await page.goto(url);
    const background = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      return page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    };
    assert.notEqual(await background("light"), await background("dark"));
    await page.setViewportSize({ width: 375, height: 700 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  });

  await t.test("it names a ledger that cannot be read, and takes no write", async () => {
    const broken = temporaryDir();
    const other = await loadPlugin({ stateDir: broken });
    await other.start();
    writeFileSync(join(broken, "tokenranger", "ledger.sqlite"), "not a database".repeat(100));
    await page.goto(await serve(t, other.routes[0].handler));
    assert.match(await page.locator("main").innerText(), /ledger.sqlite is damaged/);
    assert.equal((await fetch(url, { method: "POST" })).status, 405);
  });
});
