// The plugin in the oldest OpenClaw that it supports, which is the last with `before_agent_start`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { adviceTurn } from "../support/advice.js";
import { MockOllama } from "../support/mock-ollama.js";
import { CACHE, ROOT } from "../support/package.js";
import { FAILURE, partFiles, testLog } from "../support/samples.js";
import { exec, recall, Scenario } from "../support/scenario.js";
import { SLOW } from "../support/slow.js";
import { until } from "../support/until.js";

const { openclaw } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const VERSION = openclaw.install.minHostVersion.replace(">=", "");
const MAIN = "agent:main:main";
const PARTS = 16;

function fetchHost() {
  const prefix = join(CACHE, `openclaw-${VERSION}`);
  const bin = join(prefix, "node_modules", ".bin");
  if (!existsSync(join(bin, "openclaw"))) {
    execFileSync("npm", ["install", "--prefix", prefix, "--ignore-scripts", `openclaw@${VERSION}`]);
  }
  return bin;
}

test(`the plugin in OpenClaw ${VERSION}`, SLOW, async (t) => {
  const ollama = await MockOllama.start({ installed: [] });
  t.after(() => ollama.stop());

  const files = {
    ...partFiles(PARTS, 600),
    "test.log": testLog(600),
    "run-tests.sh": "cat test.log; exit 1",
  };
  const scenario = await Scenario.bare(t, { files });
  const { gateway } = scenario;
  gateway.env.PATH = [fetchHost(), gateway.env.PATH].join(delimiter);
  gateway.env.OLLAMA_HOST = ollama.url;
  gateway.editConfig((config) => {
    // This version has other keys for keeping it offline.
    delete config.telemetry;
    delete config.memory;
    delete config.models.catalogRefresh;
    config.agents.defaults.memorySearch = { enabled: false };
    config.models.pricing = { enabled: false };
    config.tools.alsoAllow = ["tokenranger_recall"];
  });
  const printed = await gateway.run(join(ROOT, "scripts", "install.sh"), "--skip-build");
  assert.match(printed, /with qwen3:1.7b through Ollama/);
  await gateway.start();

  await t.test("before_agent_start runs, and a turn is summarised when it ends", async () => {
    ollama.reply = "3";
    const [
      { content: question },
      {
        content: [answer],
      },
    ] = adviceTurn(0);
    await scenario.turn(MAIN, "The release is called Juniper.");
    scenario.expect({ text: answer.text });
    await gateway.send(MAIN, question);
    assert.ok(readFileSync(gateway.logFile, "utf8").includes("running before_agent_start"));
    await until("the summary", () => ollama.chats.length > 1);
  });

  await t.test("a result is reduced, old turns are folded, and both are recalled", async () => {
    const { result } = await scenario.turn(MAIN, "Run the tests.", exec("sh run-tests.sh"));
    assert.ok(result.includes(FAILURE) && result.includes("ref=R"), result);
    const [, ref] = result.match(/ref=(R\d+)/);
    const { digest } = await scenario.readUntilFolded(MAIN, PARTS);
    assert.match(digest, /\[T1:user\|\d+c\].* The release is called Juniper/);

    const lines = await scenario.turn(MAIN, "Look back.", recall({ ref, lines: "7-7" }));
    assert.match(lines.result, /case_000007/);
    assert.match((await scenario.turn(MAIN, "And?", recall({ ref: "T1" }))).result, /Juniper/);
  });

  await t.test("status is active, with no fault", async () => {
    const status = await gateway.send(MAIN, "/tokenranger");
    assert.match(status, /is active[\s\S]*faults 0[\s\S]*Summaries: accepted 1/);
    assert.doesNotMatch(status, /Warning/);
  });

  await t.test("nothing is recalled across /new", async () => {
    await gateway.send(MAIN, "/new");
    const { text } = await scenario.turn(MAIN, "Look back.", recall({ ref: "T1" }));
    assert.doesNotMatch(text, /Juniper/);
  });
});
