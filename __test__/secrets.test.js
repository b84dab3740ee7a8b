// A secret that a command prints, and that the agent then repeats, goes nowhere.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { getPrometheusMetrics } from "tokenranger";
import { loadSdk } from "../dist/host/sdk.js";
import { mask, maskStrings } from "../dist/plugin/mask.js";
import { maskLong } from "../dist/plugin/mask-long.js";
import { advice, goodSummary } from "./support/advice.js";
import { MockOllama } from "./support/mock-ollama.js";
import { filesHolding, temporaryDir } from "./support/package.js";
import { conversation, testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

// Made up, and put together here so that no scanner takes this file for a leak.
const SECRET = `ghp_${"Zk4".repeat(12)}`;
const LEAK = `Deploying build 4711 with ${SECRET} now.`;

async function fetchPage({ routes: [route] }, query = "") {
  const response = { writeHead: () => ({ end: (body) => Object.assign(response, { body }) }) };
  await route.handler({ method: "GET", url: route.path + query }, response);
  return response.body;
}

test("it is in no file, log, metric, page or request to a model", async (t) => {
  const [model, collector] = await Promise.all([
    MockOllama.start({ reply: goodSummary }),
    MockOllama.start(),
  ]);
  t.after(() => Promise.all([model.stop(), collector.stop()]));
  const stateDir = temporaryDir();
  const settings = { ollamaUrl: model.url, metricsEnabled: true, metricsUrl: collector.url };
  const plugin = await loadPlugin({ stateDir, settings });
  const session = plugin.session("leaky");

  const history = advice(24);
  history[1].content[0].text += ` ${LEAK}`;
  Object.assign(history[1], { model: "claude-sonnet-4-6", usage: { input: 900, output: 200 } });
  await session.assemble([]);
  await session.exec(`deploy --token ${SECRET}`, `${LEAK}\n${testLog(600)}`);
  await session.commit(history);
  await until("every summary", () => model.chats.length === 24);
  await session.assemble(history, 3_000);
  await session.commit([]);
  await until("a push", () => collector.requests.length);

  const front = await fetchPage(plugin);
  const links = [...front.matchAll(/href="(\?[^"#]*)/g)].map(([, query]) =>
    query.replaceAll("&amp;", "&"),
  );
  const pages = [front, ...(await Promise.all(links.map((query) => fetchPage(plugin, query))))];
  for (const [place, text, witness] of [
    ["the pages", pages.join(), "build 4711"],
    ["the model's input", JSON.stringify(model.requests), "build 4711"],
    ["the log", [...plugin.notices, ...plugin.warnings].join(), "tool result"],
    ["the push", JSON.stringify(collector.requests), "totalSaved"],
    ["the metrics", getPrometheusMetrics(), "calls_total"],
  ]) {
    assert.ok(text.includes(witness) && !text.includes(SECRET), place);
  }
  assert.notDeepEqual(filesHolding(stateDir, "build 4711"), []);
  assert.deepEqual(filesHolding(stateDir, SECRET), []);
});

test("a value that is secret by its key is masked, whatever it starts with", async () => {
  const stateDir = temporaryDir();
  const session = (await loadPlugin({ stateDir })).session("keyed");
  await session.assemble([]);
  for (const start of ["", "[", "{", "one\n"]) {
    const rows = Array.from({ length: 900 }, (_, id) => ({ id, state: "ready" }));
    const json = JSON.stringify({ rows, client_secret: `${start}Xk9pq2wLm4Zr7tB1vN6cY3` }, null, 2);
    assert.match(await session.exec("vault list", json), /ref=R/);
    assert.deepEqual(filesHolding(stateDir, "Xk9pq2wLm4Zr7tB1vN6cY3"), [], start);
  }
});

test("a keyed value is masked in any config's syntax, and code that only names one is not", async () => {
  const sdk = await loadSdk();
  for (const line of [
    "  password: Xk9pq2wLm4",
    "db_password = 'Xk9pq2wLm4'\r",
    '{"DB_PASSWORD":"Xk9pq2wLm4","user":"ann"}',
    '"refresh_token": "Xk9pq2wLm4",',
    "github_token: Xk9pq2wLm4 # prod",
    "Server=db;Password=Xk9pq2wLm4;",
    '{"botToken":"Xk9$pq2wLm4"}',
  ]) {
    assert.doesNotMatch(mask(sdk, line), /pq2wLm4/);
  }
  for (const line of [
    "const token = sha256(input);",
    "password: options.password,",
    '{"password": "string", "nextPageToken": "CiAKGjBpNDd2"}',
    "secret: Optional[base64str] = None",
    "private_key: Ed25519PrivateKey",
    'token = response2["access"]',
    "test auth::token::rs256_and_es384 ... FAILED",
    "arn:aws:secretsmanager:eu:1:secret:prod/db-A1bCd2",
    '{"token":1.25e-06}',
  ]) {
    assert.equal(mask(sdk, line), line);
  }
  const login = { user: "ann", password: "Xk9pq2wLm4" };
  assert.deepEqual(maskStrings(sdk, { login }), { login: { user: "ann", password: "***" } });
});

test("a long text is masked as if whole, wherever a secret lies, while the event loop goes on", async () => {
  const sdk = await loadSdk();
  const [opening, closing] = ["BEGIN", "END"].map((edge) => `-----${edge} RSA PRIVATE KEY-----\n`);
  const key = `${opening}${`${"Zk4Q".repeat(16)}\n`.repeat(150)}${closing}`;
  const log = testLog(6_000);
  for (const secret of [key, 'api_key =\n  "Xk9pq2wLm4"\n', `${LEAK}\n`]) {
    for (const at of [55_000, 60_000, 63_995, 128_010]) {
      const text = `${log.slice(0, at)}\n${secret}${log.slice(at)}`;
      assert.ok((await maskLong(sdk, text)) === mask(sdk, text), `${secret.slice(0, 9)} at ${at}`);
    }
  }
  const rows = Array.from({ length: 4_000 }, (_, id) => ({ id, log: `one\n${SECRET}` }));
  const masking = maskLong(sdk, JSON.stringify(rows, null, 1));
  const first = await Promise.race([masking, setImmediate("loop")]);
  assert.ok(first === "loop" && !JSON.stringify(JSON.parse(await masking)).includes(SECRET));
});

test("a commit that is under way does not bring back a deleted session", async () => {
  const stateDir = temporaryDir();
  const plugin = await loadPlugin({ stateDir });
  const committing = plugin.session("gone").commit(conversation(60));
  await setImmediate();
  const ended = { sessionId: "gone", sessionKey: "agent:main:gone", reason: "deleted" };
  await Promise.all([committing, ...plugin.hooks.session_end.map((hook) => hook(ended))]);
  assert.deepEqual(filesHolding(stateDir, "part7"), []);
});
