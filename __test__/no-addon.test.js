// The plugin on a platform for which its package has no native addon.

import assert from "node:assert/strict";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, temporaryDir } from "./support/package.js";
import { conversation, testLog } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";

test("with no addon the plugin loads, passes text through, and says what to type", async () => {
  const root = temporaryDir();
  for (const part of ["dist", "entry", "package.json"]) {
    cpSync(join(ROOT, part), join(root, part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  const plugin = await loadPlugin({ root });
  await plugin.start();

  const session = plugin.session("no-addon");
  const history = conversation(12);
  const { messages, estimatedTokens } = await session.assemble(history, 12_000);
  assert.equal(messages, history);
  assert.ok(estimatedTokens > 12_000, "the host learns that it has to compact");
  assert.equal(await session.exec("cargo test", testLog(600)), testLog(600));

  assert.match(await session.slash(""), /inactive[\s\S]*scripts\/install\.sh/);
  assert.equal(plugin.warnings.length, 1);
  assert.match(plugin.warnings[0], /scripts\/install\.sh/);
});
