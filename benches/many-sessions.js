// Prints the memory and the pauses of a plugin that serves many sessions at once.

import assert from "node:assert/strict";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";
import { readingTurn } from "../__test__/support/samples.js";
import { loadPlugin } from "../__test__/support/stand-in.js";
import { buildLog } from "./build-log.js";

const SESSIONS = 50;
const TURNS_EACH = 40;
const ROUNDS = 5;

async function converse(session, log) {
  const history = [];
  for (let n = 1; n <= TURNS_EACH; n++) {
    // A gateway hears of each step from a socket, in a task of its own.
    await setImmediate();
    await session.assemble(history, 30_000);
    await setImmediate();
    assert.match(await session.exec("make ci", log), /ref=R/);
    await setImmediate();
    const turn = readingTurn(n, Date.now() + n * 10, 40);
    await session.commit(turn);
    history.push(...turn);
  }
}

const plugin = await loadPlugin();
const log = buildLog(8_192);
await converse(plugin.session("warm-up"), log);

const figures = { p99PauseMs: 0, longestPauseMs: 0 };
for (let round = 1; round <= ROUNDS; round++) {
  const sessions = Array.from({ length: SESSIONS }, (_, n) => plugin.session(`s${round}-${n}`));
  const pauses = monitorEventLoopDelay({ resolution: 1 });
  pauses.enable();
  await Promise.all(sessions.map((session) => converse(session, log)));
  pauses.disable();
  figures.p99PauseMs = Math.max(figures.p99PauseMs, pauses.percentile(99) / 1e6);
  figures.longestPauseMs = Math.max(figures.longestPauseMs, pauses.max / 1e6);

  // The stand-in keeps the log, and V8 keeps garbage for as long as it likes.
  plugin.notices.length = 0;
  globalThis.gc();
  figures[`after${round * SESSIONS * TURNS_EACH}TurnsMb`] = process.memoryUsage.rss() / 1e6;
}
assert.deepEqual(plugin.warnings, []);
console.log(JSON.stringify(figures));
