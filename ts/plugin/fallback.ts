// What `assemble` falls back on when the engine fails. Nothing here needs the addon, or throws.

import type { Native } from "../addon.js";
import type { AgentMessage } from "../host/types.js";
import { processWide } from "../package.js";
import { render, stamp } from "./messages.js";

const REMEMBERED_SESSIONS = 64;
/** Bytes rather than characters, so that Chinese and Japanese are not undercounted. */
const BYTES_PER_TOKEN = 4;

/** Each session's last folded view, the least recently used first. */
const views = processWide(
  "views",
  () => new Map<string, { stamps: string[]; parts: Native.Part[] }>(),
);

export function rememberView(sessionKey: string, stamps: string[], parts?: Native.Part[]): void {
  views.delete(sessionKey);
  if (parts) views.set(sessionKey, { stamps, parts });
  const [oldest] = views.keys();
  if (oldest && views.size > REMEMBERED_SESSIONS) views.delete(oldest);
}

/** The last folded view and the messages since, if the history still begins as it did then. */
export function lastGoodView(
  sessionKey: string,
  history: AgentMessage[],
): AgentMessage[] | undefined {
  const view = views.get(sessionKey);
  if (!view) return undefined;
  try {
    const current = history.slice(0, view.stamps.length).map(stamp);
    if (view.stamps.some((earlier, index) => earlier !== current[index])) return undefined;
    return [...render(view.parts, history), ...history.slice(view.stamps.length)];
  } catch {
    return undefined;
  }
}

/** A rough count of the tokens in `messages`. Image data is not text, and is left out. */
export function estimateTokens(messages: AgentMessage[]): number {
  const withoutImages = (_key: string, value: { type?: string } | null) =>
    value?.type === "image" ? undefined : value;
  try {
    const contents = messages.map((message) => ("content" in message ? message.content : message));
    return Math.ceil(Buffer.byteLength(JSON.stringify(contents, withoutImages)) / BYTES_PER_TOKEN);
  } catch {
    return 0;
  }
}
