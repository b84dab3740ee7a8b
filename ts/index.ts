// The Node API. It needs no OpenClaw, and writes nothing.

import type { Settings } from "../native/settings.js";
import { addon, type Native, toJson, withSignal } from "./addon.js";
import type { HarnessOptions } from "./api/harness.js";
import { withHarness } from "./api/system.js";

export * from "./api/hardware.js";
export * from "./api/harness.js";
export * from "./api/metrics.js";
export * from "./api/text.js";
export type { Settings };

/** A conversation after compression. */
export interface Compressed<Message> {
  /** The messages, in the form they came in. */
  messages: Message[];
  tokensBefore: number;
  tokensAfter: number;
  /** What wrote the digest. */
  strategy: string;
  /** Why the strategy that was asked for was not the one used. */
  fallbackReason?: string;
  /** In the middle mode: what shortened the prose, and its model. */
  route?: "model-free" | "llmlingua" | "model";
  model?: string;
  /** In the middle mode: how many of the given messages fell in each part. */
  segments?: { system: number; tools: number; recency: number; middleCompressed: number };
  /** In the middle mode: how many blocks of Claude's thinking were taken out. */
  thinkingRemoved?: number;
}

/** The settings, and what applies to one call. */
export interface CompressOptions extends Settings {
  /** Stops the model. The model-free result then comes back, with a `fallbackReason`. */
  signal?: AbortSignal;
  /** The share that each older text keeps, where it stands. It picks the middle mode. Default: 0.3. */
  targetRatio?: number;
  /** How many messages at the end stay as they are. It picks the middle mode. Default: 6. */
  recencyTailTurns?: number;
  /** In the middle mode: whether Claude's thinking stays after a change. Default: false. */
  keepThinking?: boolean;
  /** When given, the system messages are shrunk too. */
  harness?: HarnessOptions;
}

/** What a tool printed. */
export interface ToolOutput {
  text: string;
  /** The tool's name. Default: `exec`. */
  tool?: string;
  /** The call's arguments, such as `{ command: "cargo test" }`. */
  arguments?: Record<string, unknown>;
  /** Whether the call failed, as by a non-zero exit code. Default: false. */
  failed?: boolean;
}

/** The settings, and where to find rules besides the built-in ones. */
export interface ReduceOptions extends Settings {
  /** Folders of rule files. A later folder overrides an earlier one. */
  ruleDirs?: string[];
}

/** A tool's output after reduction, and how it was reduced. */
export type Reduced = Native.Reduced;

/** Folds the old turns of a conversation in OpenClaw's, OpenAI's or Anthropic's form. */
export async function compress<Message>(
  messages: readonly Message[],
  { harness, ...options }: CompressOptions = {},
): Promise<Compressed<Message>> {
  if (!Array.isArray(messages)) throw new TypeError("compress() takes an array of messages");
  if (harness) return withHarness(compress, messages, harness, options);
  const { signal, targetRatio, recencyTailTurns, keepThinking, ...settings } = options;
  const middle = toJson({ targetRatio, recencyTailTurns, keepThinking });
  const json = await withSignal(signal, (cancellation) =>
    targetRatio === undefined && recencyTailTurns === undefined
      ? addon().compress(toJson(messages), toJson(settings), cancellation)
      : addon().compressMiddle(toJson(messages), toJson(settings), middle, cancellation),
  );
  return JSON.parse(json);
}

/** Cuts a tool's output down to what matters. Each gap is marked with its size. */
export async function reduce(
  output: string | ToolOutput,
  { ruleDirs = [], ...settings }: ReduceOptions = {},
): Promise<Reduced> {
  const call: ToolOutput = typeof output === "string" ? { text: output } : output;
  if (typeof call?.text !== "string") {
    throw new TypeError("reduce() takes a string, or an object whose `text` is a string");
  }
  const { text, ...rest } = call;
  return addon().reduce(text, toJson(rest), toJson(settings), toJson(ruleDirs));
}

/** The exact number of tokens in `text`. */
export function countTokens(text: string, encoding: "o200k" | "cl100k" = "o200k"): number {
  if (typeof text !== "string") throw new TypeError("countTokens() takes a string");
  return addon().countTokens(text, encoding);
}
