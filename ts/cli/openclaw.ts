// Runs a command inside OpenClaw on behalf of the `tokenranger` executable.
//
// Only OpenClaw can read and write its config safely: it has includes, secrets and migrations.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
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

/** The report of `openclaw tokenranger NAME --json`. */
export async function runInOpenClaw<T>(name: string): Promise<T> {
  try {
    return await openclaw([PLUGIN_ID, name]);
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    if (code === "ENOENT") {
      const remedy = `Install it (npm install -g openclaw), then ${INSTALL}.`;
      throw new Unreachable({ cause: "OpenClaw is not on the PATH.", remedy });
    }
    throw (await diagnose()) ?? new Error(stderr?.trim() || message, { cause: error });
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

async function openclaw<T>(args: string[]): Promise<T> {
  const options = { maxBuffer: 64 * 2 ** 20 };
  const { stdout } = await promisify(execFile)("openclaw", [...args, "--json"], options);
  return JSON.parse(stdout);
}
