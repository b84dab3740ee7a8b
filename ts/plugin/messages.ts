// Translates between the host's messages and the engine's.
//
// Only messages that the archive lacks cross to Rust. For the rest a stamp goes in and an index
// comes back, so a message that is kept is the host's own object, unknown fields and all.

import { type Native, toJson } from "../addon.js";
import type { Sdk } from "../host/sdk.js";
import type { AgentMessage } from "../host/types.js";
import { maskStrings } from "./mask.js";

/** What all roles may have in common. The host adds roles freely, so nothing is relied on. */
interface Message {
  role?: string;
  timestamp?: number;
  toolCallId?: string;
  content?: string | Block[];
  summary?: string;
  details?: unknown;
  excludeFromContext?: boolean;
}

interface Block {
  type?: string;
  text?: string;
  id?: string;
  data?: string;
}

const STAMP_EDGE = 32;

/** How the host fills in a result that is still to come. It is dated anew on every turn. */
const PLACEHOLDER_RESULT = "[openclaw] missing tool result";

/** Fields of a message or block that the host or the provider made up, and masking could break. */
const IDENTIFIERS = new Set([
  ...["role", "type", "id", "name", "toolCallId", "toolName", "idempotencyKey", "responseId"],
  ...["api", "provider", "model", "responseModel", "stopReason", "usage", "mimeType"],
  ...["textSignature", "thinkingSignature", "thoughtSignature"],
]);

/** A cheap identity for a message, the same on every turn. */
export function stamp(hostMessage: AgentMessage): string {
  const { role, timestamp, toolCallId } = hostMessage as Message;
  const blocks = blocksOf(hostMessage);

  // The host may trim an old result, which must not make it another message.
  if (role === "toolResult") {
    const isPlaceholder = blocks[0]?.text?.startsWith(PLACEHOLDER_RESULT);
    return `${role}|${isPlaceholder ? "" : timestamp}|${toolCallId}`;
  }

  // The host merges neighbours of one role under one timestamp, so every block counts.
  const texts = blocks.map((block) => block.text ?? block.id ?? "").filter(Boolean);
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  const head = texts[0]?.slice(0, STAMP_EDGE) ?? "";
  const tail = texts.at(-1)?.slice(-STAMP_EDGE) ?? "";
  return `${role}|${timestamp}|${length}|${head}|${tail}`;
}

/** The number of characters in a message's text blocks. */
export function textLength(message: AgentMessage): number {
  return blocksOf(message).reduce((sum, block) => sum + (block.text?.length ?? 0), 0);
}

function blocksOf(message: AgentMessage): Block[] {
  const { content, summary } = message as Message;
  return Array.isArray(content) ? content : [{ text: content ?? summary }];
}

/** False for the host's own records, which are committed with a turn but never sent. */
export function reachesModel(message: AgentMessage): boolean {
  return !(message as Message).excludeFromContext;
}

/** The positions of the host's summaries of what it has compacted. */
export function summariesIn(history: AgentMessage[]): number[] {
  return history.flatMap(({ role }, index) => (role === "compactionSummary" ? [index] : []));
}

export function hasThinking(message: AgentMessage): boolean {
  return blocksOf(message).some(isThinking);
}

function isThinking(block: Block | null): boolean {
  return block?.type === "thinking" || block?.type === "redacted_thinking";
}

/** A message as the archive takes it: masked, and without image data or the host's `details`. */
export function archivable(sdk: Sdk, hostMessage: AgentMessage): string {
  const { details: _details, content, ...fields } = hostMessage as Message;
  const maskedContent = Array.isArray(content)
    ? content.map((block) => maskFields(sdk, withoutImageData(block)))
    : maskStrings(sdk, content);
  return toJson({ ...maskFields(sdk, fields), content: maskedContent });
}

function withoutImageData(block: Block): Block {
  return block.type === "image" ? { ...block, data: undefined } : block;
}

function maskFields(sdk: Sdk, fields: object): object {
  const masked = Object.entries(fields).map(([key, value]) => [
    key,
    IDENTIFIERS.has(key) ? value : maskStrings(sdk, value),
  ]);
  return Object.fromEntries(masked);
}

/** The messages that the engine's plan stands for. */
export function render(parts: Native.Part[], history: AgentMessage[]): AgentMessage[] {
  return parts.map(({ keep, withoutThinking, digest, timestamp }): AgentMessage => {
    if (digest !== undefined) {
      return { role: "user", content: [{ type: "text", text: digest }], timestamp: timestamp ?? 0 };
    }
    const message = history[keep ?? -1];
    if (!message) throw new Error(`the plan keeps message ${keep} of ${history.length}`);

    if (!withoutThinking || !hasThinking(message)) return message;
    const content = blocksOf(message).filter((block) => !isThinking(block));
    return { ...message, content } as AgentMessage;
  });
}
