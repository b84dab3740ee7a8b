// `tokenranger prompt`: shows what becomes of each workspace file. It changes none.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../../native/settings.js";
import { addon, toJson } from "../addon.js";
import { WORKSPACE_FILES } from "../host/bootstrap.js";
import { compressPrompt, countTokens } from "../index.js";
import { asLines, type Command, type Environment, UsageError } from "./command.js";
import { fromFile } from "./input.js";

const LEVELS = ["off", "tidy", "lingua"];
const PROFILES = ["openclaw", "markdown"];

interface Comparison {
  file: string;
  before: string;
  after: string;
  tokensBefore: number;
  tokensAfter: number;
}

export const prompt: Command = {
  summary: "Show the workspace files before and after, with token counts",
  usage: `[FILE|FOLDER ...] [--level ${LEVELS.join("|")}] [--profile ${PROFILES.join("|")}] [--summary]`,
  options: {
    level: { type: "string", about: "How much to remove. Default: the workspaceFiles setting" },
    profile: { type: "string", about: "Whose prompt it is. Default: judged by the file" },
    summary: { type: "boolean", about: "Print only the token counts" },
  },
  maxOperands: Infinity,

  async run({ operands, options: { level, profile }, flags }, environment) {
    if (level && !LEVELS.includes(level)) throw new UsageError(`there is no level "${level}"`);
    if (profile && !PROFILES.includes(profile)) {
      throw new UsageError(`there is no profile "${profile}"`);
    }
    const { dir } = environment;
    const workspaceFiles = level ?? environment.settings.workspaceFiles;
    const settings = { ...environment.settings, workspaceFiles } as Settings;

    const files: Comparison[] = [];
    for (const file of (operands.length > 0 ? operands : [workspaceOf(environment)]).flatMap(
      filesAt,
    )) {
      const before = await read(file);
      const after = await shrink({ name: basename(file), text: before }, profile, settings, dir);
      files.push({
        file,
        before,
        after,
        tokensBefore: countTokens(before),
        tokensAfter: countTokens(after),
      });
    }
    const sum = (size: "tokensBefore" | "tokensAfter") =>
      files.reduce((total, file) => total + file[size], 0);
    const total = { tokensBefore: sum("tokensBefore"), tokensAfter: sum("tokensAfter") };
    const texts = flags.summary ? [] : files.flatMap(describe);
    const text = asLines([...texts, ...table([...files, { file: "Total", ...total }])]);
    return { data: { files, ...total }, text };
  },
};

function workspaceOf({ api, dir }: Environment): string {
  return (
    api?.runtime.agent.resolveAgentWorkspaceDir(api.config, "main") ??
    join(dirname(dir), "workspace")
  );
}

function filesAt(path: string): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new UsageError(`${path} does not exist. Name a file, or a workspace's folder`);
  if (!found.isDirectory()) return [path];
  const files = WORKSPACE_FILES.map((name) => join(path, name)).filter(existsSync);
  if (files.length > 0) return files;
  throw new UsageError(`${path} has none of ${WORKSPACE_FILES.join(", ")}. Name the files`);
}

const read = (file: string) => fromFile(file, (bytes) => addon().decodeText(bytes));

/** A workspace file goes the plugin's way, so that what is abridged here is ready for the plugin. */
async function shrink(
  file: { name: string; text: string },
  profile: string | undefined,
  settings: Settings,
  dir: string,
): Promise<string> {
  if (profile ? profile === "openclaw" : WORKSPACE_FILES.includes(file.name)) {
    return new (addon().Workspace)(dir).finished(file, toJson(settings));
  }
  const { workspaceFiles: level, linguaModel } = settings;
  const { text } = await compressPrompt(file.text, {
    level,
    linguaModel,
    profile: profile as "markdown" | undefined,
  });
  return text;
}

function describe({ file, before, after, tokensBefore, tokensAfter }: Comparison): string[] {
  if (before === after) return [`==> ${file}: unchanged, ${tokensBefore} tokens <==`, ""];
  return [
    `==> ${file}: before, ${tokensBefore} tokens <==`,
    before,
    `==> ${file}: after, ${tokensAfter} tokens <==`,
    after,
  ];
}

function table(rows: Omit<Comparison, "before" | "after">[]): string[] {
  const line = (...cells: unknown[]) => cells.map((cell) => String(cell).padStart(7)).join(" ");
  return [
    `${line("Before", "After", "Cut")}  File`,
    ...rows.map(({ file, tokensBefore, tokensAfter }) => {
      const cut = (100 * (tokensBefore - tokensAfter)) / (tokensBefore || 1);
      return `${line(tokensBefore, tokensAfter, `${cut.toFixed(1)}%`)}  ${file}`;
    }),
  ];
}
