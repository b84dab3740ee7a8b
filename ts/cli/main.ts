// The command line, the same as `tokenranger` and as `openclaw tokenranger`.
//
// Exit status: 0 on success, 1 on failure, 2 on a mistake in the arguments.

import { parseArgs } from "node:util";
import { messageOf } from "../addon.js";
import { VERSION } from "../package.js";
import { type Arguments, asLines, type Command, type Environment, UsageError } from "./command.js";

/** Loading every command would take longer than most of them do. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["setup", async () => (await import("./installation.js")).setup],
  ["status", async () => (await import("./installation.js")).status],
  ["uninstall", async () => (await import("./installation.js")).uninstall],
  ["compress", async () => (await import("./compress.js")).compress],
  ["reduce", async () => (await import("./reduce.js")).reduce],
  ["recall", async () => (await import("./recall.js")).recall],
  ["replay", async () => (await import("./replay/index.js")).replay],
  ["stats", async () => (await import("./stats.js")).stats],
  ["usage", async () => (await import("./usage.js")).usage],
  ["prompt", async () => (await import("./prompt.js")).prompt],
  ["serve", async () => (await import("./serve.js")).serve],
  ["check-rules", async () => (await import("./reduce.js")).checkRules],
]);

/** Runs one command, and returns its exit status. */
export async function main([name, ...rest]: string[], environment: Environment): Promise<number> {
  if (name === "help" && rest[0]) return main([rest[0], "--help"], environment);
  if (name === undefined || ["help", "--help", "-h"].includes(name)) return print(await overview());
  if (name === "--version") return print(`${VERSION}\n`);

  const command = await COMMANDS.get(name)?.();
  if (!command) {
    process.stderr.write(`tokenranger: there is no command "${name}".\n\n${await overview()}`);
    return 2;
  }

  const synopsis = ["Usage: tokenranger", name, command.usage, "[--json]"]
    .filter(Boolean)
    .join(" ");
  try {
    const args = parse(command, rest);
    if (args.flags.help) return await print(help(synopsis, command));
    const { data, text, failed } = await command.run(args, environment);
    await print(args.flags.json ? `${JSON.stringify(data, null, 2)}\n` : text);
    return failed ? 1 : 0;
  } catch (error) {
    process.stderr.write(`tokenranger ${name}: ${messageOf(error)}\n`);
    if (!(error instanceof UsageError)) return 1;
    process.stderr.write(`${synopsis}\n`);
    return 2;
  }
}

function parse({ options, maxOperands = 0 }: Command, args: string[]): Arguments {
  try {
    const { values, positionals } = parseArgs({
      args,
      options: { ...options, json: { type: "boolean" }, help: { type: "boolean", short: "h" } },
      allowPositionals: true,
    });
    if (positionals.length > maxOperands) {
      throw new Error(`unexpected argument "${positionals[maxOperands]}"`);
    }
    const parsed: Arguments = { options: {}, flags: {}, lists: {}, operands: positionals };
    for (const [name, value] of Object.entries(values)) {
      if (typeof value === "string") parsed.options[name] = value;
      else if (Array.isArray(value)) parsed.lists[name] = value.map(String);
      else parsed.flags[name] = true;
    }
    return parsed;
  } catch (cause) {
    throw new UsageError(messageOf(cause).replace(/\. To specify a positional.*/s, ""), { cause });
  }
}

function help(synopsis: string, { summary, options = {} }: Command): string {
  const rows = Object.entries(options).map(([name, { about }]) => `  --${name.padEnd(17)}${about}`);
  return asLines([synopsis, "", summary, ...(rows.length > 0 ? ["", ...rows] : [])]);
}

async function overview(): Promise<string> {
  const rows = await Promise.all(
    [...COMMANDS].map(async ([name, load]) => `  ${name.padEnd(13)}${(await load()).summary}`),
  );
  return asLines(["Usage: tokenranger COMMAND [--json] [--help]", "", ...rows]);
}

/** Waits for the write, since OpenClaw exits as soon as a command returns. */
function print(output: string | Uint8Array): Promise<number> {
  return new Promise((resolve) => process.stdout.write(output, () => resolve(0)));
}
