// Loads the Rust addon, and prepares values for it.
//
// It is loaded on first use and once per process: two copies of SQLite on one file can corrupt it.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import type * as Native from "../native/index.js";
import { processWide } from "./package.js";

export type { Native };

const BUILT_HERE = "../native/tokenranger.node";

/** The addon. Throws, naming the remedy, when it is missing or was built for another machine. */
export function addon(): typeof Native {
  return processWide("addon", () => {
    try {
      const isBuiltHere = existsSync(new URL(BUILT_HERE, import.meta.url));
      return createRequire(import.meta.url)(isBuiltHere ? BUILT_HERE : platformPackage());
    } catch (cause) {
      const [reason] = messageOf(cause).split("\n");
      throw new Error(
        `the native addon cannot be loaded (${reason}). ` +
          "Build it: run ./scripts/install.sh in a checkout of TokenRanger.",
        { cause },
      );
    }
  });
}

/** The published package has its addon in an optional dependency, named as napi-rs names it. */
function platformPackage(): string {
  const { platform, arch } = process;
  const abi = platform === "linux" ? "-gnu" : platform === "win32" ? "-msvc" : "";
  return `tokenranger-${platform}-${arch}${abi}`;
}

/** JSON that Rust can read. Half a surrogate pair is legal in JavaScript, but not in UTF-8. */
export function toJson(value: unknown): string {
  // Only half a pair is written as such an escape.
  const json = JSON.stringify(value) ?? "null";
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[0-9a-f]{3}/g, (found) => (found.length > 2 ? "\ufffd" : found));
}

/** Runs a native call that `signal` stops. */
export async function withSignal<T>(
  signal: AbortSignal | undefined,
  call: (cancellation: Native.Cancellation) => Promise<T>,
): Promise<T> {
  const cancellation = new (addon().Cancellation)();
  const cancel = () => cancellation.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    return await call(cancellation);
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

/** The text of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
