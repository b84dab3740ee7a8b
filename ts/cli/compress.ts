// `tokenranger compress`: shows what a saved conversation folds to, or shortens a text.

import { addon, toJson } from "../addon.js";
import { type Compressed, compressText, downloadTextModel } from "../index.js";
import { asLines, type Command, type Environment, type Report, UsageError } from "./command.js";
import { fromFile } from "./input.js";
import { readSettings, SETTINGS } from "./settings.js";

/** What the three forms of message have that is worth printing. */
interface Message {
  role?: string;
  content?: string | null | { type?: string; text?: string }[];
  tool_calls?: unknown[];
}

export const compress: Command = {
  summary: "Fold a saved conversation, or with --text drop the least informative words of a text",
  usage:
    "FILE [--settings S] | --text [FILE] [--rate R] [--model MODEL] | --download [--model MODEL]",
  options: {
    text: {
      type: "boolean",
      about: "Abridge a text with LLMLingua-2, instead of folding messages",
    },
    rate: { type: "string", about: "The share of the text to keep. Default: 0.5" },
    model: { type: "string", about: "LLMLingua-2's name on the hub, or its folder" },
    download: { type: "boolean", about: "Fetch that model first" },
    settings: SETTINGS,
  },
  maxOperands: 1,

  async run({ operands: [file], options, flags }, environment) {
    const settings = { ...environment.settings, ...readSettings(options.settings) };
    const model = options.model ?? (settings.linguaModel as string | undefined);
    if (flags.text) {
      const rate = options.rate === undefined ? undefined : parseRate(options.rate);
      if (!file && process.stdin.isTTY) throw new UsageError("name a file, or pipe a text into it");
      const text = await fromFile(file ?? "-", (bytes) => addon().decodeText(bytes));
      if (flags.download) await downloadTextModel({ model, progress: true });
      const data = await compressText(text, { rate, model });
      return { data, text: data.text };
    }
    if (options.rate !== undefined) throw new UsageError("--rate needs --text");
    if (flags.download) {
      if (file) throw new UsageError("--download takes a file only with --text");
      const folder = await downloadTextModel({ model, progress: true });
      return { data: { folder }, text: `The model is in ${folder}\n` };
    }
    if (options.model !== undefined) throw new UsageError("--model needs --text or --download");
    if (!file) throw new UsageError("name a JSON or JSON Lines file, or - for standard input");
    return fold(file, settings);
  },
};

async function fold(file: string, settings: Environment["settings"]): Promise<Report> {
  const native = addon();
  const settingsJson = native.resolveSettings(toJson({ ...settings, enabled: true }));
  const json = await fromFile(file, (bytes) => native.compressTranscript(bytes, settingsJson));
  const data: Compressed<Message> & { note?: string } = JSON.parse(json);
  const notes = [data.note, data.fallbackReason].filter(Boolean);
  process.stderr.write(asLines(notes.map((note) => `Note: ${note}`)));
  return { data, text: describe(data) };
}

function parseRate(typed: string): number {
  const rate = typed.endsWith("%") ? Number(typed.slice(0, -1)) / 100 : Number(typed);
  if (rate > 0 && rate <= 1) return rate;
  throw new UsageError(`--rate is the share to keep, such as 0.5 or 50%, not "${typed}"`);
}

function describe(result: Compressed<Message>): string {
  const { messages, tokensBefore, tokensAfter } = result;
  const percent = tokensBefore > 0 ? Math.floor(100 - (100 * tokensAfter) / tokensBefore) : 0;
  return asLines([
    ...messages.flatMap((message) => [`--- ${message.role} ---`, ...bodyOf(message), ""]),
    `Before: ${tokensBefore.toLocaleString("en-US")} tokens`,
    `After:  ${tokensAfter.toLocaleString("en-US")} tokens, ${percent}% fewer`,
  ]);
}

function bodyOf({ content, tool_calls }: Message): string[] {
  const blocks = Array.isArray(content) ? content : [{ text: content ?? "" }];
  const texts = blocks.map((block) =>
    block?.type?.startsWith("image") ? "[image]" : (block?.text ?? toJson(block)),
  );
  return [...texts, ...(tool_calls ?? []).map(toJson)].filter(Boolean);
}
