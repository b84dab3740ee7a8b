// Timing, and running a measurement in a process of its own.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryDir } from "../__test__/support/package.js";

/** Milliseconds that `work` takes. */
export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function percentile(samples, percent) {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1];
}

/**
 * The median time of each piece of work. They take turns, so that a busy machine slows them alike,
 * and the first rounds only warm them up.
 */
export async function medians(rounds, ...works) {
  const warmUp = Math.ceil(rounds / 5);
  const samples = works.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, work] of works.entries()) samples[index].push(await time(() => work(round)));
  }
  return samples.map((times) => percentile(times.slice(warmUp), 50));
}

/** The JSON that a script in this folder prints. */
export function inFreshProcess(script, ...args) {
  const node = [process.execPath, "--expose-gc", join(import.meta.dirname, script), ...args];
  // Through a shell, because a direct child inherits this process's peak memory as its own.
  return JSON.parse(execFileSync("sh", ["-c", '"$@"; exit', "sh", ...node], { encoding: "utf8" }));
}

/** The path of a new file that holds `text`. */
export function save(text) {
  const file = join(temporaryDir(), "input");
  writeFileSync(file, text);
  return file;
}
