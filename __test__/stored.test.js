// Archives as each format's own version wrote them: 16 turns of advice, one reduced log, one fold.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addon } from "../dist/addon.js";
import { unusedUrl } from "./support/mock-ollama.js";
import { temporaryDir } from "./support/package.js";
import { testLog } from "./support/samples.js";

const SESSION = { id: "stored", key: "stored", incognito: false };
const STAMPS = Array.from({ length: 32 }, (_, n) => `message ${n}`);

for (const format of [1, 2]) {
  test(`an archive of format ${format} opens whole`, async () => {
    const dir = temporaryDir();
    const stored = join(import.meta.dirname, "stored", `archive-${format}.sqlite`);
    copyFileSync(stored, join(dir, "archive.sqlite"));
    const settings = { ollamaUrl: await unusedUrl() };
    const engine = new (addon().Engine)(dir, JSON.stringify(settings));
    const [{ lastActiveAt: now }] = await engine.conversations();
    const recall = (ref) => engine.recall(SESSION, { ref }, now);
    async function digest(turn) {
      const same = {
        stamps: STAMPS,
        fresh: [],
        prompt: "Go on.",
        now,
        canRecall: true,
        paused: false,
      };
      return (await engine.assemble(SESSION, { ...same, ...turn })).parts?.[0].digest;
    }

    assert.deepEqual(await engine.unseen(SESSION, STAMPS), []);
    assert.ok((await recall("R1")).endsWith(testLog(200)));
    assert.match(await recall("T31"), /Why is our gateway so slow in region 15\?/);
    assert.match(await digest({}), /\[T29:user/);
    assert.equal(engine.health().folds, 0, "the stored fold still stands");

    await digest({ paused: true });
    const anew = await digest({ tokenBudget: 3_000 });
    assert.equal(anew.includes("(summary: The assistant advised"), format >= 2);
  });
}
