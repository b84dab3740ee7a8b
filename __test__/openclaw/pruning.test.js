// With its own pruning on, as it is by default for Anthropic, real OpenClaw commits no turn.

import assert from "node:assert/strict";
import { test } from "node:test";
import { testLog } from "../support/samples.js";
import { exec, recall, Scenario } from "../support/scenario.js";
import { until } from "../support/until.js";

const MAIN = "agent:main:main";

test("turns that the host does not commit are kept and booked", async (t) => {
  const files = { "test.log": testLog(600), "run-tests.sh": "cat test.log; exit 1" };
  const scenario = await Scenario.install(t, { files });
  const { gateway } = scenario;
  await gateway.openclaw("tokenranger", "setup");
  gateway.editConfig(({ agents }) => {
    agents.defaults.contextPruning = { mode: "cache-ttl", ttl: "1h" };
  });
  await gateway.start();

  await scenario.turn(MAIN, "Run the tests.", exec("sh run-tests.sh"));
  const { result } = await scenario.turn(MAIN, "Look back.", recall({ ref: "R1", lines: "40" }));
  assert.match(result, /case_000040/);

  await scenario.turn(MAIN, "Thanks.");
  const report = async (name) => JSON.parse(await gateway.tokenranger(name, "--json"));
  await until("both turns to be booked", async () => (await report("stats")).total.calls >= 4);
  const { reductions, recalls } = (await report("stats")).total;
  assert.deepEqual([reductions, recalls, (await report("usage")).window], [1, 1, 200_000]);
});
