// The whole way from a conversation to a real model and back. The model is tiny and often wrong,
// which is what the checks are for.
// Needs: micromamba

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { compress, getMetrics } from "tokenranger";
import { advice, NEXT_QUESTION } from "../support/advice.js";
import { startOllama } from "../support/ollama.js";

const ollama = await startOllama();
after(ollama.stop);
const CHAT = [...advice(3), NEXT_QUESTION];
const byRules = await compress(CHAT);

for (const [backEnd, model] of Object.entries({
  Ollama: { ollamaUrl: ollama.url, preferredModel: ollama.model },
  candle: { preferredModel: ollama.gguf },
})) {
  for (const compressionStrategy of ["full", "light"]) {
    test(`${compressionStrategy} through ${backEnd} is used or rejected, and never larger`, async () => {
      const calls = () => getMetrics("summary").calls;
      const before = calls();
      const result = await compress(CHAT, { ...model, compressionStrategy });
      assert.equal(calls() - before, 2, result.fallbackReason);
      assert.ok(result.tokensAfter <= byRules.tokensAfter);
      if (result.strategy === compressionStrategy) return;
      assert.match(result.fallbackReason, /rejected|larger/);
      assert.deepEqual(result.messages, byRules.messages);
    });
  }
}
