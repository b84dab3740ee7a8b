// Applies the harness compressor to the system messages of a conversation.

import { addon, messageOf, toJson, withSignal } from "../addon.js";
import type { Compressed, CompressOptions } from "../index.js";
import type { HarnessOptions } from "./harness.js";

interface Shrunk<Message> {
  messages: Message[];
  report: { tokensBefore: number; tokensAfter: number };
}

export async function compressSystem<Message>(
  messages: readonly Message[],
  harness: HarnessOptions,
  { signal, enabled, linguaModel }: CompressOptions,
): Promise<Shrunk<Message>> {
  const settings = { enabled, linguaModel };
  const json = await withSignal(signal, (cancellation) =>
    addon().compressSystem(toJson(messages), toJson(harness), toJson(settings), cancellation),
  );
  return JSON.parse(json);
}

/** Shrinks the system messages, then has `compress` do the rest. A model's failure is not fatal. */
export async function withHarness<Message>(
  compress: (messages: Message[], options: CompressOptions) => Promise<Compressed<Message>>,
  messages: readonly Message[],
  harness: HarnessOptions,
  options: CompressOptions,
): Promise<Compressed<Message>> {
  let failure: { fallbackReason: string } | undefined;
  const shrunk = await compressSystem(messages, harness, options).catch((error) => {
    if (harness.level !== "lingua") throw error;
    failure = { fallbackReason: messageOf(error) };
    return compressSystem(messages, { ...harness, level: "tidy" }, options);
  });
  const compressed = await compress(shrunk.messages, options);
  const cut = shrunk.report.tokensBefore - shrunk.report.tokensAfter;
  return { ...failure, ...compressed, tokensBefore: compressed.tokensBefore + cut };
}
