// LLMLingua-2 beside the `llmlingua` package, each in its own process, taking turns on each text.
// No text is timed twice in a process, so remembered scores play no part.
//
// TRANSCRIPTS names a folder of JSON Lines conversations to draw messages from. Without it, they
// are those of the example conversation and the sections of the manual.

import { createHash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { downloadTextModel } from "tokenranger";
import {
  agreement,
  installPackage,
  startPackage,
  startPeer,
} from "../../__test__/support/llmlingua.js";
import { ROOT } from "../../__test__/support/package.js";
import { MEETING, saidIn } from "../../__test__/support/texts.js";
import { medians, percentile } from "../measure.js";

const MESSAGES = 40;
const CHUNKS = 6;
const threads = String(availableParallelism());
const env = { RAYON_NUM_THREADS: threads, OMP_NUM_THREADS: threads, MKL_NUM_THREADS: threads };

const folder = await downloadTextModel({ progress: true });
installPackage();

const script = join(import.meta.dirname, "..", "lingua-peer.js");
const starters = [
  () => startPackage(folder, env),
  () => startPeer([process.execPath, script, "protected"], env),
  () => startPeer([process.execPath, script, "unprotected"], env),
];

const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

const sections = (file) =>
  readFileSync(file, "utf8")
    .split(/^#+ .*\n+/m)
    .filter(Boolean);

/** The distinct messages, in an order that is arbitrary but always the same. */
function messages() {
  const { TRANSCRIPTS } = process.env;
  const said = TRANSCRIPTS
    ? globSync(join(TRANSCRIPTS, "**", "*.jsonl")).flatMap((file) => saidIn(file))
    : [...saidIn(), ...globSync(join(ROOT, "docs", "*.md")).flatMap(sections)];
  const hashed = new Map(said.map((text) => [createHash("sha1").update(text).digest("hex"), text]));
  return [...hashed.keys()].sort().map((hash) => hashed.get(hash));
}

/** Texts of exactly 510 of the model's tokens: each of these words is one. */
function fullChunks() {
  const words = "we think that the plan for this week is to move all of our work there".split(" ");
  const chunk = (_, n) => Array.from({ length: 510 }, (_, at) => words[(at + n) % words.length]);
  return Array.from({ length: CHUNKS }, chunk).map((chunk) => chunk.join(" "));
}

/** Gives `use` a function from a text and a rate to the answers of the three, once they are warm. */
async function sideBySide(use) {
  const peers = starters.map((start) => start());
  const ask = async (text, rate) => {
    const answers = [];
    for (const peer of peers) answers.push(await peer.compress(text, rate));
    return { text, answers };
  };
  try {
    await ask(MEETING, 0.5);
    return await use(ask);
  } finally {
    await Promise.all(peers.map((peer) => peer.stop()));
  }
}

async function askEach(ask, texts, rate) {
  const results = [];
  for (const text of texts) results.push(await ask(text, rate));
  return results;
}

function speedAndMemory(results) {
  const [theirs, ours, bare] = starters.map((_, n) => results.map(({ answers }) => answers[n]));
  return {
    packageMs: sum(theirs, "ms"),
    ms: sum(ours, "ms"),
    unprotectedMs: sum(bare, "ms"),
    timesFaster: sum(theirs, "ms") / sum(ours, "ms"),
    unprotectedTimes: sum(theirs, "ms") / sum(bare, "ms"),
    packagePeakMb: theirs.at(-1).peakMb,
    peakMb: ours.at(-1).peakMb,
    memoryShare: ours.at(-1).peakMb / theirs.at(-1).peakMb,
  };
}

function outcome(results, suffix) {
  const counts = results.map(({ text, answers: [theirs, , bare] }) =>
    agreement(text, theirs.words, bare.spans),
  );
  const ours = results.map(({ answers }) => answers[1]);
  return {
    decisions: sum(counts, "all"),
    [`differingAt${suffix}`]: sum(counts, "all") - sum(counts, "same"),
    [`agreementAt${suffix}`]: sum(counts, "same") / sum(counts, "all"),
    [`keptAt${suffix}`]: sum(ours, "tokensAfter") / sum(ours, "tokensBefore"),
  };
}

async function mixedMessages(ask) {
  const texts = messages().slice(0, MESSAGES);
  const lengths = texts.map((text) => text.length);
  const atHalf = await askEach(ask, texts, 0.5);
  return {
    messages: texts.length,
    medianChars: percentile(lengths, 50),
    longestChars: percentile(lengths, 100),
    ...speedAndMemory(atHalf),
    ...outcome(atHalf, 50),
    ...outcome(await askEach(ask, texts, 0.3), 30),
  };
}

async function chunks(ask) {
  return speedAndMemory(await askEach(ask, fullChunks(), 0.5));
}

async function coldStart() {
  const fromStartToExit = (start) => async () => {
    const peer = start();
    await peer.compress(MEETING, 0.5);
    await peer.stop();
  };
  const [packageMs, ms] = await medians(3, ...starters.slice(0, 2).map(fromStartToExit));
  return { packageMs, ms, timesFaster: packageMs / ms };
}

export default [
  ["linguaMessages", "Messages of mixed length, one a call", () => sideBySide(mixedMessages)],
  ["linguaChunks", `${CHUNKS} full chunks of 512 tokens`, () => sideBySide(chunks)],
  ["linguaColdStart", "A new process and a short text, from start to exit", coldStart],
];
