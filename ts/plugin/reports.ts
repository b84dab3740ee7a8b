// `/tokenranger stats` and `/tokenranger usage`. Neither names another session.

import type { SessionIds } from "../host/types.js";
import { keyOf, type Runtime } from "./runtime.js";

export async function chatStats(runtime: Runtime, ids: SessionIds): Promise<string> {
  const engine = runtime.engine();
  const reports = await Promise.all([engine.stats(sessionOf(ids)), engine.stats()]);
  return reports.map(({ text }) => text.trimEnd()).join("\n\n");
}

export async function chatUsage(runtime: Runtime, ids: SessionIds): Promise<string> {
  const { text } = await runtime.engine().usage(sessionOf(ids));
  // Fenced, so that a chat keeps its columns.
  return `\`\`\`\n${text}\`\`\``;
}

function sessionOf(ids: SessionIds): string {
  if (!keyOf(ids)) throw new Error("this chat has no session yet. Send a message first.");
  return keyOf(ids);
}
