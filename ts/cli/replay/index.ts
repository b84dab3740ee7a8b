// `tokenranger replay`: what would have been saved on conversations that have already happened.

import { availableParallelism } from "node:os";
import { addon, messageOf } from "../../addon.js";
import { RECALL_TOOL_TEXT } from "../../plugin/recall-tool.js";
import type { Command } from "../command.js";
import { assumptions, judge, OPTIONS, percentage, settingsToTry, USAGE } from "./options.js";
import { withProgress } from "./progress.js";
import { findSources } from "./sources.js";
import { describeReplay, type ReplayReport } from "./text.js";

/** Each is held in memory whole. */
const MOST_SOURCES_AT_ONCE = 8;
const NO_CONVERSATION =
  "no model's answer was found. Give an OpenClaw, OpenAI, Anthropic or Claude Code transcript";

export const replay: Command = {
  summary: "Show what would have been saved on your own conversations",
  usage: USAGE,
  options: OPTIONS,
  maxOperands: Infinity,

  async run(args, environment) {
    const assumed = assumptions(args.options);
    const minGrounded = percentage(args.options, "min-grounded");
    const minSaving = percentage(args.options, "min-saving");
    const replayer = new (addon().Replay)({
      dir: environment.dir,
      settings: settingsToTry(args, environment.settings),
      recallTool: RECALL_TOOL_TEXT,
      judge: judge(args),
    });
    const { sources, notes } = findSources(args.operands, environment);

    const unread: string[] = [];
    let done = 0;
    let empty = 0;
    const queue = sources.entries();
    async function work() {
      for (const [position, { name, read, isNamed, cacheRetention }] of queue) {
        const source = { position, name, ...assumed };
        source.cacheRetention ??= cacheRetention;
        try {
          const bytes = await read();
          if (bytes.length === 0 || (await replayer.add(source, bytes)) === 0) {
            if (isNamed) throw new Error(NO_CONVERSATION);
            empty += 1;
          }
        } catch (error) {
          unread.push(`${name}: ${messageOf(error)}`);
        }
        done += 1;
      }
    }
    const workers = Math.min(availableParallelism(), MOST_SOURCES_AT_ONCE);
    await withProgress(
      () => `Replayed ${done} of ${sources.length} transcripts, ${replayer.calls()} model calls`,
      () => Promise.all(Array.from({ length: workers }, work)),
    );

    const found: Omit<ReplayReport, "notes"> = JSON.parse(replayer.report(minGrounded, minSaving));
    if (found.conversations.length === 0) throw new Error(unread.join("\n") || NO_CONVERSATION);
    if (empty > 0) notes.push(`transcripts with no model's answer, and left out: ${empty}`);
    const data = { ...found, failures: [...unread.sort(), ...found.failures], notes };
    return { data, text: describeReplay(data), failed: data.failures.length > 0 };
  },
};
