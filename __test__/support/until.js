// Waiting for something that another process or thread does.

import { setTimeout as sleep } from "node:timers/promises";

export const PATIENCE_MS = 120_000;

/** Polls until `probe` gives something, and returns that. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}
