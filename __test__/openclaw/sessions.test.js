// What becomes of the view and the archive as a session changes, in real OpenClaw.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { until } from "../support/gateway.js";
import { filesHolding, filesIn } from "../support/package.js";
import { FAILURE, partFiles, testLog } from "../support/samples.js";
import { exec, recall, Scenario } from "../support/scenario.js";

const MAIN = "agent:main:main";
const PARTS = 16;
const LOG = testLog(600);
const RUN_TESTS = exec("sh run-tests.sh");
const CODE_MODE_MODEL = "claude-opus-5";

// Made up, and put together here so that no scanner takes this file for a leak.
const SECRETS = {
  key: `sk-ant-api03-${"Qx7".repeat(12)}`,
  token: `ghp_${"Zk4".repeat(12)}`,
  password: "correct7horse7battery",
};
const LEAKS = `${SECRETS.key}\nusing ${SECRETS.token}\nDB_PASSWORD=${SECRETS.password}\n`;

const files = {
  ...partFiles(PARTS, 600),
  "test.log": LOG,
  "leaks.txt": LEAKS,
  "run-tests.sh": "cat test.log; exit 1",
  "deploy.sh": "echo deploying build 4711; cat leaks.txt test.log; exit 1",
};

test("sessions in OpenClaw", async (t) => {
  const models = ["claude-sonnet-4-6", "claude-sonnet-4-5", CODE_MODE_MODEL];
  const scenario = await Scenario.install(t, { models, files });
  const { gateway } = scenario;
  await gateway.openclaw("tokenranger", "setup");
  gateway.editConfig(({ agents }) => {
    agents.defaults.heartbeat.every = "12h";
    // The scripted summary would not pass the host's own checks of it.
    Object.assign(agents.defaults.compaction, { mode: "default", keepRecentTokens: 200 });
    agents.ownership = "explicit";
    agents.entries = {
      main: { workspace: gateway.workspace, heartbeat: { every: "12h" } },
      bare: { workspace: gateway.workspace, tools: { deny: ["tokenranger_recall"] } },
    };
  });
  await gateway.start();

  const recalled = async (sessionKey, args) =>
    (await scenario.turn(sessionKey, "Look back.", recall(args))).result;
  const switchModel = (key, model) =>
    gateway.call("sessions.patch", { key, model: `anthropic/${model}` });

  await scenario.turn(MAIN, "The release is called Juniper.");
  const { result: reduced } = await scenario.turn(MAIN, "Run the tests.", RUN_TESTS);
  const original = { ref: reduced.match(/ref=(R\d+)/)[1], lines: "40-45" };
  await scenario.turn(MAIN, "The mascot is a walrus.");
  await scenario.readUntilFolded(MAIN, PARTS);

  await t.test("a heartbeat sees the folded view, and leaves it whole", async () => {
    const requests = scenario.expect({ text: "HEARTBEAT_OK" });
    await gateway.call("wake", { mode: "now", text: "Anything to do?", sessionKey: MAIN });
    const heartbeat = await until("the heartbeat", () => requests[0]);
    heartbeat.assertValid();
    assert.match(heartbeat.digest, /Juniper/);
    await until("its end", async () => (await gateway.call("last-heartbeat", {}))?.status);

    const next = await scenario.turn(MAIN, "Look back.", recall(original));
    assert.match(next.digest, /Juniper/);
    assert.match(next.result, /case_000042/);
  });

  await t.test("a switch of model keeps the digest and its references", async () => {
    await switchModel(MAIN, models[1]);
    const request = await scenario.turn(MAIN, "Look back.", recall(original));
    assert.equal(request.model, models[1]);
    assert.match(request.digest, /Juniper/);
    assert.match(request.result, /case_000042/);
  });

  await t.test("a fork recalls its parent's past, but not what came after", async () => {
    const { messages } = await gateway.call("chat.history", { sessionKey: MAIN });
    const entryId = messages.findLast(({ role }) => role === "user").__openclaw.id;
    const { sessionKey: fork } = await gateway.call("sessions.fork", { sessionKey: MAIN, entryId });
    await scenario.turn(MAIN, "The launch party is in Reykjavik.");
    assert.match(await recalled(fork, original), /case_000042/);
    assert.doesNotMatch(await recalled(fork, { query: "launch party" }), /Reykjavik/);
  });

  await t.test("a forked sub-agent can redeem the references that it inherits", async () => {
    const task = "Report on the failing test.";
    const spawn = { id: "sessions_spawn", args: { task, context: "fork" } };
    const childRequests = scenario.expectOf(task, { call: recall(original) }, { text: "Found." });
    const before = scenario.requests.length;
    await scenario.turn(MAIN, "Delegate it.", { name: "tool_call", args: spawn });
    const child = await until("the sub-agent", () => childRequests[1]);
    child.assertValid();
    assert.match(child.text, /Juniper/);
    assert.match(child.result, /case_000042/);
    // Two requests each, then one in which the parent hears the result.
    await until("its report", () => scenario.requests.length >= before + 5);
    await scenario.idle(MAIN);
  });

  await t.test("what a rewind takes back leaves the view and the archive", async () => {
    const { messages } = await gateway.call("chat.history", { sessionKey: MAIN, limit: 1000 });
    const walrus = messages.find(({ content }) => content === "The mascot is a walrus.");
    await gateway.call("sessions.rewind", { sessionKey: MAIN, entryId: walrus.__openclaw.id });
    const { text } = await scenario.turn(MAIN, "Look back.", recall({ query: "mascot" }));
    assert.match(text, /Juniper/);
    assert.doesNotMatch(text, /walrus|Review part/);
    assert.match(await recalled(MAIN, original), /case_000042/);
  });

  await t.test(
    "/compact replaces the digest, and what it summarised stays recallable",
    async () => {
      await scenario.readUntilFolded(MAIN, PARTS);
      await scenario.turn(MAIN, "That will do for the review. ".repeat(40));
      assert.match(await gateway.send(MAIN, "/compact"), /Compacted/);
      const { text } = await scenario.turn(MAIN, "Where were we?");
      assert.match(text, /A summary by the host/);
      assert.doesNotMatch(text, /Juniper/);
      assert.match(await recalled(MAIN, { query: "release called" }), /Juniper/);
    },
  );

  await t.test("/reset starts afresh", async () => {
    await gateway.send(MAIN, "/reset");
    const request = await scenario.turn(MAIN, "Look back.", recall({ query: "release called" }));
    assert.equal(request.digest, undefined);
    assert.doesNotMatch(request.text, /Juniper|A summary by the host/);
  });

  await t.test("a result is reduced inside Tool Search's wrapper", async () => {
    const key = "agent:main:tool-search";
    const call = { name: "tool_call", args: { id: "exec", args: RUN_TESTS.args } };
    const { result } = await scenario.turn(key, "Run the tests.", call);
    assert.ok(result.length < LOG.length / 5, result.slice(0, 500));
    assert.ok(result.includes(FAILURE), result);
    assert.match(await recalled(key, { query: "case_000042" }), /case_000042 \.\.\. ok/);
  });

  await t.test("a result is reduced inside Code Mode's wrapper", async () => {
    const key = "agent:main:code-mode";
    await scenario.turn(key, "Hello.");
    await switchModel(key, CODE_MODE_MODEL);
    const code = 'return await exec({ command: "sh deploy.sh" });';
    const { result } = await scenario.turn(key, "Deploy.", { name: "exec", args: { code } });
    assert.ok(result.length < LOG.length / 5, result.slice(0, 500));
    assert.ok(result.includes(FAILURE), result);
    assert.match(result, /code 1|exitCode\W+1/);
    assert.match(await recalled(key, { query: "case_000042" }), /case_000042 \.\.\. ok/);
  });

  await t.test(
    "no secret is in any file that the plugin writes, and the files are private",
    async () => {
      const key = "agent:main:secrets";
      await scenario.turn(key, `Deploy with ${SECRETS.token}.`, exec("sh deploy.sh"));
      await scenario.turn(key, "Show the settings.", exec("cat leaks.txt"));
      assert.match(await recalled(key, { query: "deploying build" }), /4711/);

      assert.notDeepEqual(filesHolding(gateway.archiveDir, "deploying build 4711"), []);
      for (const secret of Object.values(SECRETS)) {
        assert.deepEqual(filesHolding(gateway.archiveDir, secret), [], secret);
      }
      for (const file of filesIn(gateway.archiveDir)) {
        assert.equal(statSync(file).mode & 0o777, 0o600, file);
      }
    },
  );

  await t.test("an incognito session is compressed in memory only", async () => {
    const { key } = await gateway.call("sessions.create", { agentId: "main", incognito: true });
    const command = exec("echo the canary is 71; sh run-tests.sh");
    const { result } = await scenario.turn(key, "The surprise is a kayak.", command);
    assert.match(await recalled(key, { ref: result.match(/ref=(R\d+)/)[1] }), /canary is 71/);
    for (const text of ["canary is 71", "kayak", key]) {
      assert.deepEqual(filesHolding(gateway.archiveDir, text), [], text);
    }
  });

  await t.test("nothing is cut for an agent that lacks the recall tool", async () => {
    const { result, tools } = await scenario.turn("agent:bare:main", "Run the tests.", RUN_TESTS);
    assert.ok(!tools.some(({ name }) => name === "tokenranger_recall"));
    assert.equal(result, `${LOG}\n(Command exited with code 1)`);
    assert.match(
      await gateway.send(MAIN, "/tokenranger"),
      /may not call tokenranger_recall.*\n.*alsoAllow/,
    );
  });

  await t.test("a deleted session's text goes with it", async () => {
    const key = "agent:main:doomed";
    const listed = async () => (await gateway.tokenranger("recall", "--list")).includes(key);
    await scenario.turn(key, "The password hint is a quokka.", RUN_TESTS);
    assert.ok(await listed());
    await gateway.call("sessions.delete", { key });
    await until("its rows to go", async () => !(await listed()));
    assert.doesNotMatch(await recalled(key, { query: "password hint" }), /quokka/);
    assert.deepEqual(filesHolding(gateway.archiveDir, "quokka"), []);
  });

  await t.test("none of this caused a fault", async () => {
    const { active, health } = await scenario.status();
    assert.deepEqual([active, health.faults, health.lastFault], [true, 0, undefined]);
  });
});
