// The tool predictor, against a real model in a real Ollama.
// Needs: micromamba python3

import assert from "node:assert/strict";
import { test } from "node:test";
import { realTools } from "../../benches/tools/servers.js";
import { selectTools } from "../../dist/index.js";
import { LARGE, startOllama } from "../support/ollama.js";
import { SLOW } from "../support/slow.js";

const FOUR = /get_current_time|git_commit|slack_post_message|maps_directions/;
const tools = (await realTools()).filter(({ name }) => FOUR.test(name));
const messages = [{ role: "user", content: "What time is it in Tokyo?" }];

test("a real model scores the tools", SLOW, async (t) => {
  const { url, model, stop } = await startOllama(LARGE);
  t.after(stop);
  const predictor = { url, model, threshold: 4, timeoutMs: 120_000 };

  const { omitted, fallbackReason } = await selectTools(tools, messages, { predictor });
  assert.equal(fallbackReason, undefined);
  assert.ok(omitted.length > 0 && !omitted.includes("time__get_current_time"), `${omitted}`);
});

test("when the server lacks the model, every tool is kept", async (t) => {
  const { url, stop } = await startOllama();
  t.after(stop);
  const missing = await selectTools(tools, messages, { predictor: { url, model: "none" } });
  assert.deepEqual(missing.omitted, []);
  assert.match(missing.fallbackReason, /none/);
});
