// Prints the time, the rise in peak memory and the longest pause of one large call to the plugin.
// Arguments: "history" and its tokens, or "output" and its bytes.

import assert from "node:assert/strict";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { countTokens } from "tokenranger";
import { conversation } from "../__test__/support/samples.js";
import { loadPlugin } from "../__test__/support/stand-in.js";
import { buildLog } from "./build-log.js";
import { time } from "./measure.js";

const [kind, size] = process.argv.slice(2);
const plugin = await loadPlugin();
const session = plugin.session("large");
await plugin.session("warm-up").assemble(conversation(12), 12_000);
await session.assemble([]);
await session.exec("make ci", buildLog(10_000));

function historyCall() {
  const turnTokens = countTokens(conversation(1)[2].content[0].text);
  const history = conversation(Math.round(size / turnTokens));
  return async () => assert.ok((await session.assemble(history)).messages.length < 10);
}

function outputCall() {
  const log = buildLog(Number(size));
  return async () => assert.match(await session.exec("make ci", log), /ref=R2/);
}

const call = kind === "history" ? historyCall() : outputCall();
globalThis.gc();
const before = process.memoryUsage.rss();
const pauses = monitorEventLoopDelay({ resolution: 1 });
pauses.enable();
await sleep(5);
const ms = await time(call);
await sleep(5);
const mb = (process.resourceUsage().maxRSS * 1024 - before) / 1e6;
console.log(JSON.stringify({ ms, mb, longestPauseMs: pauses.max / 1e6 }));
