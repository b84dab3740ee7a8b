// Compression of plain text, by LLMLingua-2.

import { addon, type Native, withSignal } from "../addon.js";

/** How to compress a text. */
export interface CompressTextOptions extends Native.TextOptions {
  /** Stops the work, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** What is left of a text. */
export type CompressedText = Native.CompressedText;

const OPTION_TYPES = new Map([
  ["rate", "number"],
  ["protect", "boolean"],
  ["model", "string"],
  ["device", "string"],
]);

/** Drops the least informative words of a text. The model must have been downloaded. */
export async function compressText(
  text: string,
  options: CompressTextOptions = {},
): Promise<CompressedText> {
  if (typeof text !== "string" || typeof options !== "object" || options === null) {
    throw new TypeError("compressText() takes a string, and options such as { rate: 0.5 }");
  }
  const { signal, ...rest } = options;
  for (const [name, value] of Object.entries(rest)) {
    const type = OPTION_TYPES.get(name);
    if (!type) throw new TypeError(`compressText() has no option "${name}"`);
    if (value !== undefined && typeof value !== type) {
      throw new TypeError(`the option "${name}" of compressText() must be a ${type}`);
    }
  }
  signal?.throwIfAborted();
  try {
    return await withSignal(signal, (stop) => addon().compressText(text, rest, stop));
  } finally {
    signal?.throwIfAborted();
  }
}

/** Downloads what is missing of the model of `compressText`, and gives its folder. */
export async function downloadTextModel(
  options: { model?: string; progress?: boolean } = {},
): Promise<string> {
  return addon().downloadTextModel(options.model, options.progress ?? false);
}
