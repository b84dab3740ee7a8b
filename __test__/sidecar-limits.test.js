// What the sidecar refuses, and how it starts and stops.
// Needs: chromium

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { launchBrowser } from "./support/browser.js";
import { MockOllama } from "./support/mock-ollama.js";
import { chat, startSidecar } from "./support/sidecar.js";
import { until } from "./support/until.js";

const MB = 1 << 20;
const TOKEN = "a-token-for-this-test";
const messages = chat(5);

const sidecar = await startSidecar();
after(() => sidecar.stop());

const queued = async (server) => (await server.get("/health")).json.queued;

async function withModel(t, reply) {
  const mock = await MockOllama.start({ reply });
  const server = await startSidecar({ settings: { ollamaUrl: mock.url, inferenceMode: "cpu" } });
  t.after(() => Promise.all([server.stop("SIGKILL"), mock.stop()]));
  return { mock, server };
}

test("a malformed body gets a 400 that names the field", async () => {
  const predictor = { url: sidecar.url, model: "any" };
  for (const [path, body, error] of [
    ["/compress", {}, /missing field `messages`/],
    ["/compress", { messages: "hello" }, /^messages: /],
    ["/compress", { messages: ["hello"] }, /^messages\[0\]: /],
    ["/compress", { messages: [messages[0], { content: "a" }] }, /^messages\[1\]\.role: /],
    ["/compress", { messages: [{ role: "user", content: 7 }] }, /^messages\[0\]\.content: /],
    ["/compress", { messages, target_ratio: 0 }, /^target_ratio: .*above 0/],
    ["/compress", { messages, target_ratio: 30 }, /^target_ratio: .*at most 1/],
    ["/compress", { messages, target_ratio: "0.3" }, /^target_ratio: /],
    ["/compress", { messages, targetRatio: 0.3 }, /^targetRatio: .*target_ratio/],
    ["/compress", { messages, recency_tail_turns: -1 }, /^recency_tail_turns: /],
    ["/compress", { messages, strategy: "best" }, /^strategy: .*passthrough/],
    ["/compress", { messages, harness: { level: "all" } }, /^harness\.level: /],
    ["/compress", { messages, tools: [{}] }, /^tools: /],
    [
      "/compress",
      { messages, tool_selection: { predictor } },
      /^tool_selection\.predictor: a request/,
    ],
    ["/compress", messages, /not a JSON object/],
    ["/compress", "", /not a JSON object/],
    ["/compress", '{"messages": [', /^the body: EOF.*line 1/],
    ["/compress", '{"messages": []} {}', /^the body: trailing/],
    ["/compress", Buffer.from('{"messages": ["é"]}', "latin1"), /not UTF-8/],
    ["/reduce", { text: 7 }, /^text: /],
    ["/reduce", { text: "", level: "most" }, /^level: /],
  ]) {
    const { status, json } = await sidecar.post(path, body);
    assert.equal(status, 400, String(error));
    assert.match(json.error, error);
  }
});

test("an unknown route or method gets an error in JSON", async () => {
  assert.match((await sidecar.get("/v2/compress")).json.error, /openapi\.json/);
  const { status, headers, json } = await sidecar.get("/compress");
  assert.deepEqual([status, headers.allow, typeof json.error], [405, "POST", "string"]);
});

test("a body that is too large gets a 413, before it is sent if its length is declared", async () => {
  const declared = sidecar.open("POST", "/compress", {
    headers: { "content-length": 32 * MB + 1 },
  });
  declared.outgoing.flushHeaders();
  assert.equal((await declared.answer).status, 413);
  declared.outgoing.destroy();

  const chunked = sidecar.open("POST", "/compress");
  chunked.outgoing.write(Buffer.alloc(33 * MB, " "));
  chunked.outgoing.end();
  assert.match((await chunked.answer).json.error, /limit of 32 MB/);
});

test("nesting and the number of values are limited, and brackets in text do not count", async () => {
  const holding = (json) => `{"messages":[{"role":"user","content":"a","extra":${json}}]}`;
  const nested = (depth) => "[".repeat(depth - 3) + "]".repeat(depth - 3);
  for (const [json, status] of [
    [nested(100), 200],
    [nested(101), 413],
    [nested(100_000), 413],
    [`[${"0,".repeat(1_000_000)}0]`, 413],
    [JSON.stringify(`\\"${"[".repeat(500)}\\`), 200],
  ]) {
    assert.equal((await sidecar.post("/compress", holding(json))).status, status);
  }
});

test("a full queue gets a 429, and empties as its clients leave", async () => {
  const waiting = Array.from({ length: 256 }, () => sidecar.open("POST", "/compress"));
  for (const { outgoing, answer } of waiting) {
    answer.catch(() => {});
    outgoing.write("{");
  }
  await until("a full queue", async () => (await queued(sidecar)) === 256);
  const { status, headers } = await sidecar.post("/compress", { messages });
  assert.deepEqual([status, headers["retry-after"]], [429, "1"]);

  for (const { outgoing } of waiting) outgoing.destroy();
  await until("an empty queue", async () => (await queued(sidecar)) === 0);
  assert.equal((await sidecar.post("/compress", { messages })).status, 200);
});

