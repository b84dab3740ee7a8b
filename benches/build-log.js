// A CI log of a given size: timestamps, downloads, compiler lines, warnings, tests, one failure.

const STEPS = [
  (n) => `  Downloaded crate-${n.toString(36)} v${n % 4}.${n % 23}.${n % 7}`,
  (n) => `   \u001b[32mCompiling\u001b[0m crate-${n.toString(36)} v${n % 4}.${n % 23}.${n % 7}`,
  (n) => (n % 9 ? `   Compiling module-${n} v0.1.0` : `warning: unused variable: \`slot_${n}\``),
  (n) => `test store::suite_${n % 17}::handles_case_${n} ... ok`,
];

export const LAST_ERROR = "assertion failed at src/store.rs:88: expected 3 rows, found 2";

/** `seed` varies the text, so that no run profits from having seen it before. */
export function buildLog(bytes, seed = 0) {
  let log = "";
  for (let n = 0; log.length < bytes - 200; n++) {
    const step = STEPS[Math.floor((log.length / bytes) * STEPS.length)];
    log += `${new Date(1_780_000_000_000 + n * 137).toISOString()} ${step(n + seed)}\n`;
  }
  return `${log}test store::keeps_order ... FAILED\n${LAST_ERROR}\n\n(Command exited with code 101)`;
}
