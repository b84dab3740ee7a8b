// Spreads work over the event loop's rounds, so that many sessions at once cannot hold it up.
//
// Masking has to run on the loop: the secrets that the host knows by value are in this thread.

import { setImmediate } from "node:timers/promises";
import { processWide } from "../package.js";

const MS_PER_ROUND = 2;

const round = processWide<{ spentMs: number; end?: Promise<void> }>("round", () => ({
  spentMs: 0,
}));

/** Runs `work` in the first round that has time left. Callers keep their order. */
export async function paced<T>(work: () => T): Promise<T> {
  while (round.spentMs >= MS_PER_ROUND) await round.end;
  round.end ??= setImmediate().then(() => {
    round.spentMs = 0;
    round.end = undefined;
  });
  const start = performance.now();
  try {
    return work();
  } finally {
    round.spentMs += performance.now() - start;
  }
}
