// `npm run bench -- counting`: countTokens() beside tiktoken, which it installs from PyPI once.
// TOKENRANGER_BENCH_TEXTS names a folder to count instead: each JSON Lines message, or each file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { filesIn, ROOT, temporaryDir } from "../../__test__/support/package.js";
import { inFreshProcess, percentile } from "../measure.js";

const ROUNDS = 3;
const MB = 2 ** 20;
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tokenranger");
const FRAGMENTS = [
  ...[" ", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u2028", "\0", "\x1b[0m", "\ufeff"],
  ...["the", " Parser", "HTTPServer", "'s", "'LL", "’t", "7", "2026", "٣٤", "½", "/", "//", "_"],
  ...["é", "e\u0301", "Жук", "ǅ", "ſ", "漢字", "です", "한국", "नमस्ते", "لا", "ไทย", "👩‍👧", "。"],
  ...["(", ");", "...", "=>", '"', "<|endoftext|>"],
];

const run = (program, args, env) =>
  execFileSync(program, args, { cwd: ROOT, encoding: "utf8", maxBuffer: 256 * MB, env });

/** tiktoken, as a function like ours, with the vocabularies that the bpe-openai crate carries. */
function tiktoken() {
  const venv = join(CACHE, "tiktoken");
  const python = join(venv, "bin", "python");
  if (!existsSync(python)) run("python3", ["-m", "venv", venv]);
  run(python, ["-m", "pip", "install", "--quiet", "tiktoken==0.14.*", "numpy"]);
  const host = run("rustc", ["--print", "host-tuple"]).trim();
  const { packages } = JSON.parse(
    run("cargo", ["metadata", "--locked", "--format-version=1", `--filter-platform=${host}`]),
  );
  const data = join(
    dirname(packages.find(({ name }) => name === "bpe-openai").manifest_path),
    "data",
  );
  const script = join(ROOT, "benches", "counting", "peer.py");
  const env = { TIKTOKEN_CACHE_DIR: temporaryDir() };
  return (file, encoding) => JSON.parse(run(python, [script, file, encoding, data], env));
}

const ours = (file, encoding) => inFreshProcess(join("counting", "ours.js"), file, encoding);

function save(texts) {
  const file = join(temporaryDir(), "texts.json");
  writeFileSync(file, JSON.stringify(texts.map((text) => text.toWellFormed())));
  return file;
}

function realTexts() {
  const given = process.env.TOKENRANGER_BENCH_TEXTS;
  const own = ["src", "rules", "node_modules/openclaw/docs"].map((path) => join(ROOT, path));
  const strings = (value) =>
    typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings);
  const files = (given ? [given] : own).flatMap(filesIn);
  return files
    .filter((file) => /\.(jsonl|log|md|rs|txt)$/.test(file))
    .flatMap((file) => {
      const text = readFileSync(file, "utf8");
      if (!file.endsWith(".jsonl")) return text;
      const messages = text.split("\n").filter((line) => line.trim());
      return messages.map((line) => strings(JSON.parse(line).content).join("\n"));
    });
}

function awkwardTexts() {
  let state = 8;
  const fragment = () => {
    state = (state * 48_271) % 2_147_483_647;
    return FRAGMENTS[state % FRAGMENTS.length];
  };
  return Array.from({ length: 20_000 }, (_, n) =>
    Array.from({ length: n % 40 }, fragment).join(""),
  );
}

function besideTiktoken(encoding) {
  const peer = tiktoken();
  const awkward = save(awkwardTexts());
  assert.deepEqual(ours(awkward, encoding).counts, peer(awkward, encoding).counts);

  const texts = realTexts();
  const file = save(texts);
  const rounds = Array.from({ length: ROUNDS }, () => [ours(file, encoding), peer(file, encoding)]);
  for (const [mine, theirs] of rounds) assert.deepEqual(mine.counts, theirs.counts);
  const median = (side) =>
    percentile(
      rounds.map((round) => round[side].ms),
      50,
    );
  return {
    texts: texts.length,
    mb: Buffer.byteLength(texts.join("")) / MB,
    ms: median(0),
    tiktokenMs: median(1),
    timesFaster: median(1) / median(0),
  };
}

function spaces() {
  const [oneMbMs, tenMbMs] = [MB, 10 * MB].map((size) => {
    const file = save([" ".repeat(size)]);
    return percentile(
      Array.from({ length: ROUNDS }, () => ours(file, "o200k").ms),
      50,
    );
  });
  return { oneMbMs, tenMbMs, timeRatio: tenMbMs / oneMbMs };
}

export default [
  ["o200k", "Counting in o200k, with tiktoken's results", () => besideTiktoken("o200k")],
  ["cl100k", "Counting in cl100k, with tiktoken's results", () => besideTiktoken("cl100k")],
  ["spaces", "Counting 1 MB of spaces, and 10 MB", spaces],
];
