// A model's summaries: used only when they are sound, and never waited for in a turn.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { compress } from "tokenranger";
import { addon } from "../dist/addon.js";
import { advice, adviceTurn, goodSummary, NEXT_QUESTION } from "./support/advice.js";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";
import { temporaryDir } from "./support/package.js";
import { readingTurn, testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

const CHAT = [...advice(12), NEXT_QUESTION];
const BY_RULES = await compress(CHAT);
const digestOf = ({ messages }) => JSON.stringify(messages[0].content);

/** Answers and failures are remembered by model, so each test has its own. */
async function model(t, reply, compressionStrategy = "full") {
  const preferredModel = `${randomUUID()}:1b`;
  const mock = await MockOllama.start({ reply, installed: [{ name: preferredModel, size: 1e6 }] });
  t.after(() => mock.stop());
  return { mock, settings: { ollamaUrl: mock.url, preferredModel, compressionStrategy } };
}

function assertModelFree(result, reason, expected = BY_RULES) {
  assert.match(result.fallbackReason, reason);
  assert.deepEqual(result, { ...expected, fallbackReason: result.fallbackReason });
}

test("a summary is labelled, replaces only the agent's words, and is asked for once", async (t) => {
  const { mock, settings } = await model(t, goodSummary);
  const result = await compress(CHAT, settings);
  assert.equal(result.strategy, "full");
  assert.equal(result.fallbackReason, undefined);
  assert.ok(result.tokensAfter < BY_RULES.tokensAfter);
  assert.match(digestOf(result), /\(summary: The assistant advised keeping the mailer table/);
  for (const { role, content } of CHAT.slice(0, -1)) {
    if (role === "user") assert.ok(digestOf(result).includes(content), content);
  }

  const asked = mock.chats.length;
  assert.deepEqual(await compress(CHAT, settings), result);
  assert.equal(mock.chats.length, asked);
});

test("light shows the source's own sentences, by their numbers", async (t) => {
  const { settings } = await model(t, "7", "light");
  const result = await compress(CHAT, settings);
  assert.equal(result.strategy, "light");
  const chosen = "The logs of the index also hold many harmless warnings about an old certificate.";
  assert.match(digestOf(result), new RegExp(`\\[T22:asst[^\\]]*\\] … ${chosen} …`));
  assert.ok(result.tokensAfter <= BY_RULES.tokensAfter);
});

test("no model sees what a tool printed", async (t) => {
  const { mock, settings } = await model(t, goodSummary);
  const [question, answer] = adviceTurn(1);
  await compress(
    [question, ...readingTurn(1, 0).slice(1, 3), answer, ...adviceTurn(2), NEXT_QUESTION],
    settings,
  );
  assert.equal(mock.chats.length, 1);
  assert.doesNotMatch(JSON.stringify(mock.chats[0].body), /weigh\(row/);
});

const echo = ({ messages }) => messages.at(-1).content;
const withGood = (text) => (body) => `${goodSummary(body)} ${text}`;
for (const [reason, reply, strategy] of [
  ["reasoning tags", "<think>plan"],
  ["empty", " "],
  ["not shorter", echo],
  ["unfinished", (body) => ({ text: goodSummary(body), doneReason: "length" })],
  ["another language", "어시스턴트는 테이블을 메모리에 유지하라고 조언했습니다."],
  ["first person", withGood("I measured the table.")],
  ["a number", withGood("The rebuild takes 9000 ms.")],
  ["a name or path", withGood("The table is in src/table.rs.")],
  ["a name or path", withGood("The table belongs to Priya.")],
  ["affirms what the source denies", withGood("More machines are curing it.")],
  ["not about the source", "The assistant cannot help with such matters today."],
  ["not a choice", "3, 44", "light"],
  ["not a choice", "The rebuild takes 3 steps.", "light"],
]) {
  test(`a summary is rejected: ${reason}`, async (t) => {
    const { settings } = await model(t, reply, strategy);
    assertModelFree(await compress(CHAT, settings), new RegExp(`rejected: .*${reason}`));
  });
}

test("a Korean chat is summarised in Korean, or not at all", async (t) => {
  const sentences = [
    "느린 이유는",
    "가장 좋은 해결책은",
    "두 번째 방법은",
    "마지막 단계는",
    "주의할 점은",
  ].map(
    (start) =>
      `${start} 요청마다 디스크에서 테이블을 다시 만드는 과정을 메모리 안에서 처리하는 것입니다.`,
  );
  const turn = [
    { role: "user", content: "대기열이 왜 이렇게 느린가요?" },
    { role: "assistant", content: sentences.join(" ") },
  ];
  const chat = [...turn, ...turn, NEXT_QUESTION];
  const { mock, settings } = await model(t, "The assistant advised keeping the table in memory.");
  const options = { ...settings, minPromptLength: 100 };
  assert.match((await compress(chat, options)).fallbackReason, /another language/);
  assert.match(mock.chats[0].body.messages.at(-1).content, /In Korean/);
});

test("at the time-out the connection closes, and the model-free result comes back", async (t) => {
  const { mock, settings } = await model(t, { hang: true });
  assertModelFree(await compress(CHAT, { ...settings, timeoutMs: 1500 }), /within 1500 ms/);
  await until("the connection to close", () => mock.chats[0].abandoned);
});

test("the summaries that are ready at the time-out are used", async (t) => {
  const reply = (body) => (mock.chats.length > 2 ? { hang: true } : goodSummary(body));
  const { mock, settings } = await model(t, reply);
  const result = await compress(CHAT, { ...settings, timeoutMs: 2000 });
  assert.match(result.fallbackReason, /within 2000 ms/);
  assert.equal(digestOf(result).match(/\(summary:/g).length, 2);
});

test("an AbortSignal stops the model, even if it has fired already", async (t) => {
  const { mock, settings } = await model(t, { hang: true });
  const abort = new AbortController();
  const call = compress(CHAT, { ...settings, signal: abort.signal });
  await until("the request", () => mock.chats.length);
  abort.abort();
  assertModelFree(await call, /aborted/);
  await until("the connection to close", () => mock.chats[0].abandoned);

  assertModelFree(await compress(CHAT, { ...settings, signal: abort.signal }), /aborted/);
  assert.equal(mock.chats.length, 1);
});

test("a model that keeps failing is left alone", async (t) => {
  const { mock, settings } = await model(t, { text: "The assistant", error: "out of memory" });
  for (const _ of [1, 2, 3]) assertModelFree(await compress(CHAT, settings), /out of memory/);
  assertModelFree(await compress(CHAT, settings), /left alone.*out of memory/);
  assert.equal(mock.chats.length, 3);
});

test("a server that is down, or lacks the model, is named with the remedy", async (t) => {
  const { settings } = await model(t, goodSummary);
  const down = await unusedUrl();
  assertModelFree(
    await compress(CHAT, { ...settings, ollamaUrl: down }),
    /cannot reach Ollama.*Start it/,
  );
  const missing = { ...settings, preferredModel: "absent:1b" };
  assertModelFree(await compress(CHAT, missing), /ollama pull absent:1b/);
});

async function play(session, history) {
  for (let at = 0; at < history.length; at += 2) {
    await session.assemble(history.slice(0, at));
    await session.commit(history.slice(at, at + 2));
  }
}

async function pluginWith(settings, stateDir = temporaryDir()) {
  const health = () => addon().readHealth(join(stateDir, "tokenranger"));
  return { ...(await loadPlugin({ settings, stateDir })), stateDir, health };
}

const SMALL_WINDOW = 3_000;

test("a fold uses the summaries that are ready, after a restart too", async (t) => {
  const { mock, settings } = await model(t, goodSummary);
  const plugin = await pluginWith(settings);
  const history = advice(24);
  const session = plugin.session("ready");
  await session.assemble([]);
  await session.commit(history);
  await until("the summaries", () => plugin.health().summaries === 24);

  mock.reply = { hang: true };
  const viewUnder = async (settings) => {
    const copy = temporaryDir();
    cpSync(plugin.stateDir, copy, { recursive: true });
    return digestOf(
      await (await pluginWith(settings, copy)).session("ready").assemble(history, SMALL_WINDOW),
    );
  };
  assert.match(await viewUnder(settings), /\(summary: The assistant advised/);
  assert.doesNotMatch(await viewUnder({ compressionStrategy: "passthrough" }), /\(summary:/);
  assert.equal(mock.chats.length, 24);
});

test("a summary that comes late leaves the prefix as it is", async (t) => {
  const late = Promise.withResolvers();
  const { settings } = await model(t, (body) => late.promise.then(() => goodSummary(body)));
  const plugin = await pluginWith(settings);
  const session = plugin.session("late");
  const history = advice(24);
  await session.assemble([]);
  await session.commit(history);
  const before = await session.assemble(history, SMALL_WINDOW);
  assert.match(digestOf(before), /conversation-record/);

  late.resolve();
  await until("the summaries", () => plugin.health().summaries === 24);
  const turn = adviceTurn(24);
  await session.commit(turn);
  const after = await session.assemble([...history, ...turn], SMALL_WINDOW);
  assert.deepEqual(after.messages, [...before.messages, ...turn]);
});

test("with a model that hangs, turns go on, even on a 10 MB result", async (t) => {
  const { mock, settings } = await model(t, { hang: true });
  const session = (await pluginWith(settings)).session("hanging");
  await play(session, advice(8));
  await until("the request", () => mock.chats.length);

  assert.match(await session.exec("cargo test", testLog(300_000)), /ref=R1/);
  assert.deepEqual(
    mock.chats.map(({ abandoned }) => abandoned),
    [false],
  );
});

test("the model gives way while a local chat model answers", async (t) => {
  const { mock, settings } = await model(t, { hang: true });
  const plugin = await pluginWith(settings);
  const session = Object.assign(plugin.session("local"), { provider: "ollama" });
  const history = advice(1);
  await play(session, history);
  await until("the request", () => mock.chats.length);

  mock.reply = goodSummary;
  await session.assemble(history);
  await until("the connection to close", () => mock.chats[0].abandoned);
  await sleep(200);
  assert.equal(mock.chats.length, 1);

  await session.commit(adviceTurn(1));
  await until("both summaries", () => plugin.health().summaries === 2);
});

test("it gives way to a paused session's local chat model too", async (t) => {
  const { mock, settings } = await model(t, goodSummary);
  const plugin = await pluginWith(settings);
  const paused = Object.assign(plugin.session("paused"), { provider: "ollama" });
  await paused.slash("off");
  await paused.assemble([]);
  await play(plugin.session("beside"), advice(1));
  await sleep(200);
  assert.equal(mock.chats.length, 0);
  await paused.commit([]);
  await until("the summary", () => plugin.health().summaries);
});

test("status counts rejections by reason, and names a model's failure", async (t) => {
  const { mock, settings } = await model(t, "<think>plan");
  const plugin = await pluginWith(settings);
  const session = plugin.session("rejected");
  const history = advice(3);
  await play(session, history);
  await until("the rejections", () => plugin.health().rejections["reasoning tags"] === 3);
  assert.match(await session.slash(""), /reasoning tags/);

  mock.reply = { status: 500, error: "out of memory" };
  await session.commit(adviceTurn(3));
  await until("the failure", () => plugin.health().modelFailure);
  assert.match(await session.slash(""), /out of memory/);
  assert.equal(plugin.health().faults, 0);
});

test("no model sees an incognito session", async (t) => {
  const { mock, settings } = await model(t, goodSummary);
  const plugin = await pluginWith(settings);
  await play(plugin.session("dashboard:incognito-1"), adviceTurn(1));
  await play(plugin.session("plain"), adviceTurn(2));
  await until("the summary", () => plugin.health().summaries);
  assert.deepEqual(
    mock.chats.map(({ body }) => /The (\w+) is slow/.exec(JSON.stringify(body))[1]),
    ["index"],
  );
});

test("the engine reduces a 10 MB result off the event loop", async () => {
  const engine = new (addon().Engine)(temporaryDir(), "{}");
  const session = { id: "large", key: "large", incognito: false };
  const now = Date.now();
  const turn = { stamps: [], fresh: [], prompt: "Test it.", now, canRecall: true, paused: false };
  await engine.assemble(session, turn);
  const text = testLog(300_000);
  const output = { tool: "exec", arguments: '{"command":"cargo test"}', failed: true, text };

  const order = [];
  setImmediate(() => order.push("loop"));
  assert.match(await engine.reduce(session, output, { id: "call1", now }), /ref=R1/);
  order.push("call");
  assert.deepEqual(order, ["loop", "call"]);
});
