// Whatever fails inside a turn, the original text is sent and `status` says what happened.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Runtime } from "../dist/plugin/runtime.js";
import { temporaryDir } from "./support/package.js";
import { conversation, readingTurn, testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";

const LOG = testLog(600);
const SMALL_WINDOW = 12_000;

/** A message that cannot be written as JSON. */
function circularMessage() {
  const message = { role: "assistant", content: [{ type: "loop" }], timestamp: Date.now() };
  message.content[0].self = message;
  return message;
}

test("with an archive that cannot be written, nothing is cut", async () => {
  const stateDir = temporaryDir();
  writeFileSync(join(stateDir, "tokenranger"), "a file where the folder belongs");
  const session = (await loadPlugin({ stateDir })).session("unwritable");
  const history = conversation(12);

  assert.deepEqual((await session.assemble(history, SMALL_WINDOW)).messages, history);
  assert.equal(await session.exec("cargo test", LOG), LOG);
  assert.deepEqual(await session.commit(history), { status: "committed" });
  const status = await session.slash("");
  assert.match(status, /inactive/);
  assert.ok(status.includes(stateDir), status);
});

test("a bad setting is named, and nothing is cut", async () => {
  const plugin = await loadPlugin({ settings: { minPromptLength: "long" } });
  const session = plugin.session("bad-setting");
  const history = conversation(12);

  assert.deepEqual((await session.assemble(history, SMALL_WINDOW)).messages, history);
  assert.equal(await session.exec("cargo test", LOG), LOG);
  assert.match(await session.slash(""), /inactive[\s\S]*minPromptLength/);
  assert.equal(plugin.warnings.filter((warning) => /minPromptLength/.test(warning)).length, 1);
});

test("a message that cannot be read is sent as it is, and shows in status", async () => {
  const session = (await loadPlugin()).session("strange");
  const history = [...conversation(2), circularMessage()];
  assert.equal((await session.assemble(history)).messages, history);
  assert.match(await session.slash(""), /last fault, in assemble/);
});

test("where the originals would overflow, a fault sends the last good view", async () => {
  const session = (await loadPlugin()).session("overflow");
  const history = conversation(12);
  const folded = (await session.assemble(history, SMALL_WINDOW)).messages;
  assert.ok(folded.length < history.length);

  const since = [readingTurn(13, Date.now())[0], circularMessage()];
  const { messages } = await session.assemble([...history, ...since], SMALL_WINDOW);
  assert.deepEqual(messages, [...folded, ...since]);

  const rewound = [...history.slice(0, -4), ...since];
  assert.equal((await session.assemble(rewound, SMALL_WINDOW)).messages, rewound);
});

test("a fault does not put signed thinking after another prefix", async () => {
  const session = (await loadPlugin()).session("thinking");
  const history = conversation(12);
  const folded = (await session.assemble(history, SMALL_WINDOW)).messages;
  const [prompt] = readingTurn(13, Date.now());
  const thought = { type: "thinking", thinking: "Hm.", thinkingSignature: "signed" };
  const answer = { role: "assistant", content: [thought, { type: "text", text: "Yes." }] };

  const plain = [...history, prompt, circularMessage()];
  const since = [prompt, answer, circularMessage()];
  assert.deepEqual((await session.assemble([...history, ...since])).messages, [
    ...folded,
    ...since,
  ]);
  assert.equal((await session.assemble(plain)).messages, plain);
});

test("unknown roles, blocks and fields, and half a surrogate pair, cause no fault", async () => {
  const session = (await loadPlugin()).session("unknown");
  const now = Date.now();
  const odd = [
    { role: "user", content: "a한🙂é \ud83d", timestamp: now },
    { role: "hologram", payload: { depth: 3 } },
    {
      role: "assistant",
      content: [{ type: "gesture", wave: true }],
      timestamp: now + 1,
      tint: "teal",
    },
  ];
  const { messages } = await session.assemble([...conversation(12), ...odd], SMALL_WINDOW);
  assert.ok(messages.length < 12);
  assert.deepEqual(messages.slice(-2), odd.slice(1));
  assert.ok((await session.exec("cargo test", `\ud83d\n${LOG}`)).isWellFormed());
  assert.match(await session.slash(""), /faults 0/);
});

test("recall answers a bad request in words, and ignores blank arguments", async () => {
  const session = (await loadPlugin()).session("recall");
  await session.assemble([]);
  const [, ref] = (await session.exec("cargo test", LOG)).match(/ref=(R\d+)/);
  assert.match(await session.recall({ ref: "R99" }), /R99/);
  assert.match(await session.recall({ ref, lines: "", query: "", page: 0 }), /case_000001/);
});

test("a step that never ends is given up at the deadline, and counts as a fault", async (t) => {
  const stateDir = temporaryDir();
  const state = { resolveStateDir: () => stateDir };
  const runtime = new Runtime({ logger: {}, pluginConfig: {}, runtime: { state } });
  const ids = { sessionKey: "agent:main:stuck" };
  await runtime.open(ids);

  t.mock.timers.enable({ apis: ["setTimeout"] });
  const attempt = runtime.attempt("reduce", ids, () => new Promise(() => {}));
  t.mock.timers.tick(10_000);
  assert.equal(await attempt, undefined);
  assert.match(runtime.engine().health().lastFault.cause, /no answer within 10 s/);
});

test("status says why each result was left alone", async () => {
  const session = (await loadPlugin()).session("skips");
  await session.assemble([]);
  assert.equal(await session.exec("pwd", "/srv/depot\n"), "/srv/depot\n");
  assert.equal(await session.exec("cat test.log", LOG), LOG);
  const [, reasons] = (await session.slash("")).match(/Left alone: (.*)/);
  assert.deepEqual(reasons.split(", ").sort(), ["file content 1", "small 1"]);
});

test("arguments nested too deeply, or with half a pair in a key, stop no fold", async () => {
  const plugin = await loadPlugin();
  const history = conversation(12);
  const deep = Array.from({ length: 200 }).reduce((inner) => ({ inner }), "end");
  const call = history[1].content.find(({ type }) => type === "toolCall");
  Object.assign(call.arguments, { deep, "\ud83d": "\\ud83d" });
  const { messages } = await plugin.session("odd").assemble(history, SMALL_WINDOW);
  assert.ok(messages.length < history.length);
  assert.deepEqual(plugin.warnings, []);
});

test("a compaction while it is off loses no reference", async () => {
  const session = (await loadPlugin()).session("compacted");
  await session.assemble(conversation(2));
  assert.match(await session.exec("cargo test", LOG), /ref=R1/);
  await session.slash("off");
  await session.assemble([{ role: "compactionSummary", summary: "Tests failed.", timestamp: 9 }]);
  assert.match(await session.recall({ ref: "R1" }), /case_000001/);
});

test("thinking that the host has since removed takes nothing else with it", async () => {
  const session = (await loadPlugin()).session("thinking");
  const history = conversation(12);
  const thought = { type: "thinking", thinking: "Hm.", thinkingSignature: "signed" };
  const thinking = (message) =>
    message.role === "assistant" ? { ...message, content: [thought, ...message.content] } : message;
  await session.assemble(history.map(thinking), SMALL_WINDOW);
  assert.deepEqual((await session.assemble(history, SMALL_WINDOW)).messages.at(-1), history.at(-1));
  await session.slash("off");
  assert.deepEqual((await session.assemble(history)).messages, history);
});
