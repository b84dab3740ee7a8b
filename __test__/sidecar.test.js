// The sidecar's routes, over HTTP.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { compress } from "tokenranger";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";
import { temporaryDir } from "./support/package.js";
import { FAILURE, readingTurn, testLog } from "./support/samples.js";
import { chat, report, startSidecar } from "./support/sidecar.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

const sidecar = await startSidecar();
after(() => sidecar.stop());

async function own(t, options) {
  const started = await startSidecar(options);
  t.after(() => started.stop());
  return started;
}

async function mockModel(t, overrides) {
  const mock = await MockOllama.start(overrides);
  t.after(() => mock.stop());
  return mock;
}

const CODE = "```js\r\nconst  total = rows.reduce(add);  \r\n\r\n\treturn total;\r\n```";
const CALL = {
  role: "assistant",
  content: report(90),
  tool_calls: [
    {
      id: "a",
      type: "function",
      function: { name: "exec", arguments: '{"command":"cargo test"}' },
    },
  ],
};
const WORK = [
  { role: "system", content: `${report(91)}\n\n<!-- prettier-ignore -->\n\nBe exact.` },
  { role: "user", content: `${report(92)} Never touch migrations/. ${report(93)}` },
  CALL,
  { role: "tool", tool_call_id: "a", content: testLog(600) },
  { role: "assistant", content: `${report(94)}\n\n${CODE}\n\n${report(95)}` },
  ...chat(3).slice(1),
];

const tool = (name, description) => ({
  name,
  description,
  input_schema: { type: "object", properties: { query: { type: "string", description } } },
});
const TOOLS = [
  tool("get_weather", "Get the weather forecast for a city"),
  ...Array.from({ length: 40 }, (_, n) => tool(`ledger_${n}`, `Post an invoice to account ${n}`)),
];
const ASKS_FOR_WEATHER = [{ role: "user", content: "What is the weather forecast for Oslo?" }];

test("only the middle shrinks, and the answer says by which route", async () => {
  const { json } = await sidecar.post("/compress", { messages: WORK });
  const messages = json.compressed_messages;
  assert.deepEqual(json.segments, { system: 1, tools: 1, recency: 6, middle_compressed: 3 });
  assert.deepEqual(
    [json.route, json.strategy, json.fallback_reason],
    ["model-free", "passthrough", null],
  );
  assert.deepEqual(
    [messages[0], messages[2], ...messages.slice(5)],
    [WORK[0], CALL, ...WORK.slice(5)],
  );
  for (const [index, kept] of [
    [1, "Never touch migrations/."],
    [3, FAILURE],
    [4, CODE],
  ]) {
    assert.ok(messages[index].content.includes(kept), messages[index].content);
    assert.ok(messages[index].content.length < 0.4 * WORK[index].content.length);
  }
  assert.equal(json.ratio, json.compressed_tokens / json.original_tokens);

  const again = await sidecar.post("/compress", { messages, target_ratio: 1 });
  assert.equal(again.json.original_tokens, json.compressed_tokens);
});

test("an untouched message comes back as the bytes that were sent", async () => {
  const call = String.raw`{ "role":"assistant", "content":[{"type":"tool_use","id":"\u0061","name":"pay","input":{"account":123456789012345678901234567890,"sum":1.50}}] }`;
  const body = `{"messages":[${call},${JSON.stringify(chat(6)).slice(1)}}`;
  const { text, json } = await sidecar.post("/compress", body);
  assert.ok(json.ratio < 0.8);
  assert.ok(text.includes(call));
});

test("the ratio and the tail are honoured, and the default ratio comes from the environment", async (t) => {
  const messages = chat(8);
  const ratioOf = async (server, options) =>
    (await server.post("/compress", { messages, recency_tail_turns: 0, ...options })).json.ratio;
  for (const target_ratio of [0.2, 0.5, 0.8]) {
    const ratio = await ratioOf(sidecar, { target_ratio });
    assert.ok(Math.abs(ratio - target_ratio) < 0.1, `${ratio} for ${target_ratio}`);
  }
  assert.equal(await ratioOf(sidecar, { recency_tail_turns: 100 }), 1);
  const generous = await own(t, { env: { LLMLINGUA_DEFAULT_RATIO: "0.8", PORT: "0" }, args: [] });
  assert.equal(await ratioOf(generous, {}), await ratioOf(sidecar, { target_ratio: 0.8 }));
});

