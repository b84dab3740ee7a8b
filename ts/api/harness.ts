// The compressors of the fixed prompt: system messages and tool schemas.

import type { Settings } from "../../native/settings.js";
import { addon, toJson } from "../addon.js";
import { compressSystem } from "./system.js";

/** What to do to a system prompt. */
export interface HarnessOptions {
  /** How much is removed. Default: `tidy`. */
  level?: Settings["workspaceFiles"];
  /** Whose prompt it is. Default: recognised from the text. */
  profile?: "openclaw" | "markdown";
  /** Whether times and ids are moved to the end, so that the start stays cacheable. */
  stabilize?: boolean;
}

/** The same, for {@link compressPrompt}. */
export interface PromptOptions extends HarnessOptions, Pick<Settings, "linguaModel"> {
  /** Stops the lingua level's model. */
  signal?: AbortSignal;
}

/** The o200k tokens of what was given, and of what is returned. */
interface Sizes {
  tokensBefore: number;
  tokensAfter: number;
}

/** A tool that a conversation has been offered. */
export interface Offer {
  name: string;
  /** The fingerprint of the message that brought it in. */
  since?: string;
}

/** How tools are chosen. */
export interface SelectOptions extends NonNullable<Settings["toolSelection"]> {
  /** The last result's `offered`. Needed only if old messages are dropped or rewritten. */
  offered?: readonly Offer[];
}

/** What to send. */
export interface SelectedTools<Tool, Message> extends Sizes {
  /** The request's tools, in the form they came in. */
  tools: Tool[];
  /** The messages given and, with `user_inline_delta`, those that bring the other tools. */
  messages: Message[];
  /** The names of the tools left out. */
  omitted: string[];
  /** Messages before this position were answered with other tools, so their signed thinking is void. */
  changedAt: number;
  offered: Offer[];
  scorer: "embedded" | "predictor";
  /** The predictor's failure, because of which every tool is offered. */
  fallbackReason?: string;
}

/** Shrinks a system prompt or a file of instructions. */
export async function compressPrompt(
  text: string,
  { signal, linguaModel, ...options }: PromptOptions = {},
): Promise<Sizes & { text: string }> {
  if (typeof text !== "string") throw new TypeError("compressPrompt() takes a string");
  const given = [{ role: "system", content: text }];
  const { messages, report } = await compressSystem(given, options, { linguaModel, signal });
  return { text: messages[0]?.content ?? text, ...report };
}

/** Of OpenAI, Anthropic or MCP tool schemas, those that the conversation is likely to need. */
export async function selectTools<Tool, Message>(
  tools: readonly Tool[],
  messages: readonly Message[],
  { offered, ...selection }: SelectOptions = {},
): Promise<SelectedTools<Tool, Message>> {
  if (!Array.isArray(tools) || !Array.isArray(messages)) {
    throw new TypeError("selectTools() takes an array of tools and an array of messages");
  }
  const { insertions, ...selected } = JSON.parse(
    await addon().selectTools(
      toJson(tools),
      toJson(messages),
      toJson(offered),
      toJson(selection),
      false,
    ),
  );
  const extended: Message[] = [...messages];
  for (const { index, message } of insertions.reverse()) extended.splice(index, 0, message);
  return { ...selected, messages: extended };
}
