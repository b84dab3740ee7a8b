// Loading, the start of a turn, and the reducer beside its peer.

import assert from "node:assert/strict";
import { createTokenjuiceOpenClawEmbeddedExtension } from "tokenjuice/openclaw";
import { reduce } from "tokenranger";
import { temporaryDir } from "../../__test__/support/package.js";
import { readingTurn } from "../../__test__/support/samples.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import { loadSdk } from "../../dist/host/sdk.js";
import { mask } from "../../dist/plugin/mask.js";
import { buildLog, LAST_ERROR } from "../build-log.js";
import { inFreshProcess, medians, percentile, save, time } from "../measure.js";

const KB = 1024;
const COMMAND = "make ci";

/** tokenjuice's own OpenClaw adapter, as a function from a log to what the model is shown. */
function tokenjuice() {
  let handler;
  const host = {
    on(_event, registered) {
      handler = registered;
    },
  };
  createTokenjuiceOpenClawEmbeddedExtension()(host);
  const cwd = temporaryDir();
  return async (text) => {
    const event = {
      toolName: "exec",
      input: { command: COMMAND },
      content: [{ type: "text", text }],
      details: { status: "completed", exitCode: 101 },
    };
    return ((await handler(event, { cwd })) ?? event).content[0].text;
  };
}

async function logThroughThePlugin() {
  const session = (await loadPlugin()).session("logs");
  await session.assemble([]);
  const sdk = await loadSdk();
  const peer = tokenjuice();
  const logs = Array.from({ length: 80 }, (_, seed) => buildLog(64 * KB, seed));

  const shown = await session.exec(COMMAND, logs.at(-1));
  assert.ok(
    shown.includes(LAST_ERROR) && shown.includes("ref=R"),
    "the log is reduced and archived",
  );
  assert.ok((await peer(logs.at(-1))).length < 64 * KB * 0.9, "tokenjuice reduces it too");

  const [ms, tokenjuiceMs, ofWhichMaskingMs] = await medians(
    60,
    (round) => session.exec(COMMAND, logs[round]),
    (round) => peer(logs[round]),
    (round) => mask(sdk, logs[round]),
  );
  return { ms, ofWhichMaskingMs, tokenjuiceMs, timesFaster: tokenjuiceMs / ms };
}

async function tenTimesTheLog() {
  const logs = [buildLog(2048 * KB), buildLog(20_480 * KB)];
  const [smallMs, largeMs] = await medians(
    5,
    ...logs.map((text) => () => reduce({ text, failed: true })),
  );
  const [smallMb, largeMb] = logs.map((log) => inFreshProcess("peak-memory.js", save(log)).mb);
  return {
    smallMs,
    largeMs,
    timeRatio: largeMs / smallMs,
    smallMb,
    largeMb,
    memoryRatio: largeMb / smallMb,
  };
}

async function assembleAsHistoryGrows() {
  const session = (await loadPlugin()).session("long");
  const history = [];
  const samples = [];
  let view;
  for (let n = 1; n <= 300; n++) {
    samples.push(
      await time(async () => {
        view = await session.assemble(history);
      }),
    );
    const turn = readingTurn(n, Date.now() + n * 10, 100);
    await session.commit(turn);
    history.push(...turn);
  }
  assert.ok(view.messages.length < history.length / 2, "the history is folded");
  return { p50Ms: percentile(samples, 50), p99Ms: percentile(samples, 99) };
}

export default [
  ["load", "Loading the plugin", () => inFreshProcess("load.js")],
  ["scaling", "reduce() on a log of 2 MB, and of 20 MB", tenTimesTheLog],
  ["log64Kb", "A 64 KB log through the plugin, archive write included", logThroughThePlugin],
  ["assemble", "assemble on each of 300 turns, up to 1,200 messages", assembleAsHistoryGrows],
];