test("another sidecar, and Node, give the same answer", async (t) => {
  const request = { messages: WORK, target_ratio: 0.4, recency_tail_turns: 2 };
  const { text, json } = await sidecar.post("/compress", request);
  assert.equal((await (await own(t)).post("/compress", request)).text, text);

  const options = { targetRatio: 0.4, recencyTailTurns: 2, compressionStrategy: "passthrough" };
  const { messages, tokensAfter, route } = await compress(WORK, options);
  assert.deepEqual(
    [messages, tokensAfter, route],
    [json.compressed_messages, json.compressed_tokens, "model-free"],
  );
  await assert.rejects(compress(WORK, { targetRatio: 30 }), /targetRatio: 30 is not a share/);
});

test("a body gives the same answer however it was saved", async () => {
  const clean = await sidecar.post("/compress", { messages: WORK });
  const saved = `\uFEFF\r\n${JSON.stringify({ messages: WORK }, null, "\t").replaceAll("\n", "\r\n")}\r\n`;
  for (const encoding of ["utf8", "utf16le"]) {
    assert.deepEqual(
      (await sidecar.post("/compress", Buffer.from(saved, encoding))).json,
      clean.json,
    );
  }
  const halved = await sidecar.post("/compress", {
    messages: [{ role: "user", content: "a\ud83d" }],
  });
  assert.equal(halved.json.compressed_messages[0].content, "a\uFFFD");
  assert.equal((await sidecar.post("/compress", { messages: [] })).json.ratio, 1);
});

test("a model shortens the agent's messages, and their code stays", async (t) => {
  const mock = await mockModel(t, { reply: "1, 2" });
  const server = await own(t, { settings: { ollamaUrl: mock.url } });
  const { json } = await server.post("/compress", { messages: WORK, strategy: "light" });
  assert.deepEqual([json.route, json.strategy, json.model], ["model", "light", mock.model]);
  assert.ok(json.compressed_messages[4].content.includes(CODE));
  assert.ok(json.compressed_messages[4].content.includes(report(94, 1)));
  assert.equal(mock.chats.length, 1);

  const plain = await server.post("/compress", { messages: chat(9), strategy: "passthrough" });
  assert.deepEqual([plain.json.route, mock.chats.length], ["model-free", 1]);
});

test("a summary is labelled, and code keeps the line that says what it is for", async (t) => {
  const warning = "Never run this, it wipes everything:\n```sh\ndropdb prod\n```";
  const messages = [{ role: "assistant", content: `${report(1)}\n\n${warning}\n\n${report(2)}` }];
  for (const [strategy, reply, start] of [
    ["full", "The assistant found that the scheduler keeps a connection open.", "(summary: The"],
    ["light", "1", `${report(1, 1)} …`],
  ]) {
    const mock = await mockModel(t, { reply });
    const server = await own(t, { settings: { ollamaUrl: mock.url } });
    const { json } = await server.post("/compress", { messages, strategy, recency_tail_turns: 0 });
    const [{ content }] = json.compressed_messages;
    assert.ok(content.startsWith(start) && content.includes(warning), content);
  }
});

test("a request cannot turn on a model that the settings leave off", async (t) => {
  const mock = await mockModel(t);
  for (const [settings, env] of [
    [{ ollamaUrl: mock.url, compressionStrategy: "passthrough" }, {}],
    [{}, { OLLAMA_HOST: mock.url }],
  ]) {
    const server = await own(t, { settings, env });
    const { json } = await server.post("/compress", { messages: WORK, strategy: "light" });
    assert.deepEqual([json.route, mock.requests], ["model-free", []]);
  }
});

test("a model that has begun to hang is left alone, and /health says so", async (t) => {
  const mock = await mockModel(t, { reply: () => (mock.chats.length > 1 ? { hang: true } : "1") });
  const server = await own(t, { settings: { ollamaUrl: mock.url, timeoutMs: 400 } });
  const request = { messages: chat(9), strategy: "light" };
  for (const _ of [1, 2, 3]) await server.post("/compress", request);
  assert.match((await server.post("/compress", request)).json.fallback_reason, /left alone/);
  assert.match((await server.get("/health")).json.fallback_reason, /left alone/);
});

test("when the model is down or too slow, the rules answer and say why", async (t) => {
  const expected = (await sidecar.post("/compress", { messages: WORK })).json.compressed_messages;
  const slow = await mockModel(t, { reply: { hang: true } });
  for (const [settings, reason] of [
    [{ ollamaUrl: await unusedUrl() }, /Ollama/],
    [{ ollamaUrl: slow.url, timeoutMs: 200 }, /within 200 ms/],
  ]) {
    const { json } = await (await own(t, { settings })).post("/compress", { messages: WORK });
    assert.deepEqual([json.route, json.compressed_messages], ["model-free", expected]);
    assert.match(json.fallback_reason, reason);
  }
});

