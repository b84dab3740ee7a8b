// The packed tarball, in a project of its own, on a machine with no compiler.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { advice, NEXT_QUESTION } from "./support/advice.js";
import { unusedUrl } from "./support/mock-ollama.js";
import { pack, temporaryDir } from "./support/package.js";

test("it installs, and works from npx and from an import", async () => {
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

  const ollamaUrl = await unusedUrl();
  const settings = { ollamaUrl, preferredModel: "absent:1b", compressionStrategy: "full" };
  const chat = [...advice(12), NEXT_QUESTION];
  writeFileSync(join(cwd, "given.json"), JSON.stringify([chat, settings]));
  const withoutHelp = `
    import { readFileSync } from "node:fs";
    import { compress, detectGpu } from "tokenranger";
    const result = await compress(...JSON.parse(readFileSync("given.json", "utf8")));
    console.log(JSON.stringify({ ...result, ...(await detectGpu()) }));`;
  const alone = JSON.parse(run("node", "--input-type=module", "--eval", withoutHelp));
  assert.ok(alone.tokensAfter < alone.tokensBefore && alone.cores >= 1);
  assert.match(alone.fallbackReason, /cannot reach Ollama.*Start it/);
});
