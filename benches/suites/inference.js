// candle beside Ollama, on one 1.7B Q4_K_M file and the prompts that the strategies really send.

import { compress } from "tokenranger";
import { advice, NEXT_QUESTION } from "../../__test__/support/advice.js";
import { ask } from "../../__test__/support/ask.js";
import { MockOllama } from "../../__test__/support/mock-ollama.js";
import { LARGE, startOllama } from "../../__test__/support/ollama.js";
import { time } from "../measure.js";

const TIMED_TURNS = 3;

async function promptsOf(compressionStrategy) {
  const recorder = await MockOllama.start();
  const settings = { ollamaUrl: recorder.url, compressionStrategy };
  await compress([...advice(TIMED_TURNS + 3), NEXT_QUESTION], settings);
  await recorder.stop();
  return recorder.chats.map(({ body: { messages, options } }) => ({
    instruction: messages[0].content,
    input: messages[1].content,
    maxTokens: options.num_predict,
  }));
}

async function summaries(strategy) {
  const [first, ...prompts] = (await promptsOf(strategy)).slice(0, TIMED_TURNS + 1);
  const { url, model, gguf, stop } = await startOllama(LARGE);
  const sides = [{ preferredModel: gguf }, { ollamaUrl: url, preferredModel: model }].map(
    (settings) => ({
      run: (prompt) => ask({ ...settings, inferenceMode: "cpu" }, prompt.input, prompt),
      totals: { ms: 0, readMs: 0, written: 0, writeMs: 0 },
    }),
  );
  const [candle, ollama] = sides.map(({ totals }) => totals);
  let read = 0;
  try {
    // Each loads the model and reads the instruction before it is timed. Then they take turns.
    for (const { run } of sides) await run({ ...first, maxTokens: 1 });
    for (const prompt of prompts) {
      for (const { run, totals } of sides) {
        let reply;
        totals.ms += await time(async () => {
          reply = await run(prompt);
        });
        totals.readMs += reply.reading.ms;
        totals.written += reply.writing.tokens;
        totals.writeMs += reply.writing.ms;
        // Ollama counts the instruction too, although it has that cached as well.
        if (totals === candle) read += reply.reading.tokens;
      }
    }
  } finally {
    await stop();
  }

  const figures = (name, { ms, readMs, written, writeMs }) => ({
    [`${name}ReadPerS`]: (read / readMs) * 1000,
    [`${name}WritePerS`]: (written / writeMs) * 1000,
    [`${name}Written`]: written / prompts.length,
    [`${name}TurnMs`]: ms / prompts.length,
  });
  return {
    tokensRead: read / prompts.length,
    ...figures("candle", candle),
    ...figures("ollama", ollama),
    timesFaster: ollama.ms / candle.ms,
    residentMb: process.memoryUsage.rss() / 1e6,
  };
}

export default [
  ["light", "A turn's choice of sentences, in candle and in Ollama", () => summaries("light")],
  ["full", "A turn's written summary, in candle and in Ollama", () => summaries("full")],
];
