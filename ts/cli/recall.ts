// `tokenranger recall`: reads the archive as the agent would.

import { existsSync } from "node:fs";
import { addon, toJson } from "../addon.js";
import { asLines, type Command, UsageError } from "./command.js";

/** Also as it stands in a marker: `ref=R7 6-85`. */
const REFERENCE = /^(?:ref=)?([TR]\d+)(?: (\d+(?:-\d*)?))?$/i;

export const recall: Command = {
  summary: "Print an original from the archive, by its reference or by search",
  usage: "(REF [--lines FROM-TO] | QUERY... | --list) [--page N] [--session ID|KEY]",
  options: {
    ref: { type: "string", about: "A reference, such as T7 or R2" },
    query: { type: "string", about: "Words to find, even if they look like a reference" },
    lines: { type: "string", about: "Only these lines of the original" },
    page: { type: "string", about: "A later page of a long answer" },
    session: { type: "string", about: "Another session than the one that was last active" },
    list: { type: "boolean", about: "List the sessions in the archive" },
  },
  maxOperands: Infinity,

  async run({ options, flags, operands }, { dir, settings }) {
    const request = flags.list ? undefined : requestFrom(options, operands.join(" "));
    if (!existsSync(dir)) throw new Error(`nothing has been archived yet: there is no ${dir}`);
    const engine = new (addon().Engine)(dir, toJson(settings));
    const conversations = (await engine.conversations()).filter(({ ended }) => !ended);

    if (!request) {
      const rows = conversations.map(({ sessionKey, lastActiveAt, messages }) =>
        [new Date(lastActiveAt).toISOString(), sessionKey, `${messages} messages`].join("  "),
      );
      return { data: conversations, text: asLines(rows) || "The archive has no session.\n" };
    }

    const wanted = options.session;
    const found = conversations.find(
      ({ sessionId, sessionKey }) => !wanted || wanted === sessionId || wanted === sessionKey,
    );
    if (!found) {
      throw new Error(
        wanted
          ? `the archive has no session "${wanted}". To see them, run: tokenranger recall --list`
          : `the archive in ${dir} has no conversation that is still going on`,
      );
    }
    const session = { id: found.sessionId, key: found.sessionKey, incognito: false };
    const text = await engine.recall(session, request, Date.now());
    return { data: { session: session.key, text }, text: asLines([text]) };
  },
};

function requestFrom(options: Record<string, string | undefined>, words: string) {
  const [, named, lines] = words.match(REFERENCE) ?? [];
  const ref = options.ref ?? named;
  const query = options.query ?? (ref ? undefined : words);
  if (!ref && !query) throw new UsageError("give a reference, such as T7 or R2, or words to find");
  if (options.page !== undefined && !/^[1-9]\d{0,8}$/.test(options.page)) {
    throw new UsageError(`--page takes a number from 1, not "${options.page}"`);
  }
  return {
    ref,
    query,
    lines: options.lines ?? lines,
    page: options.page ? Number(options.page) : undefined,
  };
}
