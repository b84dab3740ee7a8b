// `tokenranger usage`: what fills the context window.

import { addon, toJson } from "../addon.js";
import { type Command, UsageError } from "./command.js";

export const usage: Command = {
  summary: "Show what fills the context window, and what to trim",
  usage: "[--session KEY] [--top N]",
  options: {
    session: { type: "string", about: "Another session than the one that was last active" },
    top: { type: "string", about: "How many of the largest components to name" },
  },

  async run({ options: { session, top } }, { dir, settings }) {
    if (top !== undefined && !/^[1-9]\d{0,8}$/.test(top)) {
      throw new UsageError(`--top takes a number from 1, not "${top}"`);
    }
    const engine = new (addon().Engine)(dir, toJson(settings));
    const { json, text } = await engine.usage(session, top ? Number(top) : null);
    return { data: JSON.parse(json), text };
  },
};
