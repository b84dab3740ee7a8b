// What a command is, and what it is given.

import type { ParseArgsOptionDescriptor } from "node:util";
import type { PluginApi } from "../host/types.js";

/** Where a command runs: under `openclaw tokenranger`, or on its own. */
export interface Environment {
  /** The folder of the archive and of the user's rules. */
  dir: string;
  /** The plugin's settings under OpenClaw. On its own, a command has the defaults. */
  settings: Record<string, unknown>;
  /** Present under OpenClaw. */
  api?: PluginApi;
}

export interface Arguments {
  options: Record<string, string | undefined>;
  flags: Record<string, boolean | undefined>;
  /** The options that may be given more than once. */
  lists: Record<string, string[] | undefined>;
  operands: string[];
}

/** What a command found: `data` is printed under `--json`, and `text` otherwise. */
export interface Report {
  data: unknown;
  text: string | Uint8Array;
  /** Whether to exit with status 1 after printing it. */
  failed?: boolean;
}

export interface Option extends ParseArgsOptionDescriptor {
  /** Its line in `--help`. */
  about: string;
}

export interface Command {
  summary: string;
  /** What may follow the command's name. */
  usage?: string;
  options?: Record<string, Option>;
  maxOperands?: number;
  run(args: Arguments, environment: Environment): Promise<Report>;
}

/** A mistake in the arguments. The command's usage is printed after it. */
export class UsageError extends Error {}

export function asLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
