// Savings and the judge, against a real model in a real Ollama.
// Needs: micromamba

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { compareOffAndOn } from "../support/ab.js";
import { startOllama } from "../support/ollama.js";
import { replay, saveLines } from "../support/replay.js";
import { readingTurn, testLog } from "../support/samples.js";
import { SLOW } from "../support/slow.js";

const { url, model, stop } = await startOllama();
after(stop);

test("Ollama reports fewer input tokens with compression on, as replay foretells", SLOW, (t) =>
  compareOffAndOn(t, { url: `${url}/v1`, model, key: "unused" }),
);

test("a real model is questioned over both contexts", SLOW, async (t) => {
  const turn = readingTurn(1, Date.now());
  Object.assign(turn[1].content[0], { name: "exec", arguments: { command: "cargo test" } });
  turn[2].content[0].text = testLog(130);
  const question = ["--question", "How many tests passed?"];
  const judge = ["--judge", url, "--judge-model", model, ...question];
  const { report } = await replay([saveLines(turn), ...judge, "--json"]);
  t.diagnostic(JSON.stringify(report.conversations[0].differences));
  assert.deepEqual(report.failures, []);
  assert.equal(report.total.questions, 1, JSON.stringify(report.conversations));
});
