// `tokenranger reduce` and `tokenranger check-rules`: try the reducer, and rules for it, by hand.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { addon, messageOf } from "../addon.js";
import { type Reduced, type ReduceOptions, reduce as reduceOutput } from "../index.js";
import { asLines, type Command, UsageError } from "./command.js";
import { fromFile } from "./input.js";
import { readSettings, SETTINGS } from "./settings.js";

const LEVELS = ["off", "minimal", "balanced", "aggressive"];

/** The user's rules, then the project's, which override them. */
function ruleDirs(dir: string): string[] {
  return [join(dir, "rules"), resolve(".tokenranger", "rules")];
}

export const reduce: Command = {
  summary: "Reduce a tool's output, from a file or standard input",
  usage: `[FILE] [--command COMMAND] [--failed] [--level ${LEVELS.join("|")}] [--explain] [--settings S]`,
  options: {
    command: { type: "string", about: "The command that printed it, which picks the rule" },
    failed: { type: "boolean", about: "The command exited with an error" },
    level: { type: "string", about: "How hard to reduce. Default: the toolOutput setting" },
    explain: { type: "boolean", about: "Write what was done, or why not, to standard error" },
    settings: SETTINGS,
  },
  maxOperands: 1,

  async run(
    { operands: [file], options: { command, level, settings: given }, flags },
    environment,
  ) {
    const settings = { ...environment.settings, ...readSettings(given) };
    if (level !== undefined && !LEVELS.includes(level)) {
      throw new UsageError(`there is no level "${level}"`);
    }
    if (!file && process.stdin.isTTY) throw new UsageError("name a file, or pipe output into it");
    const input = await fromFile(file ?? "-", (bytes) => bytes);
    const text = addon().decodeOutput(input);
    const options = { ...settings, enabled: true, toolOutput: level ?? settings.toolOutput };
    const reduced = await reduceOutput(
      { text, arguments: { command }, failed: flags.failed },
      { ...(options as ReduceOptions), ruleDirs: ruleDirs(environment.dir) },
    );
    if (flags.explain) process.stderr.write(explain(reduced));

    // What is left alone is passed on byte for byte, even if it is not UTF-8.
    if (reduced.text === text) return { data: reduced, text: input };
    return {
      data: reduced,
      text: reduced.text.endsWith("\n") ? reduced.text : `${reduced.text}\n`,
    };
  },
};

function explain(reduced: Reduced): string {
  const { level, strategy, rule, skipped, percentSaved } = reduced;
  return asLines([
    `level:    ${level}`,
    skipped ? `skipped:  ${skipped}` : `strategy: ${strategy}`,
    ...(skipped ? [] : [`rule:     ${rule ?? "none"}`]),
    `lines:    ${reduced.linesBefore} -> ${reduced.linesAfter}`,
    `bytes:    ${reduced.bytesBefore} -> ${reduced.bytesAfter} (${percentSaved.toFixed(1)}% saved)`,
  ]);
}

export const checkRules: Command = {
  summary: "Check rule files: those named, or else the user's and this project's",
  usage: "[FILE|FOLDER ...]",
  maxOperands: Infinity,

  async run({ operands }, { dir }) {
    const paths = operands.length > 0 ? operands : ruleDirs(dir).filter(existsSync);
    const checked: { file: string; rules: number }[] = [];
    const errors: string[] = [];
    for (const file of paths.flatMap(ruleFiles)) {
      try {
        checked.push({ file, rules: addon().checkRules(file) });
      } catch (error) {
        errors.push(messageOf(error));
      }
    }
    if (errors.length > 0) throw new Error(errors.join("\n"));

    const lines = checked.map(
      ({ file, rules }) => `${file}: ${rules} rule${rules === 1 ? "" : "s"}`,
    );
    const searched = operands.length > 0 ? operands : ruleDirs(dir);
    if (lines.length === 0) lines.push(`There is no .toml file in: ${searched.join(", ")}`);
    return { data: checked, text: asLines(lines) };
  },
};

function ruleFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => name.endsWith(".toml"));
  return names.sort().map((name) => join(path, name));
}
