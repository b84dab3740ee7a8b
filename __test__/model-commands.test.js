// The plugin's side of a model: its commands, its lines in `status`, and `before_agent_start`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { adviceTurn } from "./support/advice.js";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";
import { testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

async function start(t, { settings, version } = {}) {
  const ollama = await MockOllama.start();
  t.after(() => ollama.stop());
  const plugin = await loadPlugin({ settings: { ollamaUrl: ollama.url, ...settings }, version });
  const saved = () => plugin.config.plugins.entries?.tokenranger.config;
  return { ollama, plugin, saved, session: plugin.session("main") };
}

test("/tokenranger mode lists the modes, and saves only a real one", async (t) => {
  const { session, saved } = await start(t);
  assert.match(await session.slash("mode"), /The mode is auto[\s\S]*mode remote: /);
  assert.match(await session.slash("mode constructor"), /no such mode/);
  assert.equal(saved(), undefined);
  assert.match(await session.slash("Mode  REMOTE"), /is saved.\nStrategy: full.* another machine/);
  assert.deepEqual(saved(), { inferenceMode: "remote" });
});

test("/tokenranger model lists the models, saves one or none, and pulls nothing", async (t) => {
  const { ollama, session, saved } = await start(t);
  ollama.installed.push({ name: "Other:latest", size: 1 });
  assert.match(await session.slash("model"), /models: qwen3:1.7b, Other:latest/);
  assert.match(await session.slash("model none"), /Strategy: passthrough, which folds/);
  assert.match(await session.slash("model `Other`"), /with Other through Ollama/);
  assert.deepEqual(saved(), { compressionStrategy: "auto", preferredModel: "Other" });
  assert.match(await session.slash("model absent"), /Run: ollama pull absent/);
  assert.ok(ollama.requests.every(({ path }) => path !== "/api/pull"));
});

test("status gives the choice, and counts summaries and rejections", async (t) => {
  const { ollama, session } = await start(t, { settings: { inferenceMode: "cpu" } });
  const replies = ["3", "<think>plan"];
  ollama.reply = () => replies.shift() ?? { status: 500, error: "out of memory" };
  const history = [];
  for (const [n, expected] of [
    /Summaries: accepted 1, used 0, rejected 0\n/,
    /Summaries: accepted 1, used 0, rejected 1 \(.*reasoning.* 1\)/,
    /Warning: The model failed at .*out of memory/,
  ].entries()) {
    await session.assemble(history);
    history.push(...adviceTurn(n, Date.now() + n * 10));
    await session.commit(history.slice(-2));
    await until(expected, async () => expected.test(await session.slash("")));
  }
  assert.match(await session.slash(""), /Strategy: light, with .* CPU, because the mode is cpu/);
});

test("with Ollama down, status warns and shows no secret", async (t) => {
  const url = (await unusedUrl()).replace("//", "//ann:hunter2@");
  const predictor = { url, model: "any", apiKey: "hunter2" };
  const settings = { ollamaUrl: url, remoteUrl: url, metricsUrl: `${url}?token=hunter2` };
  const { session } = await start(t, {
    settings: { ...settings, remoteApiKey: "hunter2", toolSelection: { predictor } },
  });
  const status = await session.slash("");
  assert.match(status, /Warning: No model helps with the digest: cannot reach Ollama/);
  assert.match(status, /remoteApiKey \*\*\*/);
  assert.doesNotMatch(status + (await session.slash("model")), /hunter2/);
});

test("before_agent_start warms the model up, on the hosts that have it", async (t) => {
  for (const version of ["2026.8.1", "2026.10.7"]) {
    assert.equal((await start(t, { version })).plugin.hooks.before_agent_start, undefined);
  }
  const { ollama, plugin } = await start(t, { version: "2026.7.35" });
  const [hook] = plugin.hooks.before_agent_start;
  assert.equal(
    hook({}, { sessionKey: "agent:main:main", modelProviderId: "anthropic" }),
    undefined,
  );
  await until("the warm-up", () => ollama.requests.some(({ path }) => path === "/api/chat"));
});

test("on those hosts, a result whose session is in doubt is left whole", async (t) => {
  const { plugin, session } = await start(t, { version: "2026.7.35" });
  const announce = (toolCallId, name) =>
    plugin.hooks.before_tool_call[0](
      {},
      { toolCallId, sessionId: name, sessionKey: `agent:main:${name}` },
    );
  const log = testLog(600);
  await session.assemble([]);
  announce("exec1", "main");
  assert.match(await session.exec("cargo test", log), /ref=R1/);
  announce("exec2", "main");
  announce("exec2", "other");
  assert.equal(await session.exec("cargo test", log), log);
});