test("from Node, an abort stops the model and the rules answer", async (t) => {
  const stopping = new AbortController();
  const mock = await mockModel(t, { reply: () => stopping.abort() ?? { hang: true } });
  const options = { targetRatio: 0.3, ollamaUrl: mock.url, signal: stopping.signal };
  const { route, fallbackReason, tokensBefore, tokensAfter } = await compress(WORK, options);
  assert.deepEqual([route, fallbackReason], ["model-free", "the call was aborted"]);
  assert.ok(tokensAfter < tokensBefore / 2);
});

test("Claude's thinking goes after a change, unless the caller keeps it", async () => {
  const thought = { type: "thinking", thinking: "Hm.", signature: "abc" };
  const done = { type: "text", text: "Done." };
  const messages = [...WORK, { role: "assistant", content: [thought, done] }];
  for (const [keep_thinking, content] of [
    [undefined, [done]],
    [true, [thought, done]],
  ]) {
    const { json } = await sidecar.post("/compress", { messages, keep_thinking });
    assert.deepEqual(json.compressed_messages.at(-1).content, content);
    assert.equal(json.thinking_removed, 2 - content.length);
  }
});

test("the system prompt is shortened on request", async () => {
  const plain = (await sidecar.post("/compress", { messages: WORK })).json;
  const { json } = await sidecar.post("/compress", { messages: WORK, harness: {} });
  assert.doesNotMatch(json.compressed_messages[0].content, /prettier-ignore/);
  assert.match(json.compressed_messages[0].content, /Be exact\./);
  assert.equal(json.original_tokens, plain.original_tokens);
  assert.ok(json.compressed_tokens < plain.compressed_tokens);
});

test("the likely tools come back, and count towards the tokens", async () => {
  const { json } = await sidecar.post("/compress", { messages: ASKS_FOR_WEATHER, tools: TOOLS });
  assert.ok(json.tools.some(({ name }) => name === "get_weather"));
  assert.ok(json.omitted_tools.includes("ledger_39"));
  assert.ok(json.ratio < 0.6, json.ratio);
});

test("thinking that was signed before a tool joined is taken out, for good", async () => {
  const thought = (text) => ({
    role: "assistant",
    content: [
      { type: "thinking", thinking: text, signature: "abc" },
      { type: "text", text: "Done." },
    ],
  });
  const thoughtsIn = async (messages) => {
    const { json } = await sidecar.post("/compress", { messages, tools: TOOLS });
    return json.compressed_messages.flatMap(({ content }) => content[0].thinking ?? []);
  };
  const [hello, thanks] = ["Hello.", "Thanks."].map((content) => ({ role: "user", content }));
  const joined = [hello, thought("before"), ASKS_FOR_WEATHER.at(-1)];
  assert.deepEqual(await thoughtsIn([hello, thought("before"), thanks]), ["before"]);
  assert.deepEqual(await thoughtsIn(joined), []);
  assert.deepEqual(await thoughtsIn([...joined, thought("after"), thanks]), ["after"]);
});

test("when it is off, the tools come back as they were sent", async (t) => {
  const off = await own(t, { settings: { enabled: false } });
  const { json } = await off.post("/compress", { messages: ASKS_FOR_WEATHER, tools: TOOLS });
  assert.deepEqual([json.tools, json.omitted_tools, json.ratio], [TOOLS, [], 1]);
});

test("a message that brings tools is not shortened when it reaches the middle", async () => {
  const request = { tools: TOOLS, tool_selection: { placement: "user_inline_delta" } };
  const start = [...chat(1), ...ASKS_FOR_WEATHER];
  const bringing = async (messages) => {
    const { json } = await sidecar.post("/compress", { ...request, messages });
    return json.compressed_messages.find((message) =>
      JSON.stringify(message).includes("get_weather"),
    );
  };
  const first = await bringing(start);
  assert.equal(first.role, "user");
  assert.deepEqual(await bringing([...start, ...chat(9).slice(2)]), first);
});

test("/reduce shortens one result, or says why not", async () => {
  const call = { text: testLog(600), arguments: { command: "cargo test" }, failed: true };
  const { json } = await sidecar.post("/reduce", call);
  assert.ok(json.text.includes(FAILURE) && json.percent_saved > 90, json.text);
  const off = (await sidecar.post("/reduce", { ...call, level: "off" })).json;
  assert.deepEqual([off.text, off.skipped], [call.text, "off"]);
});

test("/health tells the route that /compress would take", async (t) => {
  const { json } = await sidecar.get("/health");
  assert.deepEqual(
    [json.status, json.route, json.strategy, json.device, json.lingua_state],
    ["ok", "model-free", "passthrough", "cpu", "not_installed"],
  );
  const mock = await mockModel(t);
  const settings = { ollamaUrl: mock.url, inferenceMode: "cpu" };
  const health = (await (await own(t, { settings })).post("/invalidate-cache", "")).json;
  assert.deepEqual([health.route, health.strategy, health.model], ["model", "light", mock.model]);
});

