// The plugin under many sessions, and on input of ten times the usual size.

import { inFreshProcess } from "../measure.js";

function tenTimes(kind, size) {
  const [small, large] = [size, size * 10].map((n) => inFreshProcess("large-input.js", kind, n));
  return {
    smallMs: small.ms,
    largeMs: large.ms,
    timeRatio: large.ms / small.ms,
    smallMb: small.mb,
    largeMb: large.mb,
    memoryRatio: large.mb / small.mb,
    longestPauseMs: large.longestPauseMs,
  };
}

export default [
  ["sessions", "50 sessions at once, for 10,000 turns", () => inFreshProcess("many-sessions.js")],
  [
    "history",
    "A history of 200,000 tokens seen for the first time, and of 2 million",
    () => tenTimes("history", 200_000),
  ],
  ["output", "An output of 5 MB through the plugin, and of 50 MB", () => tenTimes("output", 5e6)],
];
