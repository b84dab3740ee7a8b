// Runs a command inside OpenClaw on behalf of the `tokenranger` executable.
//
// Only OpenClaw can read and write its config safely: it has includes, secrets and migrations.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { PLUGIN_ID } from "../package.js";
import type { Finding } from "../setup/status.js";

const INSTALL = "run ./scripts/install.sh in a checkout of TokenRanger";

/** OpenClaw is absent, or does not have the plugin. */
export class Unreachable extends Error {
  readonly finding: Finding;

  constructor(finding: Required<Finding>) {
    super(`${finding.cause} ${finding.remedy}`);
    this.finding = finding;
  }
}

/** The report of `openclaw tokenranger ARGS --json`. It may be given the terminal, to ask things. */
export async function runInOpenClaw<T>(args: string[], hasTerminal = false): Promise<T> {
  try {
    return await openclaw([PLUGIN_ID, ...args], hasTerminal);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      const remedy = `Install it (npm install -g openclaw), then ${INSTALL}.`;
      throw new Unreachable({ cause: "OpenClaw is not on the PATH.", remedy });
    }
    throw (await diagnose()) ?? error;
  }
}

async function diagnose(): Promise<Unreachable | undefined> {
  type Listing = { plugins: { id: string; enabled: boolean }[] };
  const listing = await openclaw<Listing>(["plugins", "list"]).catch(() => undefined);
  const plugin = listing?.plugins.find(({ id }) => id === PLUGIN_ID);
  if (!listing || plugin?.enabled) return undefined;
  return new Unreachable(
    plugin
      ? { cause: "OpenClaw has it disabled.", remedy: `Run: openclaw plugins enable ${PLUGIN_ID}` }
      : { cause: "It is not installed in OpenClaw.", remedy: `To install it, ${INSTALL}.` },
  );
}

async function openclaw<T>(args: string[], hasTerminal = false): Promise<T> {
  const child = spawn("openclaw", [...args, "--json"], {
    stdio: hasTerminal ? ["inherit", "pipe", "inherit"] : ["ignore", "pipe", "pipe"],
  });
  const outputs = [child.stdout, child.stderr].map((stream) => (stream ? text(stream) : ""));
  const [[status], stdout = "", stderr] = await Promise.all([once(child, "close"), ...outputs]);
  if (status !== 0) throw new Error(stderr?.trim() || `openclaw ${args.join(" ")} failed`);
  return JSON.parse(stdout);
}
