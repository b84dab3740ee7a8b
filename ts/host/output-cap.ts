// Decides whether tool-result middleware is safe in this process.
//
// Once any middleware is registered, the host cuts each result to its first 100,000 characters,
// which loses a long command's last error and exit code. Capping `exec` below that keeps the end
// instead. The host reads the cap once, as it starts, so setting it later has no effect.

import { processWide } from "../package.js";

export const OUTPUT_CAP_VARIABLE = "OPENCLAW_BASH_MAX_OUTPUT_CHARS";
export const OUTPUT_CAP = 90_000;

/** Whether this value of the variable keeps a command's output clear of the host's cut. */
export function isSafeOutputCap(value: unknown): boolean {
  return /^\d+$/.test(String(value)) && Number(value) > 0 && Number(value) <= OUTPUT_CAP;
}

/** Whether this process started with a safe cap. `writtenAt` is when set-up wrote it, if it did. */
export function outputCapInEffect(writtenAt = 0): boolean {
  const atFirstLoad = processWide("output-cap", () => process.env[OUTPUT_CAP_VARIABLE] ?? "");
  return isSafeOutputCap(atFirstLoad) && writtenAt < performance.timeOrigin;
}
