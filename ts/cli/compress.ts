// `tokenranger compress`: shows what a saved conversation folds to.

import { createReadStream } from "node:fs";
import { addon, messageOf, toJson } from "../addon.js";
import type { Compressed } from "../index.js";
import { asLines, type Command, UsageError } from "./command.js";
import { readInput } from "./input.js";

/** What the three forms of message have that is worth printing. */
interface Message {
  role?: string;
  content?: string | null | { type?: string; text?: string }[];
  tool_calls?: unknown[];
}

export const compress: Command = {
  summary: "Fold a saved conversation, and count its tokens before and after",
  usage: "FILE",
  maxOperands: 1,

  async run({ operands: [file] }, { settings }) {
    if (!file) throw new UsageError("name a JSON or JSON Lines file, or - for standard input");
    const native = addon();
    const settingsJson = native.resolveSettings(toJson({ ...settings, enabled: true }));
    try {
      const bytes = await readInput(file === "-" ? process.stdin : createReadStream(file));
      const data = JSON.parse(await native.compressTranscript(bytes, settingsJson));
      return { data, text: describe(data) };
    } catch (cause) {
      throw new Error(`${file === "-" ? "standard input" : file}: ${messageOf(cause)}`, { cause });
    }
  },
};

function describe(result: Compressed<Message>): string {
  const { messages, tokensBefore, tokensAfter, fallbackReason } = result;
  const percent = tokensBefore > 0 ? Math.floor(100 - (100 * tokensAfter) / tokensBefore) : 0;
  return asLines([
    ...messages.flatMap((message) => [`--- ${message.role} ---`, ...bodyOf(message), ""]),
    `Before: ${tokensBefore.toLocaleString("en-US")} tokens`,
    `After:  ${tokensAfter.toLocaleString("en-US")} tokens, ${percent}% fewer`,
    ...(fallbackReason ? [`Note:   ${fallbackReason}`] : []),
  ]);
}

function bodyOf({ content, tool_calls }: Message): string[] {
  const blocks = Array.isArray(content) ? content : [{ text: content ?? "" }];
  const texts = blocks.map((block) =>
    block?.type?.startsWith("image") ? "[image]" : (block?.text ?? toJson(block)),
  );
  return [...texts, ...(tool_calls ?? []).map(toJson)].filter(Boolean);
}
