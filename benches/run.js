// `npm run bench [-- --json]`: times the built package on generated input.
// Ratios come from one run on one machine, so they carry over to others better than times do.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createTokenjuiceOpenClawEmbeddedExtension } from "tokenjuice/openclaw";
import { compress, reduce } from "tokenranger";
import { ROOT, temporaryDir } from "../__test__/support/package.js";
import { conversation, readingTurn } from "../__test__/support/samples.js";
import { loadPlugin } from "../__test__/support/stand-in.js";
import { loadSdk } from "../dist/host/sdk.js";
import { mask } from "../dist/plugin/mask.js";
import { buildLog, LAST_ERROR } from "./build-log.js";
import { inFreshProcess, medians, percentile, time } from "./measure.js";

const { values: flags, positionals: wanted } = parseArgs({
  options: { json: { type: "boolean" } },
  allowPositionals: true,
});
const KB = 1024;
const COMMAND = "make ci";

function save(text) {
  const file = join(temporaryDir(), "input");
  writeFileSync(file, text);
  return file;
}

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

async function compressCall() {
  const histories = [conversation(50), conversation(500)];
  const [smallMs, largeMs] = await medians(
    5,
    ...histories.map((history) => () => compress(history)),
  );
  return { smallMs, largeMs, timeRatio: largeMs / smallMs };
}

async function commandLine() {
  const node = (args, input) => () =>
    execFileSync(process.execPath, args, { input, maxBuffer: 2 ** 28 });
  const bin = join(ROOT, "dist", "cli", "bin.js");
  const [bareNodeMs, compressSampleMs, compress5MbMs, reduce64KbMs, reduce20MbMs] = await medians(
    5,
    node(["--eval", ""]),
    node([bin, "compress", join(ROOT, "examples", "conversation.jsonl")]),
    node([bin, "compress", save(JSON.stringify(conversation(500)))]),
    node([bin, "reduce"], buildLog(64 * KB)),
    node([bin, "reduce"], buildLog(20_480 * KB)),
  );
  return { bareNodeMs, compressSampleMs, compress5MbMs, reduce64KbMs, reduce20MbMs };
}

const BENCHMARKS = [
  ["load", "Loading the plugin", () => inFreshProcess("load.js")],
  ["scaling", "reduce() on a log of 2 MB, and of 20 MB", tenTimesTheLog],
  ["log64Kb", "A 64 KB log through the plugin, archive write included", logThroughThePlugin],
  ["assemble", "assemble on each of 300 turns, up to 1,200 messages", assembleAsHistoryGrows],
  ["compress", "compress() on 50 turns (0.5 MB), and on 500", compressCall],
  ["commandLine", "The command line, from start to exit", commandLine],
];

async function benchmarks() {
  const load = async (suite) =>
    suite === "core" ? BENCHMARKS : (await import(`./suites/${suite}.js`)).default;
  return (await Promise.all((wanted.length > 0 ? wanted : ["core"]).map(load))).flat();
}

const machine = `${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}`;
const results = { machine };
if (!flags.json) console.log(machine);
for (const [name, title, run] of await benchmarks()) {
  const figures = Object.entries(await run()).map(([key, value]) => [
    key,
    Number(value.toPrecision(3)),
  ]);
  results[name] = Object.fromEntries(figures);
  if (flags.json) continue;
  console.log(`\n${title}`);
  for (const [key, value] of figures) console.log(`  ${key.padEnd(18)}${value}`);
}
if (flags.json) console.log(JSON.stringify(results, null, 2));
