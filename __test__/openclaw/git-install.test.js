// OpenClaw runs no install scripts, so from a git URL the plugin arrives with nothing built.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT, temporaryDir } from "../support/package.js";
import { testLog } from "../support/samples.js";
import { exec, Scenario } from "../support/scenario.js";
import { SLOW } from "../support/slow.js";

const REMEDY = /not built yet.*openclaw tokenranger setup/;
const LOG = testLog(300);
const RUN_TESTS = exec("sh run-tests.sh");

/** A repository of the working tree as it is now, without what git ignores. */
function repository() {
  const dir = temporaryDir();
  const git = (...args) => execFileSync("git", [`--git-dir=${dir}`, ...args], { cwd: ROOT });
  git("init", "--quiet", "--bare");
  git("--work-tree=.", "add", "--all");
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  git(...author, "--work-tree=.", "commit", "--quiet", "--no-verify", "--message=Snapshot");
  return `git:${pathToFileURL(dir)}`;
}

test("installed from git", async (t) => {
  const files = { "test.log": LOG, "run-tests.sh": "cat test.log; exit 1" };
  const scenario = await Scenario.install(t, { files, source: repository() });
  const { gateway } = scenario;

  await t.test("it passes text through, and names the command that builds it", async () => {
    await gateway.start();
    const { result } = await scenario.turn("agent:main:unbuilt", "Test it.", RUN_TESTS);
    assert.ok(result.includes(LOG));
    assert.match(await gateway.send("agent:main:unbuilt", "/tokenranger"), REMEDY);
    assert.match(gateway.output, REMEDY);
    await assert.rejects(gateway.openclaw("tokenranger", "status"), REMEDY);
    await gateway.stop();
  });

  await t.test("after that command it works", SLOW, async () => {
    const env = { ...process.env, ...gateway.env, HOME: process.env.HOME };
    const printed = execFileSync(
      "openclaw",
      ["tokenranger", "setup", "--skip-ollama", "--cpu-only"],
      { env },
    );
    assert.match(String(printed), /TokenRanger is set up/);
    await gateway.start();
    const { result } = await scenario.turn("agent:main:built", "Test it.", RUN_TESTS);
    assert.match(result, /ref=R1/);
  });
});
