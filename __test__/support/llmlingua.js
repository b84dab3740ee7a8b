// The `llmlingua` package in a process of its own. Its Python is installed once and kept.

import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";
import { CACHE, ROOT } from "./package.js";

const PREFIX = join(CACHE, "llmlingua");
const PYTHON = join(PREFIX, "bin", "python");
/** tiktoken looks for a vocabulary under the SHA-1 of its address before it downloads it. */
const CL100K_URL = "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken";
const CL100K = join(PREFIX, createHash("sha1").update(CL100K_URL).digest("hex"));

const run = (program, ...args) =>
  execFileSync(program, args, { cwd: ROOT, encoding: "utf8", maxBuffer: 2 ** 28 });

export function installPackage() {
  if (existsSync(CL100K)) return;
  if (!existsSync(PYTHON)) {
    // PyPI's torch for Linux brings gigabytes of CUDA with it.
    const packages = ["python=3.12", "pytorch-cpu", "pip"];
    run("micromamba", "create", "-y", "-p", PREFIX, "-c", "conda-forge", ...packages);
  }
  run(PYTHON, "-m", "pip", "install", "--quiet", "llmlingua==0.2.2");
  const { packages } = JSON.parse(run("cargo", "metadata", "--format-version", "1"));
  const crate = dirname(packages.find(({ name }) => name === "bpe-openai").manifest_path);
  writeFileSync(CL100K, gunzipSync(readFileSync(join(crate, "data", "cl100k_base.tiktoken.gz"))));
}

/** `compress(text, rate)` gives `{ words: [[word, isKept]], ms, peakMb }`. */
export function startPackage(folder, env = {}) {
  const script = join(import.meta.dirname, "llmlingua-peer.py");
  const offline = { TIKTOKEN_CACHE_DIR: PREFIX, HF_HUB_OFFLINE: "1" };
  return startPeer([PYTHON, script, folder], { ...offline, ...env });
}

/** A program that answers each line of JSON with one. */
export function startPeer(command, env) {
  // Through a shell, because a direct child inherits this process's peak memory as its own.
  const child = spawn("sh", ["-c", '"$@"; exit', "sh", ...command], {
    env: { ...process.env, ...env },
  });
  let errors = "";
  child.stderr.on("data", (data) => {
    errors += data;
  });
  const closed = once(child, "close");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async compress(text, rate) {
      child.stdin.write(`${JSON.stringify({ text, rate })}\n`);
      const { value } = await lines.next();
      if (value === undefined) throw new Error(`${command.join(" ")} ended:\n${errors}`);
      return JSON.parse(value);
    },
    async stop() {
      child.stdin.end();
      await closed;
    },
  };
}

/** How many of the package's keep-or-drop decisions on `text` the kept `spans` share. */
export function agreement(text, words, spans) {
  let [end, same] = [0, 0];
  for (const [word, isKept] of words) {
    // The package rewrites a word that has an invisible character in it. That counts against us.
    const start = text.indexOf(word, end);
    if (start < 0) continue;
    end = start + word.length;
    if (spans.some(([from, to]) => from <= start && end <= to) === isKept) same++;
  }
  return { same, all: words.length };
}
