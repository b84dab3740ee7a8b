// One real model, SmolLM2, through real Ollama, its OpenAI-compatible API, and candle.
// Needs: micromamba

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import { after, test } from "node:test";
import { addon } from "../../dist/addon.js";
import { chooseModel } from "../../dist/setup/model.js";
import { ask } from "../support/ask.js";
import { startOllama } from "../support/ollama.js";

const { url, model, gguf, stop } = await startOllama();
after(stop);

const ollama = { ollamaUrl: url, preferredModel: model };
const candle = { preferredModel: gguf, inferenceMode: "cpu" };
const BACK_ENDS = {
  ollama,
  openai: { remoteUrl: url, preferredModel: model, inferenceMode: "remote" },
  candle,
};
const QUESTION = "What is the capital of France?";

for (const [runner, settings] of Object.entries(BACK_ENDS)) {
  test(`${runner} answers, and says when it was cut off`, async () => {
    const whole = await ask(settings, QUESTION, { maxTokens: 60 });
    assert.match(whole.text, /^The capital of France is Paris/);
    assert.equal(whole.finished, true);
    const cut = await ask(settings, QUESTION, { maxTokens: 3 });
    assert.deepEqual([cut.text, cut.finished], ["The capital of", false]);
    assert.equal((await chooseModel(settings)).runner, runner);
  });
}

test("Ollama lists the model, and shows it loaded on the CPU", async () => {
  assert.ok((await addon().installedModels(JSON.stringify(ollama))).includes(`${model}:latest`));
  assert.partialDeepStrictEqual(await chooseModel(ollama), {
    strategy: "light",
    reason: "it is loaded, 0% in GPU memory",
  });
});

test("a prompt that overflows the window is refused, not cut", async () => {
  // This model spends a token on each digit, so only the back end can tell that it is too long.
  for (const settings of [ollama, candle]) {
    await assert.rejects(ask(settings, "123456789 ".repeat(900)), /do not fit the model's window/);
  }
});

test("candle reads a prompt as the same tokens as Ollama, and its instruction only once", async () => {
  const options = { instruction: "Name the file that the message is about.", maxTokens: 1 };
  const input = "Fixed 12 tests in src/naïve_parser.rs: 한국어 too.";
  await ask(candle, input, { ...options, instruction: "Forget that." });
  const { reading: first } = await ask(candle, input, options);
  const { reading: expected } = await ask(ollama, input, options);
  const opening = ["<|im_start|>", "system", "\n"];
  assert.equal(opening.length + first.tokens, expected.tokens);

  const { reading: second } = await ask(candle, `I ${input}`, options);
  assert.ok(second.tokens < first.tokens - 10, `${second.tokens} of ${first.tokens}`);
});

test("candle stops when told to", { timeout: 60_000 }, async () => {
  const signal = AbortSignal.timeout(300);
  await assert.rejects(ask(candle, "long ".repeat(8_000), { signal }), /stopped/);
  // Had it read on, it would hold the model for minutes, and then know this prompt's start.
  const { reading } = await ask(candle, `${"long ".repeat(200)}short`, { maxTokens: 1 });
  assert.ok(reading.tokens > 20, `${reading.tokens} tokens were left to read`);
});

test("candle's threads give way to all others", { skip: !existsSync("/proc/self/task") }, () => {
  const niceness = readdirSync("/proc/self/task")
    .filter((id) => /^(tokenranger-llm|candle-)/.test(readFileSync(`/proc/self/task/${id}/comm`)))
    .map((id) => getPriority(Number(id)));
  assert.deepEqual(new Set(niceness), new Set([19]));
});
