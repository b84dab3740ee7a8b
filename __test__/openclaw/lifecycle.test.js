// From installing the plugin in real OpenClaw to uninstalling it, as seen on the wire.
// Starting a gateway is slow, so the steps share one, and each builds on the last.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { until } from "../support/gateway.js";
import { FAILURE, numbered, partFiles, testLog } from "../support/samples.js";
import { exec, recall, Scenario } from "../support/scenario.js";

const MAIN = "agent:main:main";
const PARTS = 16;
const LOG = testLog(600);
const LAST_ERROR = "error: linking with cc failed: cannot find -lssl";
const BUILD_LOG = `${numbered(14_000, (n) => `   Compiling dependency-${n} v1.0.${n % 9}`)}${LAST_ERROR}\n`;
const RUN_TESTS = exec("sh run-tests.sh");

const files = {
  ...partFiles(PARTS, 600),
  "test.log": LOG,
  "build.log": BUILD_LOG,
  "run-tests.sh": "cat test.log; exit 1",
  "build.sh": "cat build.log; exit 3",
};

test("the plugin in OpenClaw", async (t) => {
  const scenario = await Scenario.install(t, { files });
  const { gateway } = scenario;
  const causes = (findings) => findings.map(({ cause, remedy }) => `${cause} ${remedy}`).join("\n");

  async function assertLongFailureIsShown(sessionKey) {
    assert.ok(BUILD_LOG.length > 500_000);
    const { result } = await scenario.turn(sessionKey, "Build it.", exec("sh build.sh"));
    assert.ok(result.includes(LAST_ERROR), result.slice(-500));
    assert.match(result, /exited with code 3/);
    return result;
  }

  gateway.editConfig((config) => {
    config.agents.defaults.contextPruning = { mode: "cache-ttl", ttl: "1h" };
  });
  const beforeSetup = gateway.config;
  let reference;

  await t.test("before setup, status says what is missing and what to type", async () => {
    await gateway.openclaw("plugins", "enable", "tokenranger");
    await gateway.start();
    const status = await scenario.status();
    assert.equal(status.active, false);
    assert.match(causes(status.problems), /no turn has gone through it/);
    assert.match(causes(status.warnings), /Tool output is not reduced.*tokenranger setup/);
    assert.match(causes(status.warnings), /own pruning.*tokenranger setup/);
  });

  await t.test("before setup, a 500 KB failure keeps its last error and exit code", async () => {
    await assertLongFailureIsShown("agent:main:before-setup");
  });

  await t.test("and so it does between setup and the next restart", async () => {
    // The gateway reloads itself in the same process, where the old cap on output still holds.
    await gateway.untilItPrints(/\[gateway\] ready/, async () => {
      assert.match(await gateway.openclaw("tokenranger", "setup"), /gateway restart/);
    });
    await gateway.connect();
    await assertLongFailureIsShown("agent:main:before-restart");
    assert.match(causes((await scenario.status()).warnings), /not reduced.*gateway restart/);
  });

  await t.test("a second setup, from the executable, changes nothing", async () => {
    const printed = await gateway.tokenranger("setup", "--skip-ollama", "--cpu-only", "--json");
    const { changes, hardware, failure } = JSON.parse(printed);
    assert.deepEqual([changes, hardware, failure], [[], undefined, undefined]);
  });

  await t.test("after the restart, that failure is reduced and still shown", async () => {
    await gateway.restart();
    const result = await assertLongFailureIsShown("agent:main:after-setup");
    assert.ok(result.length < 9_000, `${result.length} characters`);
  });

  const firstRequest = scenario.requests.length;

  await t.test("a noisy result is reduced, and the log says by how much", async () => {
    await scenario.turn(MAIN, "The release is called Juniper. Never touch migrations/.");
    const { result } = await scenario.turn(MAIN, "Run the tests.", RUN_TESTS);
    assert.ok(result.length < LOG.length / 5, `${result.length} characters`);
    assert.ok(result.includes(FAILURE));
    assert.match(result, /exited with code 1/);
    [, reference] = result.match(/ref=(R\d+)/);
    await until("the event", () =>
      /bytes_before=19\d{3}/.test(readFileSync(gateway.logFile, "utf8")),
    );
  });

  await t.test("old turns are folded, and the user's words are kept", async () => {
    const { digest } = await scenario.readUntilFolded(MAIN, PARTS);
    assert.match(digest, /\[T1:user\|\d+c\] The release is called Juniper. Never touch migrations/);
  });

  await t.test("after a restart, recall returns the originals", async () => {
    await gateway.restart();
    const lines = await scenario.turn(
      MAIN,
      "Look back.",
      recall({ ref: reference, lines: "100-140" }),
    );
    assert.ok(lines.result.includes(LOG.split("\n").slice(99, 140).join("\n")), lines.result);

    const found = await scenario.turn(MAIN, "Search.", recall({ query: "part1_150" }));
    assert.match(found.result, /row\.part1_150,/);
    const folded = await scenario.turn(MAIN, "And the first?", recall({ ref: "T1" }));
    assert.match(folded.result, /The release is called Juniper/);
  });

  await t.test("but for folds, each request is a byte prefix of the next", () => {
    const requests = scenario.requests.slice(firstRequest).filter(({ tools }) => tools.length > 2);
    const breaks = requests.slice(1).filter((request, index) => !request.extends(requests[index]));
    const digests = new Set(requests.map(({ digest }) => digest).filter(Boolean));
    assert.deepEqual(
      breaks.map(({ digest }) => digest),
      [...digests],
    );
    assert.ok(breaks.length < requests.length / 4, `${breaks.length} of ${requests.length}`);
  });

  await t.test("status is active, and the command line recalls too", async () => {
    const status = JSON.parse(await gateway.tokenranger("status", "--json"));
    assert.deepEqual([status.active, status.problems, status.warnings], [true, [], []]);
    assert.equal(status.health.recalls, 3);
    assert.match(await gateway.send(MAIN, "/tokenranger"), /is active[\s\S]*minPromptLength 500/);
    assert.match(await gateway.tokenranger("recall", "T1"), /called Juniper/);
    const args = ["recall", reference, "--lines", "7-7", "--session", MAIN];
    assert.match(await gateway.openclaw("tokenranger", ...args), /case_000007/);
  });

  await t.test(
    "/tokenranger no sends this session's originals, until /tokenranger yes",
    async () => {
      assert.match(await gateway.send(MAIN, "/tokenranger no"), /off in this session/);
      const off = await scenario.turn(MAIN, "Run them again.", RUN_TESTS);
      assert.equal(off.digest, undefined);
      assert.ok(off.text.includes(files["part1.js"].trimEnd()));
      assert.equal(off.result, `${LOG}\n(Command exited with code 1)`);

      const other = await scenario.turn("agent:main:other", "Run the tests.", RUN_TESTS);
      assert.match(other.result, /ref=R\d+/);

      assert.match(await gateway.send(MAIN, "/tokenranger yes"), /on in this session/);
      const on = await scenario.turn(MAIN, "And once more.", RUN_TESTS);
      assert.ok(on.digest);
      assert.match(on.result, /ref=R\d+/);
    },
  );

  await t.test("/tokenranger toggle is saved, and leaves recall working", async () => {
    async function toggle(expected) {
      await gateway.untilItPrints(/reload applied/, () =>
        gateway.send(MAIN, "/tokenranger toggle"),
      );
      assert.equal(gateway.config.plugins.entries.tokenranger.config.enabled, expected);
    }
    await toggle(false);
    const off = await scenario.turn(MAIN, "Look back.", recall({ ref: "T1" }));
    assert.equal(off.digest, undefined);
    assert.match(off.result, /called Juniper/);
    await toggle(true);
    assert.match((await scenario.turn(MAIN, "Test.", RUN_TESTS)).result, /ref=R\d+/);
  });

  await t.test("/tokenranger mode is saved, and turns go on with Ollama down", async () => {
    await gateway.untilItPrints(/reload applied/, async () => {
      assert.match(await gateway.send(MAIN, "/tokenranger mode cpu"), /cannot reach Ollama/);
    });
    assert.equal(gateway.config.plugins.entries.tokenranger.config.inferenceMode, "cpu");
    assert.ok((await scenario.turn(MAIN, "Go on.")).digest);
  });

  await t.test("nothing is recalled across /new", async () => {
    await gateway.send(MAIN, "/new");
    for (const args of [{ ref: reference }, { ref: "T1" }, { query: "release called" }]) {
      const { text } = await scenario.turn(MAIN, "Look back.", recall(args));
      assert.doesNotMatch(text, /Juniper|parser::/);
    }
  });

  await t.test("plugins doctor is clean", async () => {
    assert.match(await gateway.openclaw("plugins", "doctor"), /checks passed|No plugin issues/);
  });

  await t.test("uninstall undoes setup, gives back the slot and keeps the archive", async () => {
    const { archive } = await scenario.status();
    await gateway.untilItPrints(/\[gateway\] ready/, async () => {
      assert.ok((await gateway.openclaw("tokenranger", "uninstall")).includes(gateway.archiveDir));
    });
    await gateway.connect();
    const { result } = await scenario.turn(MAIN, "Run the tests.", RUN_TESTS);
    assert.equal(result, `${LOG}\n(Command exited with code 1)`);
    await assertLongFailureIsShown("agent:main:after-uninstall");

    assert.equal(gateway.config.plugins.slots?.contextEngine, undefined);
    assert.deepEqual(gateway.config.env, beforeSetup.env);
    assert.deepEqual(gateway.config.agents.defaults, beforeSetup.agents.defaults);
    assert.ok(existsSync(archive.path));
    assert.match(causes((await scenario.status()).problems), /another context engine.*setup/);
  });

  await t.test("once it is disabled, the executable still says what to type", async () => {
    await gateway.openclaw("plugins", "disable", "tokenranger");
    assert.match(await gateway.tokenranger("status"), /inactive[\s\S]*plugins enable tokenranger/);
  });
});
