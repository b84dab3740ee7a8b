// The plugin under many sessions, and on input of ten times the usual size.

import assert from "node:assert/strict";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";
import { readingTurn } from "../../__test__/support/samples.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import { buildLog } from "../build-log.js";
import { inFreshProcess } from "../measure.js";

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

async function manySessions() {
  const plugin = await loadPlugin();
  const log = buildLog(8_192);
  await converse(plugin.session("warm-up"), log);

  const pauses = monitorEventLoopDelay({ resolution: 1 });
  const resident = {};
  pauses.enable();
  for (let round = 1; round <= ROUNDS; round++) {
    const sessions = Array.from({ length: SESSIONS }, (_, n) => plugin.session(`s${round}-${n}`));
    await Promise.all(sessions.map((session) => converse(session, log)));
    resident[`after${round * SESSIONS * TURNS_EACH}TurnsMb`] = process.memoryUsage.rss() / 1e6;
  }
  assert.deepEqual(plugin.warnings, []);
  return { ...resident, p99PauseMs: pauses.percentile(99) / 1e6, longestPauseMs: pauses.max / 1e6 };
}

function tenTimes(kind, size) {
  const [small, large] = [size, size * 10].map((n) => inFreshProcess("large-input.js", kind, n));
  return {
    smallMs: small.ms,
    largeMs: large.ms,
    timeRatio: large.ms / small.ms,
    smallMb: small.mb,
    largeMb: large.mb,
    memoryRatio: large.mb / small.mb,
    longestPauseMs: large.longestPauseMs,
  };
}

export default [
  ["sessions", "50 sessions at once, for 10,000 turns", manySessions],
  [
    "history",
    "A history of 200,000 tokens seen for the first time, and of 2 million",
    () => tenTimes("history", 200_000),
  ],
  ["output", "An output of 5 MB through the plugin, and of 50 MB", () => tenTimes("output", 5e6)],
];
