// The limits under which OpenClaw puts workspace files into the system prompt.

import type { HostConfig } from "./types.js";

/** The files that it reads, in its order. */
export const WORKSPACE_FILES = ["AGENTS", "SOUL", "IDENTITY", "USER", "BOOTSTRAP", "MEMORY"].map(
  (name) => `${name}.md`,
);

const FILE_CHARS = 20_000;
const USER_FILE_CHARS = 4_000;
const TOTAL_CHARS = 60_000;

/** The share of each file that fits. */
export function injectedShares(
  files: { name: string; text: string }[],
  config: HostConfig | undefined,
  agentId = "main",
): number[] {
  const limits = { ...config?.agents?.defaults, ...config?.agents?.entries?.[agentId] };
  let left = limits.bootstrapTotalMaxChars ?? TOTAL_CHARS;
  return files.map(({ name, text }) => {
    const own = name === "USER.md" ? USER_FILE_CHARS : Infinity;
    const fits = Math.min(text.length, limits.bootstrapMaxChars ?? FILE_CHARS, own, left);
    left -= fits;
    return text ? fits / text.length : 1;
  });
}
