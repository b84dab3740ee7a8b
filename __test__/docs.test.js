// The docs against the build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "./support/package.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("the table of settings has each setting with its default", () => {
  const { properties } = JSON.parse(read("openclaw.plugin.json")).configSchema;
  const rows = read("docs/settings.md").matchAll(/^\| `(\w+)` \| `(.+?)` \|/gm);
  assert.deepEqual(
    [...rows].map(([, key, value]) => [key, JSON.parse(value)]),
    Object.entries(properties).map(([key, schema]) => [key, schema.default]),
  );
});

test("the README quotes the sample's real result", () => {
  const command = ["dist/cli/bin.js", "compress", "examples/conversation.jsonl"];
  const printed = execFileSync(process.execPath, command, { cwd: ROOT, encoding: "utf8" });
  const [quoted] = read("README.md").match(/^ {4}\[T1:.*?After:.*?$/ms);
  for (const line of quoted.split("\n")) {
    assert.ok(printed.includes(line.replace("…", "").trim()), line);
  }
});
