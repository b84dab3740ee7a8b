// `npm run bench -- ledger`: the time that keeping the ledger takes, and reading a full one.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { ROOT, temporaryDir } from "../../__test__/support/package.js";
import { readingTurn } from "../../__test__/support/samples.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import { medians, percentile, time } from "../measure.js";

const FULL = 100_000;
const stateDir = temporaryDir();

async function turns() {
  const session = (await loadPlugin({ stateDir })).session("long");
  const [history, assembles, commits] = [[], [], []];
  for (let n = 1; n <= 300; n++) {
    assembles.push(await time(() => session.assemble(history)));
    const turn = readingTurn(n, Date.now() + n * 10, 100);
    const usage = { cacheRead: 20_000, cacheWrite: 2_000, cost: { cacheRead: 0.006 } };
    for (const answer of [turn[1], turn[3]]) Object.assign(answer, { model: "m", usage });
    commits.push(await time(() => session.commit(turn, { tokenBudget: 200_000 })));
    history.push(...turn);
  }
  assert.match(await session.slash("stats"), /600 model calls/);
  return { assembleP50Ms: percentile(assembles, 50), commitP50Ms: percentile(commits, 50) };
}

/** A copy of the state, with the ledger's calls repeated until it is full. */
function filled() {
  const copy = temporaryDir();
  cpSync(stateDir, copy, { recursive: true });
  const file = join(copy, "tokenranger", "ledger.sqlite");
  const db = new DatabaseSync(file);
  db.exec("CREATE TEMP TABLE more AS SELECT * FROM calls; UPDATE more SET id = NULL");
  const repeat = "UPDATE more SET at = at - 3600000; INSERT INTO calls SELECT * FROM more";
  while (db.prepare("SELECT max(id) AS id FROM calls").get().id < FULL) db.exec(repeat);
  db.close();
  return { copy, fullMb: statSync(file).size / 2 ** 20 };
}

async function reports() {
  const { copy, fullMb } = filled();
  const stats = (dir) => () =>
    execFileSync(process.execPath, [join(ROOT, "dist", "cli", "bin.js"), "stats"], {
      env: { OPENCLAW_STATE_DIR: dir },
    });
  const dashboard = async (dir) => {
    const [{ handler }] = (await loadPlugin({ stateDir: dir })).routes;
    const writeHead = (status) => ({ end: () => assert.equal(status, 200) });
    return () => handler({ method: "GET", url: "/" }, { writeHead });
  };
  const pages = [await dashboard(stateDir), await dashboard(copy)];
  const [statsMs, statsFullMs, pageMs, pageFullMs] = await medians(
    5,
    stats(stateDir),
    stats(copy),
    ...pages,
  );
  return { statsMs, statsFullMs, pageMs, pageFullMs, fullMb };
}

export default [
  ["ledgerTurns", "300 turns through the plugin, with the ledger kept", turns],
  ["ledgerReports", "stats and the dashboard, on those 600 calls and on 100,000", reports],
];