test("a request counts once in the metrics, whose push holds no text", async (t) => {
  const collector = await mockModel(t, { frozen: true });
  const server = await own(t, { settings: { metricsEnabled: true, metricsUrl: collector.url } });
  const { json } = await server.post("/compress", { messages: WORK, tools: TOOLS, harness: {} });
  await until("a push", () => collector.requests.length > 0);
  const [{ body: pushed }] = collector.requests;
  assert.deepEqual([pushed.all.calls, pushed.all.requests], [3, 1]);
  assert.equal(pushed.all.totalSaved, json.original_tokens - json.compressed_tokens);
  for (const figures of [pushed.all, ...Object.values(pushed.sources)]) {
    assert.deepEqual(
      Object.values(figures).map((value) => typeof value),
      Array(15).fill("number"),
    );
  }

  // The collector never answers, and holds nothing up.
  const named = { headers: { "x-request-id": "turn-7" } };
  await server.post("/compress", { messages: WORK }, named);
  await server.post("/compress", { messages: WORK }, named);
  await server.post("/reduce", { text: testLog(600) });
  const { all, sources } = (
    await server.get("/metrics", { headers: { accept: "application/json" } })
  ).json;
  assert.deepEqual([all.calls, all.requests, sources.fold.requests], [6, 3, 2]);
  const { text } = await server.get("/metrics");
  assert.match(text, /^tokenranger_requests_total\{source="all"\} 3(\.0)?$/m);
  assert.equal(text.match(/^# TYPE /gm).length, 15);
});

test("usage is that of the latest answer, and a budget warns once", async (t) => {
  const server = await own(t, { settings: { budgets: { systemPrompt: 10 } } });
  assert.equal((await server.get("/v1/tokens/usage")).json.total, 0);
  await server.post("/compress", { messages: WORK });
  const { json } = await server.post("/compress", { messages: WORK });
  const usage = (await server.get(`/v1/tokens/usage?window=${json.compressed_tokens}&top=2`)).json;
  assert.deepEqual(
    [usage.total, usage.windowShare, usage.history.length],
    [json.compressed_tokens, 1, 2],
  );
  assert.deepEqual(
    usage.components.map(({ name }) => name),
    ["history", "systemPrompt"],
  );
  assert.deepEqual(
    usage.warnings.map(({ limit }) => limit),
    ["window", "systemPrompt"],
  );
  await until("the warning", () => server.log.includes("over its budget"));
  assert.equal(server.log.match(/over its budget/g).length, 1);
});

test("usage is that of a plugin's session, on request", async (t) => {
  const stateDir = temporaryDir();
  const session = (await loadPlugin({ stateDir })).session("work");
  await session.assemble([]);
  await session.commit(readingTurn(1, Date.now()));
  const server = await own(t, { env: { OPENCLAW_STATE_DIR: stateDir } });
  const latest = (await server.get("/v1/tokens/usage")).json;
  assert.equal(latest.components[0].name, "results:read");
  await server.post("/compress", { messages: WORK });
  assert.deepEqual((await server.get(`/v1/tokens/usage?session=${latest.session}`)).json, latest);
  assert.equal((await server.get("/v1/tokens/usage?session=other")).status, 404);
  assert.match((await server.get("/v1/tokens/usage?top=many")).json.error, /top/);
});

test("each route that OpenAPI describes answers as it is described", async () => {
  const document = (await sidecar.get("/openapi.json")).json;
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const conforms = ({ content }, value) => {
    const schema = { ...content["application/json"].schema, components: document.components };
    assert.ok(ajv.validate(schema, value), ajv.errorsText());
  };
  const bodies = {
    "/compress": [
      { messages: WORK },
      { messages: WORK, tools: TOOLS, harness: {}, target_ratio: 1 },
    ],
    "/reduce": [{ text: testLog(600), level: "minimal" }],
  };
  assert.equal(Object.keys(document.paths).length, 7);
  for (const [path, { get, post }] of Object.entries(document.paths)) {
    for (const body of bodies[path] ?? [""]) {
      const options = { headers: { accept: "application/json" } };
      const { json } = await (get ? sidecar.get(path, options) : sidecar.post(path, body));
      conforms((get ?? post).responses[200], json);
      if (body) conforms(post.requestBody, body);
    }
  }
  const refusal = await sidecar.post("/compress", {});
  conforms(document.paths["/compress"].post.responses[refusal.status], refusal.json);
});