test("a web page cannot drive it", async () => {
  for (const [headers, status] of [
    [{ origin: "https://page.example" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
    [{ host: "page.example:8100" }, 403],
    [{ host: "127.0.0.1.page.example" }, 403],
    [{ "content-type": "text/plain" }, 415],
    [{ host: "localhost:8100", "content-type": "application/json; charset=utf-8" }, 200],
    [{ host: "[::1]:8100", "sec-fetch-site": "none" }, 200],
  ]) {
    const answer = await sidecar.post("/compress", { messages }, { headers });
    assert.equal(answer.status, status, JSON.stringify(headers));
    assert.equal(answer.headers["access-control-allow-origin"], undefined);
  }
  const headers = { origin: "https://page.example" };
  assert.equal((await sidecar.post("/invalidate-cache", "", { headers })).status, 403);
  assert.equal((await fetch(`${sidecar.url}/health`)).status, 200);
});

test("a page in real Chromium is refused, by script, by frame and by form", async (t) => {
  const form = `<form method="post" enctype="text/plain" action="${sidecar.url}/invalidate-cache">`;
  const site = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(form),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close());
  const page = await (await launchBrowser(t)).newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}`);

  for (const attempt of [
    (url) => fetch(`${url}/compress`, { method: "POST", mode: "no-cors", body: '{"messages":[]}' }),
    (url) =>
      document.body.append(
        Object.assign(document.createElement("iframe"), { src: `${url}/metrics` }),
      ),
    () => document.forms[0].submit(),
  ]) {
    const answer = page.waitForResponse((response) => response.url().startsWith(sidecar.url));
    await page.evaluate(`void (${attempt})(${JSON.stringify(sidecar.url)})`);
    assert.equal((await answer).status(), 403);
  }
});

test("beyond loopback it needs a token, and then every route asks for it", async (t) => {
  const args = ["--port", "0", "--host", "0.0.0.0"];
  await assert.rejects(startSidecar({ args }), /exit 1: .*needs a token. Set TOKENRANGER_TOKEN/);
  const server = await startSidecar({ args, env: { TOKENRANGER_TOKEN: TOKEN } });
  t.after(() => server.stop());

  const headers = { authorization: `Bearer ${TOKEN}`, host: "sidecar.example" };
  const { paths } = (await server.get("/openapi.json", { headers })).json;
  for (const [path, { get }] of Object.entries(paths)) {
    const answer = await (get ? server.get(path) : server.post(path, { messages }));
    assert.deepEqual([answer.status, answer.headers["www-authenticate"]], [401, "Bearer"], path);
  }
  for (const authorization of [`Bearer ${TOKEN}s`, "Bearer ", `Basic ${TOKEN}`, TOKEN]) {
    assert.equal((await server.get("/health", { headers: { authorization } })).status, 401);
  }
  assert.equal((await server.post("/compress", { messages }, { headers })).status, 200);
});

test("it does not start on a value that is wrong, and names it", async () => {
  for (const [options, error] of [
    [{ args: ["--port", "70000"] }, /exit 2: .*--port takes/],
    [{ args: ["--port", new URL(sidecar.url).port] }, /cannot listen on .*in use.*--port/],
    [{ args: [], env: { PORT: "http" } }, /PORT: "http" is not a port/],
    [{ env: { LLMLINGUA_DEFAULT_RATIO: "0,3" } }, /LLMLINGUA_DEFAULT_RATIO: "0,3"/],
    [{ env: { LLMLINGUA_DEVICE: "abacus" } }, /LLMLINGUA_DEVICE: .*abacus/],
    [{ env: { TOKENRANGER_TOKEN: "short" } }, /TOKENRANGER_TOKEN: a token has 16/],
    [{ settings: '\uFEFF{"toolOutput":\r\n"most"}' }, /settings\.json: setting "toolOutput"/],
  ]) {
    await assert.rejects(startSidecar(options), error);
  }
});

test("a client that leaves cancels its work, and a slow model holds up no other route", async (t) => {
  const { mock, server } = await withModel(t, { hang: true });
  const leaving = new AbortController();
  const calls = Array.from({ length: 20 }, () =>
    server.post("/compress", { messages }, { signal: leaving.signal }),
  );
  await until(
    "the model to be asked",
    async () => mock.chats.length > 0 && (await queued(server)) === 20,
  );
  assert.equal((await server.post("/compress", { messages, strategy: "passthrough" })).status, 200);

  leaving.abort();
  await Promise.allSettled(calls);
  await until(
    "the work to stop",
    async () => mock.chats.every((chat) => chat.abandoned) && (await queued(server)) === 0,
  );
});

test("on SIGTERM it finishes the requests in hand, takes no more, and exits with 0", async (t) => {
  const release = Promise.withResolvers();
  const { mock, server } = await withModel(t, () => release.promise);
  const answer = server.post("/compress", { messages });
  await until("the model to be asked", () => mock.chats.length > 0);
  const status = server.stop();
  await until("the port to close", () =>
    server.get("/health").then(
      () => false,
      ({ code }) => code === "ECONNREFUSED",
    ),
  );
  release.resolve("1, 2");
  assert.deepEqual([(await answer).json.route, await status, server.log], ["model", 0, ""]);
});

test("a request that outlasts the grace gets a 503, and the exit is still clean", async (t) => {
  const { mock, server } = await withModel(t, { hang: true });
  const answer = server.post("/compress", { messages });
  await until("the model to be asked", () => mock.chats.length > 0);
  assert.deepEqual([await server.stop("SIGINT"), (await answer).status], [0, 503]);
});
