// The executable's `status`, which starts OpenClaw only for a config that it cannot read itself.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unusedUrl } from "./support/mock-ollama.js";
import { ROOT, temporaryDir } from "./support/package.js";

const VARIABLE = ["$", "{NAME}"].join("");
const ollamaUrl = await unusedUrl();
const entries = { tokenranger: { enabled: true, config: { ollamaUrl } } };

/** OpenClaw is not on the PATH here, so an answer that needed it says so. */
function status(config) {
  const state = temporaryDir();
  const text = typeof config === "string" ? config : JSON.stringify(config);
  writeFileSync(join(state, "openclaw.json"), text);
  mkdirSync(join(state, "tokenranger"));
  writeFileSync(join(state, "tokenranger", "gateway.json"), JSON.stringify({ pid: process.pid }));
  const options = { env: { PATH: state, OPENCLAW_STATE_DIR: state }, encoding: "utf8" };
  return execFileSync(process.execPath, [join(ROOT, "dist", "cli", "bin.js"), "status"], options);
}

test("a plain config is read without OpenClaw", () => {
  const printed = status({ plugins: { entries, slots: { contextEngine: "tokenranger" } } });
  assert.match(printed, /It is loaded, but no turn[\s\S]*cannot reach Ollama/);
  assert.match(status({ plugins: { entries } }), /uses another context engine/);
});

test("so is JSON5, and one whose includes and variables are about other things", () => {
  const plugins = JSON.stringify({ entries });
  for (const config of [
    `// Mine.\n{ plugins: ${plugins}, }`,
    `\ufeff{\r\n"plugins": ${plugins}\r\n}\r\n`,
    { plugins: { entries }, channels: { $include: "channels.json" } },
    { plugins: { entries }, env: { vars: { API_KEY: VARIABLE } } },
  ]) {
    assert.match(status(config), /uses another context engine/, JSON.stringify(config));
  }
});

test("any other config is left to OpenClaw", () => {
  for (const config of [
    "{ plugins: ",
    { plugins: { entries }, $include: "rest.json" },
    { plugins: { entries }, agents: { $include: "agents.json" } },
    { plugins: { entries, slots: { contextEngine: VARIABLE } } },
    { plugins: { entries }, env: { vars: { OLLAMA_HOST: ollamaUrl } } },
    { plugins: { entries, deny: ["tokenranger"] } },
    { plugins: { entries, allow: ["other"] } },
    { plugins: { entries: { tokenranger: { enabled: false } } } },
  ]) {
    assert.match(status(config), /OpenClaw is not on the PATH/, JSON.stringify(config));
  }
});
