// Runs `tokenranger replay` in an empty home.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, temporaryDir } from "./package.js";

/** Gives `{ status, stdout, stderr }` and, under `--json`, the `report`. */
export function replay(args, env = {}) {
  const command = [join(ROOT, "dist", "cli", "bin.js"), "replay", ...args];
  const options = { env: { HOME: temporaryDir(), ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, command, options, (error, stdout, stderr) => {
      const report = args.includes("--json") && stdout ? JSON.parse(stdout) : undefined;
      resolve({ status: error?.code ?? 0, stdout, stderr, report });
    });
  });
}

/** The path of a new JSON Lines file. */
export function saveLines(records, dir = temporaryDir(), name = "transcript.jsonl") {
  writeFileSync(join(dir, name), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  return join(dir, name);
}
