// A conversation five times the size of the model's window, in real OpenClaw.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countTokens } from "../../dist/index.js";
import { until } from "../support/gateway.js";
import { partFiles } from "../support/samples.js";
import { read, recall, Scenario } from "../support/scenario.js";

const MAIN = "agent:main:main";
const WINDOW = 32_000;
const PARTS = 60;
const files = partFiles(PARTS, 200);

test("a long conversation in a small window", async (t) => {
  const scenario = await Scenario.install(t, { contextWindow: WINDOW, files });
  const { gateway, requests } = scenario;
  await gateway.openclaw("tokenranger", "setup");
  await gateway.start();

  await scenario.turn(MAIN, "The release is called Juniper. Never touch migrations/.");
  const flushes = () => requests.filter(({ prompt }) => /memory flush/i.test(prompt));
  async function review(from, to, flushesByThen) {
    for (let n = from; n <= to; n++) {
      await scenario.turn(MAIN, `Review part ${n}.`, read(`part${n}.js`));
    }
    // The host asks for notes only when the user leaves it the time.
    await until("the request for notes", () => flushes().length >= flushesByThen);
  }
  await review(1, 40, 1);
  await review(41, PARTS, 2);
  const last = await scenario.turn(MAIN, "Look back.", recall({ query: "part2_150" }));

  await t.test("every request fits, and the host never pays for a summary", () => {
    assert.ok(countTokens(Object.values(files).join("")) >= 160_000);
    assert.ok(Math.max(...requests.map(({ cached }) => countTokens(cached))) < WINDOW);
    assert.equal(requests.filter(({ tools }) => tools.length === 0).length, 0);
  });

  await t.test("the user's first words are in view, and an early file is one recall away", () => {
    assert.match(last.digest, /The release is called Juniper. Never touch migrations/);
    assert.match(last.result, /row\.part2_150,/);
  });

  await t.test("the agent is still asked for long-term notes, time and again", () => {
    assert.equal(flushes().length, 2);
    for (const flush of flushes()) {
      flush.assertValid();
      assert.match(flush.digest, /Juniper/);
    }
  });

  await t.test("those requests leave no copy of the conversation in the archive", async () => {
    const listed = JSON.parse(await gateway.tokenranger("recall", "--list", "--json"));
    assert.deepEqual(
      listed.map(({ sessionKey }) => sessionKey),
      [MAIN],
    );
  });
});
