// The packed tarball, in a project of its own, on a machine with no compiler.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pack, temporaryDir } from "./support/package.js";

test("it installs, and works from npx and from an import", () => {
  const [cwd, tools] = [temporaryDir(), temporaryDir()];
  for (const name of ["node", "npm", "npx"]) {
    symlinkSync(join(dirname(process.execPath), name), join(tools, name));
  }
  symlinkSync("/bin/sh", join(tools, "sh"));
  const env = { PATH: tools, HOME: temporaryDir(), npm_config_offline: "true" };
  const run = (program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8" });
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  run("npm", "install", "--silent", pack());

  const sample = "node_modules/tokenranger/examples/conversation.jsonl";
  const fromNpx = JSON.parse(run("npx", "tokenranger", "compress", sample, "--json"));
  assert.ok(fromNpx.tokensAfter < fromNpx.tokensBefore / 5);

  const program = `
    import { readFileSync } from "node:fs";
    import { compress } from "tokenranger";
    const lines = readFileSync("${sample}", "utf8").trim().split("\\n");
    console.log(JSON.stringify(await compress(lines.map((line) => JSON.parse(line)))));`;
  assert.deepEqual(JSON.parse(run("node", "--input-type=module", "--eval", program)), fromNpx);
});
