// `replay` on the sessions that real OpenClaw stored before TokenRanger was installed.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesIn, pack } from "../support/package.js";
import { partFiles } from "../support/samples.js";
import { read, Scenario } from "../support/scenario.js";
import { SLOW } from "../support/slow.js";

const MAIN = "agent:main:main";

test("replay reads OpenClaw's own sessions, and leaves them as they are", SLOW, async (t) => {
  const scenario = await Scenario.bare(t, { files: partFiles(6, 300) });
  const { gateway } = scenario;
  await gateway.start();
  for (let n = 1; n <= 6; n++) await scenario.turn(MAIN, `Review part ${n}.`, read(`part${n}.js`));
  await scenario.idle(MAIN);

  const replay = async () => JSON.parse(await gateway.tokenranger("replay", "--json"));
  const { total, conversations } = await replay();
  assert.deepEqual(
    conversations.map(({ name, model, calls, notes }) => [name, model, calls, notes]),
    [[MAIN, "claude-sonnet-4-6", 12, []]],
  );
  assert.ok(total.folds > 0 && total.billCut > 0, JSON.stringify(total));
  assert.ok(total.dollarsSaved > 0 && total.dollarsSaved < total.dollarsPaid);

  // A fork or a rewind copies calls that were paid for once.
  const { messages } = await gateway.call("chat.history", { sessionKey: MAIN });
  const entryId = messages.findLast(({ role }) => role === "user").__openclaw.id;
  const fork = await gateway.call("sessions.fork", { sessionKey: MAIN, entryId });
  await scenario.turn(fork.sessionKey, "Try another way.");
  await gateway.call("sessions.rewind", { sessionKey: MAIN, entryId });
  await scenario.turn(MAIN, "Never mind.");
  await scenario.idle(MAIN);
  await gateway.call("sessions.reset", { key: MAIN });
  await scenario.turn(MAIN, "Hello again.");
  await scenario.idle(MAIN);
  const live = await replay();
  assert.deepEqual(live.conversations.map(({ calls }) => calls).sort(), [1, 1, 1, 12]);

  await gateway.stop();
  // Every reader of SQLite leaves its mark in the shared memory, which holds no data.
  const stored = () =>
    filesIn(join(gateway.stateDir, "agents"))
      .filter((file) => !file.endsWith("-shm"))
      .map((file) => [file, hash("sha256", readFileSync(file))]);
  const before = stored();
  assert.deepEqual(await replay(), live);
  assert.deepEqual(stored(), before);

  await gateway.openclaw("plugins", "install", pack(), "--force", "--accept-capabilities");
  gateway.editConfig((config) => {
    config.agents.defaults.params = { cacheRetention: "none" };
  });
  const uncached = JSON.parse(await gateway.openclaw("tokenranger", "replay", "--json")).total;
  assert.equal(uncached.billBefore, live.total.tokensBefore, "inside OpenClaw, its config counts");
});
