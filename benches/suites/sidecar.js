// The sidecar on its model-free route, over loopback. The clients share the machine with it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Agent } from "node:http";
import { compress } from "tokenranger";
import { readingTurn } from "../../__test__/support/samples.js";
import { report, startSidecar } from "../../__test__/support/sidecar.js";
import { buildLog } from "../build-log.js";
import { medians, percentile, time } from "../measure.js";

const KB = 1024;
const CLIENTS = 64;
const LOAD_SECONDS = 60;

const talk = (n) => [
  { role: "user", content: report(2 * n, 5) },
  { role: "assistant", content: report(2 * n + 1, 15) },
];

function work(n) {
  const [ask, call, result, answer] = readingTurn(n, n, 60);
  const run = { type: "toolCall", id: `run${n}`, name: "exec", arguments: { command: "make ci" } };
  const log = { role: "toolResult", toolCallId: run.id, content: buildLog(5 * KB, n) };
  const reported = { ...answer, content: report(n, 8) };
  return [ask, call, result, { ...call, content: [run] }, log, reported];
}

/** Turns of that kind, which differ with `seed`, until they fill `bytes` as JSON. */
function conversation(turn, bytes, seed) {
  const messages = [{ role: "system", content: report(seed) }];
  for (let n = seed * 100, size = 0; size < bytes; n++) {
    const added = turn(n);
    size += JSON.stringify(added).length;
    messages.push(...added);
  }
  return messages;
}

const bodyOf = (...recipe) => Buffer.from(JSON.stringify({ messages: conversation(...recipe) }));

async function withSidecar(measure) {
  const sidecar = await startSidecar();
  const agent = new Agent({ keepAlive: true });
  const post = async (body) => {
    const { status, json } = await sidecar.post("/compress", body, { agent });
    assert.ok(status === 200 && json.route === "model-free" && json.ratio < 0.7, json.error);
  };
  const residentMb = () => execFileSync("ps", ["-o", "rss=", "-p", sidecar.child.pid]) / 1e3;
  try {
    return await measure(post, residentMb);
  } finally {
    await sidecar.stop();
  }
}

async function latency(post) {
  const bodies = (turn) => Array.from({ length: 240 }, (_, seed) => bodyOf(turn, 100 * KB, seed));
  const [chats, works] = [bodies(talk), bodies(work)];
  const messages = conversation(talk, 100 * KB, 0);
  const [chatMs, agentMs, chatFromNodeMs] = await medians(
    200,
    (round) => post(chats[round]),
    (round) => post(works[round]),
    () => compress(messages, { targetRatio: 0.3, compressionStrategy: "passthrough" }),
  );
  return { chatMs, agentMs, chatFromNodeMs };
}

async function scaling(post) {
  const bodies = [2048, 20_480].map((size) => bodyOf(work, size * KB, 0));
  const [smallMs, largeMs] = await medians(5, ...bodies.map((body) => () => post(body)));
  return { smallMs, largeMs, timeRatio: largeMs / smallMs };
}

async function load(post, residentMb) {
  const bodies = Array.from({ length: 100 }, (_, n) => bodyOf(n % 2 ? talk : work, 100 * KB, n));
  const times = [];
  const memory = [];
  let errors = 0;
  const sampler = setInterval(() => memory.push(residentMb()), 1000);
  const end = performance.now() + LOAD_SECONDS * 1000;
  const client = async (_, first) => {
    for (let n = first; performance.now() < end; n++) {
      times.push(await time(() => post(bodies[n % bodies.length]).catch(() => errors++)));
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  clearInterval(sampler);
  return {
    perSecond: times.length / LOAD_SECONDS,
    errors,
    p50Ms: percentile(times, 50),
    p99Ms: percentile(times, 99),
    mbAt10s: memory[9],
    mbAt30s: memory[29],
    mbAtEnd: memory.at(-1),
  };
}

export default [
  ["latency", "POST /compress on 100 KB, each body new", () => withSidecar(latency)],
  ["scaling", "POST /compress on 2 MB, and on 20 MB", () => withSidecar(scaling)],
  ["load", `${CLIENTS} clients for ${LOAD_SECONDS} s, 100 KB each time`, () => withSidecar(load)],
];
