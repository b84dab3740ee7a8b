// The metrics and the token budget monitor, from Node.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as tokenranger from "tokenranger";
import { conversation, testLog } from "./support/samples.js";

const { compress, countTokens, getMetrics, reduce, TokenBudget } = tokenranger;

test("the metrics are those of one source, of several, or of all", async () => {
  const options = { targetRatio: 0.3, compressionStrategy: "passthrough" };
  const { tokensBefore, tokensAfter } = await compress(conversation(5), options);
  await reduce(testLog(600));
  await reduce(testLog(900));

  const { totalInput, totalOutput, compressionRatio } = getMetrics("fold");
  assert.deepEqual(
    [totalInput, totalOutput, compressionRatio],
    [tokensBefore, tokensAfter, tokensAfter / tokensBefore],
  );
  const requests = ["toolOutput", ["fold", "tools"], undefined].map(
    (it) => getMetrics(it).requests,
  );
  assert.deepEqual(requests, [2, 1, 3]);
  assert.deepEqual(tokenranger.getMetricsReport().all, getMetrics());
  assert.match(
    tokenranger.getPrometheusMetrics(),
    /^tokenranger_calls_total\{source="toolOutput"\} 2/m,
  );
  assert.throws(() => getMetrics("folds"), /folds.*toolOutput/);
});

test("the monitor tracks texts, ranks them, warns once at 80%, and resets", () => {
  const warnings = [];
  const budget = new TokenBudget({
    window: 1000,
    model: "gpt-4",
    onWarning: (it) => warnings.push(it),
  });
  const file = "请不要删除迁移目录。".repeat(10);
  assert.equal(budget.track("file:AGENTS.md", file), countTokens(file, "cl100k"));
  budget.track("history", "word ".repeat(300));
  assert.equal(warnings.length, 0);
  budget.track("history", "word ".repeat(800));
  budget.track("systemPrompt", "Be exact.");
  assert.deepEqual(
    warnings.map(({ limit }) => limit),
    ["window"],
  );

  const { total, windowShare, exact, hint } = budget.summary();
  assert.deepEqual([windowShare, exact], [total / 1000, true]);
  assert.match(hint, /^history is \d+% of the prompt/);
  assert.deepEqual(
    budget.top(2).map(({ name }) => name),
    ["history", "file:AGENTS.md"],
  );
  assert.equal(
    budget.breakdown().reduce((sum, { tokens }) => sum + tokens, 0),
    total,
  );

  budget.reset();
  assert.deepEqual([budget.breakdown(), String(budget)], [[], "Nothing has been tracked yet.\n"]);
});

test("the monitor divides messages, and follows the provider's count", () => {
  const budget = new TokenBudget({ model: "claude-sonnet-4-6" });
  budget.trackMessages(conversation(2));
  const counted = budget.summary().total;
  budget.calibrate(Math.round(counted * 1.2));
  budget.mark(7);
  const { components, calibration, history } = budget.summary();
  assert.equal(components[0].name, "results:read");
  assert.ok(Math.abs(calibration.scale - 1.2) < 0.001);
  assert.ok(history[0].at === 7 && Math.abs(history[0].total - counted * 1.2) < 2);
});

test("the monitor names what is wrong with its arguments", () => {
  assert.throws(() => new TokenBudget({ window: -1 }), /window/);
  assert.throws(() => new TokenBudget({ budgets: { histroy: 5 } }), /budgets\.histroy/);
  assert.throws(() => new TokenBudget({ tokenizer: "p50k" }), /p50k/);
  assert.throws(() => new TokenBudget().track("history"), /name and its text/);
  assert.throws(() => new TokenBudget().top(-1), /whole number/);
});
