// `tokenranger stats`: what the model calls cost, beside what they would have.

import { addon, messageOf, toJson } from "../addon.js";
import { type Command, UsageError } from "./command.js";

export const stats: Command = {
  summary: "Show what was paid, and what would have been without TokenRanger",
  usage: "[--since 7d|DATE] [--session KEY]",
  options: {
    since: { type: "string", about: "Only calls in the last 12h or 7d, say, or since a date" },
    session: { type: "string", about: "Only this session" },
  },

  async run({ options: { since, session } }, { dir, settings }) {
    const engine = new (addon().Engine)(dir, toJson(settings));
    const { json, text } = await engine.stats(session, since === undefined ? null : start(since));
    return { data: JSON.parse(json), text };
  },
};

function start(period: string): number {
  try {
    return addon().startOfPeriod(period, Date.now());
  } catch (cause) {
    throw new UsageError(`--since: ${messageOf(cause)}`, { cause });
  }
}
