// The options of `tokenranger replay`.

import { type Native, toJson } from "../../addon.js";
import { type Arguments, UsageError } from "../command.js";
import { readSettings } from "../settings.js";

const RETENTIONS = ["none", "short", "long"];
const MODEL_SETTINGS = ["compressionStrategy", "preferredModel", "ollamaUrl", "inferenceMode"];
const NO_MODEL = { compressionStrategy: "passthrough" };
const QUESTIONS = 5;
const JUDGE_TOKENS = 100_000;

export const OPTIONS = {
  settings: {
    type: "string",
    multiple: true,
    about: "Settings to try: KEY=VALUE,..., JSON, a JSON file, or current",
  },
  model: { type: "string", about: "The model whose cache prices apply" },
  window: { type: "string", about: "The context window, in tokens" },
  "prompt-tokens": { type: "string", about: "The size of the system prompt and tools" },
  "cache-retention": { type: "string", about: "How long the prompt cache lasts" },
  "min-grounded": { type: "string", about: "Fail if a smaller share of steps is grounded" },
  "min-saving": { type: "string", about: "Fail if a smaller share of the bill is saved" },
  judge: { type: "string", about: "An OpenAI-compatible server, which is sent the conversations" },
  "judge-model": { type: "string", about: "The judge's model" },
  "judge-tokens": { type: "string", about: "The largest context to show the judge" },
  question: { type: "string", multiple: true, about: "A question of your own for the judge" },
  questions: { type: "string", about: "How many questions the judge writes" },
} as const;

export const USAGE = [
  "[FILE|FOLDER...] [--settings KEY=VALUE,...|JSON]...",
  "[--min-grounded PERCENT] [--min-saving PERCENT]",
  "[--model PROVIDER/NAME] [--cache-retention none|short|long] [--window N] [--prompt-tokens N]",
  "[--judge URL --judge-model NAME [--judge-tokens N] [--questions N | --question TEXT...]]",
].join("\n  ");

type Options = Arguments["options"];

/** Each `--settings` over the current ones. A model, which is slow, runs only if it is asked for. */
export function settingsToTry({ lists }: Arguments, current: object): Native.ReplaySettings[] {
  return (lists.settings ?? ["current"]).map((label) => {
    const tried = label === "current" ? {} : readSettings(label);
    const model = MODEL_SETTINGS.some((key) => key in tried) ? {} : NO_MODEL;
    return { label, json: toJson({ ...current, enabled: true, ...model, ...tried }) };
  });
}

export function assumptions(options: Options) {
  const cacheRetention = options["cache-retention"];
  if (cacheRetention !== undefined && !RETENTIONS.includes(cacheRetention)) {
    throw new UsageError(`--cache-retention takes none, short or long, not "${cacheRetention}"`);
  }
  return {
    model: options.model,
    window: count(options, "window", 1_000),
    promptTokens: count(options, "prompt-tokens", 0),
    cacheRetention,
  };
}

export function judge({ options, lists }: Arguments): Native.ReplayJudge | undefined {
  const { judge: url, "judge-model": model } = options;
  const given = [url, model, options["judge-tokens"], options.questions, lists.question];
  if (given.every((value) => value === undefined)) return undefined;
  if (!url || !model) throw new UsageError("a judge needs both --judge URL and --judge-model NAME");
  return {
    url,
    model,
    key: process.env.TOKENRANGER_JUDGE_KEY || undefined,
    questions: lists.question ?? [],
    questionCount: count(options, "questions", 1) ?? QUESTIONS,
    contextTokens: count(options, "judge-tokens", 1) ?? JUDGE_TOKENS,
  };
}

/** A gate that took 0.95 for less than one percent would let everything through. */
export function percentage(options: Options, name: string): number | undefined {
  const text = options[name]?.trim();
  if (text === undefined) return undefined;
  const value = /^-?\d*\.?\d+ ?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (!(value <= 100))
    throw new UsageError(`--${name} takes a percentage up to 100, not "${text}"`);
  if (value > 0 && value <= 1 && !text.endsWith("%")) {
    const meant = Number((100 * value).toPrecision(12));
    throw new UsageError(`--${name} ${text} is ambiguous. Write ${meant}% or ${value}%`);
  }
  return value;
}

/** Reads 200000, 200,000, 200k and 1m. */
function count(options: Options, name: string, least: number): number | undefined {
  const text = options[name];
  if (text === undefined) return undefined;
  const digits = text
    .replace(/[,_](?=\d{3})/g, "")
    .replace(/(?<=\d)k$/i, "000")
    .replace(/(?<=\d)m$/i, "000000");
  if (/^\d{1,9}$/.test(digits) && Number(digits) >= least) return Number(digits);
  throw new UsageError(`--${name} takes a whole number from ${least}, not "${text}"`);
}
