// What is sent to a model's server, and what becomes of each way in which one fails.

import assert from "node:assert/strict";
import { test } from "node:test";
import { addon } from "../dist/addon.js";
import { chooseModel } from "../dist/setup/model.js";
import { ask } from "./support/ask.js";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";
import { until } from "./support/until.js";

const SECRET = "s3cr3t-Z";
const SERVERS = {
  Ollama: (url) => ({ ollamaUrl: url, inferenceMode: "cpu" }),
  "an OpenAI-compatible server": (url) => ({
    remoteUrl: url,
    remoteApiKey: SECRET,
    inferenceMode: "remote",
  }),
};

async function start(t, overrides) {
  const mock = await MockOllama.start(overrides);
  t.after(() => mock.stop());
  return mock;
}

for (const [server, at] of Object.entries(SERVERS)) {
  test(`${server}: a slow reply arrives whole, and one that was cut off says so`, async (t) => {
    const mock = await start(t, { reply: { text: "한국어 and more", delayMs: 50 } });
    assert.partialDeepStrictEqual(await ask(at(mock.url), "Hi."), {
      text: "한국어 and more",
      finished: true,
    });
    mock.reply = { text: "The assistant", doneReason: "length" };
    assert.equal((await ask(at(mock.url), "Hi.")).finished, false);
  });

  test(`${server}: each fault is an error with its cause and remedy`, async (t) => {
    const mock = await start(t);
    for (const [reply, message] of [
      [{ text: "Half an", error: "runner crashed" }, /broke off its answer: runner crashed. See/],
      [{ text: "Half an", cut: true }, /broke off its answer/],
      [{ status: 500, error: "out of\nmemory." }, /failed \(500\): out of memory. See its log/],
      [{ status: 500, error: "no memory for context size 8192" }, /failed \(500\): no memory/],
      [{ status: 400, error: "maximum context length is 4096" }, /do not fit/],
      [{ status: 401, error: "who?" }, /refused the credentials \(401\)/],
      [{ status: 400, error: "input exceeds the context length" }, /do not fit the model's window/],
    ]) {
      mock.reply = reply;
      await assert.rejects(ask(at(mock.url), "Hi."), message);
    }
  });

  test(`${server}: refused or frozen, it gives passthrough and the reason`, async (t) => {
    const frozen = await start(t, { frozen: true });
    for (const [url, reason] of [
      [await unusedUrl(), /cannot reach .* \(.*refused.*\). Start it/],
      [frozen.url, /did not answer within 150 ms/],
      ["ftp://box", /"ftp:\/\/box" is not an address/],
    ]) {
      const choice = await chooseModel(at(url));
      assert.deepEqual([choice.strategy, choice.degraded], ["passthrough", true]);
      assert.match(choice.reason, reason);
    }
  });

  test(`${server}: stopping closes the connection`, async (t) => {
    const mock = await start(t, { reply: { hang: true } });
    const stop = new AbortController();
    const asked = ask(at(mock.url), "Hi.", { signal: stop.signal });
    await until("the request", () => mock.chats.length > 0);
    stop.abort();
    await assert.rejects(asked, /stopped/);
    await until("its end", () => mock.chats[0].abandoned);
  });

  test(`${server}: credentials are sent, and never shown`, async (t) => {
    const mock = await start(t, { reply: { status: 500, error: `${SECRET} has expired` } });
    const withPassword = (url) => at(url.replace("//", `//ann:${SECRET}@`));
    await assert.rejects(
      ask(withPassword(mock.url), "Hi."),
      /\/\/\*\*\*@127.*: \*\*\* has expired/,
    );
    assert.ok(mock.chats[0].headers.authorization);
    for (const url of [await unusedUrl(), "http://127.0.0.1:port"]) {
      const settings = withPassword(url);
      const shown = addon().shownSettings(JSON.stringify(settings));
      assert.doesNotMatch(shown + (await chooseModel(settings)).reason, new RegExp(SECRET));
    }
  });
}

test("Ollama is told not to think, guess or cut the prompt, and to unload when idle", async (t) => {
  const mock = await start(t);
  await ask(SERVERS.Ollama(`${mock.url}/behind/a/proxy/`), "Hi.", { maxTokens: 9 });
  assert.partialDeepStrictEqual(mock.chats[0], {
    path: "/behind/a/proxy/api/chat",
    body: {
      model: "qwen3:1.7b",
      think: false,
      truncate: false,
      keep_alive: "300s",
      options: { num_ctx: 8192, num_predict: 9, temperature: 0, num_gpu: 0 },
    },
  });
  await assert.rejects(ask(SERVERS.Ollama(mock.url), "word ".repeat(9_000)), /do not fit/);
  assert.equal(mock.chats.length, 1);
});

test("a model that is loaded for chat is used as it is, and so is not reloaded", async (t) => {
  const loaded = [{ name: "qwen3:1.7b", size: 3e9, size_vram: 3e9, context_length: 32_768 }];
  const mock = await start(t, { loaded });
  await ask({ ollamaUrl: mock.url }, "Hi.");
  const { options, keep_alive } = mock.chats[0].body;
  assert.deepEqual([options.num_ctx, options.num_gpu, keep_alive], [32_768, undefined, undefined]);
});

test("no other model is borrowed for a missing one, and nothing is pulled", async (t) => {
  const mock = await start(t, { installed: [{ name: "chat:latest", size: 1 }] });
  await assert.rejects(ask({ ollamaUrl: mock.url }, "Hi."), /Run: ollama pull qwen3:1.7b$/);
  assert.deepEqual(mock.requests.map(({ path }) => path).sort(), ["/api/ps", "/api/tags"]);

  const settings = { ollamaUrl: mock.url, preferredModel: " chat " };
  assert.equal((await chooseModel(settings)).degraded, false);
  mock.reply = { status: 404, error: "model 'chat' not found" };
  await assert.rejects(ask(settings, "Hi."), /Run: ollama pull chat$/);
});

test("a cloud model gets the conversation only in the remote mode", async (t) => {
  const installed = [{ name: "mine:latest", size: 300, remote_host: "https://cloud.invalid" }];
  const mock = await start(t, { installed });
  const settings = { ollamaUrl: mock.url, preferredModel: "mine" };
  await assert.rejects(ask(settings, "Hi."), /is a cloud model/);
  assert.deepEqual([mock.chats, await addon().installedModels(JSON.stringify(settings))], [[], []]);
  assert.equal((await ask({ ...settings, inferenceMode: "remote" }, "Hi.")).text, "1, 2");
});

test("by default no server is even asked, and a proxy never sees the prompt", async (t) => {
  const [mock, proxy] = [await start(t), await start(t)];
  const { env } = process;
  const before = { ...env };
  t.after(() => {
    for (const name of ["OLLAMA_HOST", "HTTP_PROXY", "NO_PROXY"]) delete env[name];
    Object.assign(env, before);
  });
  Object.assign(env, { OLLAMA_HOST: mock.url, HTTP_PROXY: proxy.url, NO_PROXY: "" });
  assert.partialDeepStrictEqual(await chooseModel({}), {
    strategy: "passthrough",
    degraded: false,
  });
  assert.deepEqual(mock.requests, []);
  await ask({ preferredModel: mock.model }, "Hi.");
  assert.deepEqual([mock.chats.length, proxy.requests.length], [1, 0]);
});

test("a remote server is found from any form of its address, and given its key", async (t) => {
  const mock = await start(t);
  for (const path of ["", "/", "/v1", "/v1/", "/v1/chat/completions"]) {
    await ask(SERVERS["an OpenAI-compatible server"](mock.url + path), "Hi.");
    assert.partialDeepStrictEqual(mock.chats.at(-1), {
      path: "/v1/chat/completions",
      headers: { authorization: `Bearer ${SECRET}` },
      body: { temperature: 0, chat_template_kwargs: { enable_thinking: false } },
    });
  }
});

test("a server that refuses unknown fields is asked without them", async (t) => {
  const reply = (body) => (body.chat_template_kwargs ? { status: 400, error: "unknown" } : "Yes.");
  const mock = await start(t, { reply });
  assert.equal((await ask({ remoteUrl: mock.url, inferenceMode: "remote" }, "Hi.")).text, "Yes.");
  assert.equal(mock.chats[1].body.max_completion_tokens, 24);
});

test("a model that is not there is not fetched during a turn", async () => {
  const reason = async (preferredModel) => (await chooseModel({ preferredModel })).reason;
  assert.match(await reason("a/b/c.gguf"), /not downloaded.*setup --model a\/b\/c.gguf$/);
  assert.match(await reason("/no/such.gguf"), /cannot run \/no\/such.gguf: No such file/);
  const lingua = await chooseModel({ preferredModel: "llmlingua", linguaModel: "a/b" });
  assert.match(lingua.reason, /not downloaded.*setup --model llmlingua$/);
});
