// How `setup` gets a model, with a scripted Ollama, hub and package manager.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, mock, test } from "node:test";
import { setup } from "../dist/cli/installation.js";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";
import { temporaryDir } from "./support/package.js";

let ollama;
let bin;

beforeEach(async () => {
  ollama = await MockOllama.start({ installed: [] });
  bin = temporaryDir();
  const hub = { HF_ENDPOINT: await unusedUrl(), HF_HOME: temporaryDir(), NO_PROXY: "127.0.0.1" };
  Object.assign(process.env, { PATH: bin, OLLAMA_HOST: ollama.url, ...hub });
  mock.method(process.stderr, "write", () => true);
});

afterEach(() => {
  mock.reset();
  return ollama.stop();
});

async function run(flags = {}, { model, settings = {} } = {}) {
  const config = {};
  const api = { runtime: { config: { mutateConfigFile: async ({ mutate }) => mutate(config) } } };
  const environment = { api, settings, dir: temporaryDir() };
  const { text } = await setup.run({ flags, options: { model } }, environment);
  assert.equal(
    config.plugins.slots.contextEngine,
    "tokenranger",
    "the plugin is set up regardless",
  );
  return { text, saved: config.plugins.entries?.tokenranger.config };
}

const pulls = () => ollama.requests.filter(({ path }) => path === "/api/pull");

function program(name, script) {
  writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

test("the default model is pulled once, tried and saved", async () => {
  const { text, saved } = await run();
  assert.match(text, /Hardware: \d+ cores[\s\S]*Strategy: \w+, with qwen3:1.7b through Ollama/);
  assert.deepEqual(saved, { preferredModel: "qwen3:1.7b", ollamaUrl: ollama.url });
  assert.equal(ollama.chats.length, 1);
  assert.equal((await run({}, { settings: saved })).saved, undefined);
  assert.equal(pulls().length, 1);
});

test("--cpu-only looks for no GPU, and keeps the model off it", async () => {
  const { text, saved } = await run({ "cpu-only": true }, { model: "small:1b" });
  assert.doesNotMatch(text, /Hardware/);
  assert.partialDeepStrictEqual(saved, { preferredModel: "small:1b", inferenceMode: "cpu" });
  assert.equal(ollama.chats[0].body.options.num_gpu, 0);
});

test("--skip-ollama, or a choice of passthrough, leaves Ollama alone", async () => {
  assert.equal((await run({ "skip-ollama": true })).saved, undefined);
  const settings = { compressionStrategy: "passthrough" };
  assert.match((await run({}, { settings })).text, /No model was set up. TokenRanger folds/);
  assert.deepEqual(ollama.requests, []);
});

test("a model that fails to arrive or to run is not saved", async () => {
  const broken = join(temporaryDir(), "broken.gguf");
  writeFileSync(broken, "version https://git-lfs.github.com/spec/v1\n");
  ollama.pullError = "no space left on device";
  for (const [flags, model, cause] of [
    [{}, undefined, /no space left on device/],
    [{ candle: true }, undefined, /cannot download Qwen3-1.7B-Q4_K_M.gguf/],
    [{}, broken, /it is not a GGUF file/],
  ]) {
    const { text, saved } = await run(flags, { model });
    assert.match(text, cause);
    assert.equal(saved, undefined);
  }
});

test("Ollama is installed only with consent", async (t) => {
  const log = join(bin, "log");
  program("brew", `echo "$*" >> '${log}'`);
  ollama.frozen = true;
  assert.match((await run()).text, /To install it, run: brew install ollama/);
  assert.equal(existsSync(log), false);

  const starts = setInterval(() => Object.assign(ollama, { frozen: !existsSync(log) }), 5);
  t.after(() => clearInterval(starts));
  assert.equal((await run({ yes: true })).saved.preferredModel, "qwen3:1.7b");
  assert.equal(readFileSync(log, "utf8"), "install ollama\nservices start ollama\n");
});

test("where Ollama cannot be had, setup says how, or turns to candle", async () => {
  process.env.OLLAMA_HOST = await unusedUrl();
  assert.match((await run()).text, /Get it from https:\/\/ollama.com\/download/);
  assert.match((await run({ yes: true })).text, /cannot download Qwen3-1.7B-Q4_K_M.gguf/);
  program("brew", "exit 1");
  assert.match((await run({ yes: true }, { model: "other" })).text, /"brew install ollama" failed/);
  program("ollama", "");
  assert.match((await run()).text, /installed, but does not answer. Start it/);
});
