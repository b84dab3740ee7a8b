// Savings and the judge, against a real model in a real Ollama.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { compareOffAndOn } from "../support/ab.js";
import { startOllama } from "../support/ollama.js";
import { replay, saveLines } from "../support/replay.js";
import { readingTurn } from "../support/samples.js";

const { url, model, stop } = await startOllama();
after(stop);

test("Ollama reports fewer input tokens with compression on, as replay foretells", (t) =>
  compareOffAndOn(t, { url: `${url}/v1`, model, key: "unused" }));

test("a real model is questioned over both contexts", async () => {
  const turns = [1, 2].flatMap((n) => readingTurn(n, Date.UTC(2026, 0, n), n === 1 ? 30 : 1));
  const question = ["--question", "Which file was read first?"];
  const judge = ["--judge", url, "--judge-model", model, ...question];
  const { report } = await replay([saveLines(turns), ...judge, "--json"]);
  assert.deepEqual(report.failures, []);
  assert.equal(report.total.questions, 1, JSON.stringify(report.conversations));
});
