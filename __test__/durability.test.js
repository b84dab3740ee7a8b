// Whatever happens to the process or its disk, each reference that was handed out resolves.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { addon } from "../dist/addon.js";
import { filesIn, ROOT, temporaryDir } from "./support/package.js";
import { testLog } from "./support/samples.js";
import { startSidecar } from "./support/sidecar.js";

const WRITER = join(import.meta.dirname, "support", "writer.js");
const run = promisify(execFile);

/** A line that a kill has cut short was never handed out. */
const factsIn = (printed) =>
  printed
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function write(dir, name, turns, { shell = "", env } = {}) {
  const command = ["-c", `${shell} exec "$@"`, "sh", process.execPath, WRITER, dir, name, turns];
  return factsIn((await run("sh", command, { env: { ...process.env, ...env } })).stdout);
}

async function assertAllResolve(dir, facts) {
  const engine = new (addon().Engine)(dir, "{}");
  const distinct = new Map(
    facts.filter(({ ref }) => ref).map((fact) => [JSON.stringify(fact), fact]),
  );
  const kinds = new Set();
  for (const { session: id, ref, text } of distinct.values()) {
    const original = await engine.recall({ id, key: id, incognito: false }, { ref }, Date.now());
    assert.ok(original.includes(text), `${ref} of ${id}: ${original.slice(0, 200)}`);
    kinds.add(ref[0]);
  }
  assert.deepEqual([...kinds].sort(), ["R", "T"]);
}

test("kill -9 at 200 moments", async () => {
  const dir = temporaryDir();
  const facts = [];
  async function killAfter(name, ms) {
    const child = spawn(process.execPath, [WRITER, dir, name, "Infinity"]);
    let printed = "";
    child.stdout.on("data", (chunk) => {
      printed += chunk;
    });
    await once(child.stdout, "data");
    await sleep(ms);
    child.kill("SIGKILL");
    await once(child, "close");
    facts.push(...factsIn(printed));
  }
  // Two at a time, so that one is also killed while the other holds the file.
  for (let n = 0; n < 200; n += 2) {
    await Promise.all([n, n + 1].map((k) => killAfter(`killed${k}`, (k * 7919) % 97)));
  }
  await assertAllResolve(dir, facts);
});

test("on a full disk the turns fail cleanly, and go on when there is room", async () => {
  const dir = temporaryDir();
  const facts = await write(dir, "full", 40, { shell: "ulimit -f 2000;" });
  assert.match(facts.at(-1).error, /free disk space/);
  await assertAllResolve(dir, facts);

  const later = await write(dir, "roomy", 8);
  assert.deepEqual(
    later.filter(({ error }) => error),
    [],
  );
  await assertAllResolve(dir, [...facts, ...later]);
});

test("a read-only archive hands out nothing, and stays as it is", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "tokenranger-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const facts = await write(dir, "before", 8);
  const setModes = (folder, file) => {
    chmodSync(dir, folder);
    for (const path of filesIn(dir)) chmodSync(path, file);
  };
  const contents = () => filesIn(dir).map((path) => readFileSync(path));
  const before = contents();

  setModes(0o555, 0o444);
  const refused = await write(dir, "during", 3, { env: { AS_NOBODY: "1" } });
  setModes(0o700, 0o600);
  assert.equal(refused.length, 3);
  for (const { error } of refused) assert.match(error, /writable|permissions/);
  assert.deepEqual(contents(), before);
  await assertAllResolve(dir, facts);
});

test("gateways, the command line and the sidecar can use one folder at once", async (t) => {
  const stateDir = temporaryDir();
  const dir = join(stateDir, "tokenranger");
  const env = { ...process.env, OPENCLAW_STATE_DIR: stateDir };
  const cli = (...args) => run(process.execPath, [join(ROOT, "dist/cli/bin.js"), ...args], { env });

  const sidecar = await startSidecar({ env: { OPENCLAW_STATE_DIR: stateDir } });
  t.after(() => sidecar.stop());

  const writing = Promise.all(["a", "b", "c"].map((name) => write(dir, name, 40)));
  await write(dir, "early", 1);
  for (let n = 0; n < 5; n++) {
    assert.match(
      (await cli("recall", "ref=R1", "80-99", "--session", "early")).stdout,
      /early::turn_1 /,
    );
    assert.equal(
      (
        await sidecar.post("/reduce", {
          text: testLog(300),
          failed: true,
          arguments: { command: "make" },
        })
      ).json.strategy,
      "log",
    );
  }
  const facts = (await writing).flat();
  assert.deepEqual(
    facts.filter(({ error }) => error),
    [],
  );
  await assertAllResolve(dir, facts);
});
