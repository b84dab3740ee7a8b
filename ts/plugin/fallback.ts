// The views to send when the engine fails or cannot be asked. Nothing here needs the addon, or throws.

import type { AgentMessage } from "../host/types.js";
import { processWide } from "../package.js";
import { stamp } from "./messages.js";

const REMEMBERED_SESSIONS = 64;
/** Enough messages that two conversations share them only if one is a copy of the other. */
const ANCHOR_LENGTH = 4;
/** Bytes rather than characters, so that Chinese and Japanese are not undercounted. */
const BYTES_PER_TOKEN = 4;

interface RememberedView {
  messages: AgentMessage[];
  /** Stamps of the last messages that it covers. The history's start slides, so is no guide. */
  anchor: string[];
}

/** Each session's last planned view, the least recently used first. */
const views = processWide("views", () => new Map<string, RememberedView>());

export function rememberView(sessionKey: string, messages: AgentMessage[], stamps: string[]): void {
  forgetView(sessionKey);
  if (stamps.length === 0) return;
  views.set(sessionKey, { messages: [...messages], anchor: stamps.slice(-ANCHOR_LENGTH) });
  const [oldest] = views.keys();
  if (oldest && views.size > REMEMBERED_SESSIONS) views.delete(oldest);
}

export function forgetView(sessionKey: string): void {
  views.delete(sessionKey);
}

/** The session's last planned view and the messages since, unless the history has been rewound. */
export function lastGoodView(
  sessionKey: string,
  history: AgentMessage[],
): AgentMessage[] | undefined {
  const view = views.get(sessionKey);
  return view && continuation([view], history);
}

/** The same for a copy of some session's history, whose source the host does not name. */
export function borrowedView(history: AgentMessage[]): AgentMessage[] | undefined {
  return continuation([...views.values()].reverse(), history);
}

function continuation(candidates: RememberedView[], history: AgentMessage[]) {
  try {
    const stamps = history.map(stamp);
    for (const { messages, anchor } of candidates) {
      const start = stamps.findLastIndex((_, at) => anchor.every((s, i) => s === stamps[at + i]));
      if (start >= 0) return [...messages, ...history.slice(start + anchor.length)];
    }
  } catch {
    // A message too strange to stamp: the caller sends the originals.
  }
  return undefined;
}

/** A rough count of the tokens in `messages`. Image data is not text, and is left out. */
export function estimateTokens(messages: AgentMessage[]): number {
  return Math.ceil(messages.reduce((sum, message) => sum + bytesOf(message), 0) / BYTES_PER_TOKEN);
}

function bytesOf(message: AgentMessage): number {
  const withoutImages = (_key: string, value: { type?: string } | null) =>
    value?.type === "image" ? undefined : value;
  try {
    const content = "content" in message ? message.content : message;
    return Buffer.byteLength(JSON.stringify(content, withoutImages));
  } catch {
    // What cannot be written as JSON cannot be sent either.
    return 0;
  }
}
