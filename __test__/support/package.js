// The built package, as a user would receive it.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..", "..");
/** Where programs and models that tests fetch are kept between runs. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tokenranger");

const scratch = mkdtempSync(join(tmpdir(), "tokenranger-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** An empty folder that is removed when the process ends. */
export function temporaryDir() {
  return mkdtempSync(join(scratch, "dir-"));
}

/** The path of a fresh `npm pack` tarball. */
export function pack() {
  const dir = temporaryDir();
  execFileSync("npm", ["pack", "--silent", "--pack-destination", dir], { cwd: ROOT });
  return join(dir, readdirSync(dir)[0]);
}

/** The path of every file under `dir`. */
export function filesIn(dir) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/** The files under `dir` whose bytes include `text`. */
export function filesHolding(dir, text) {
  return filesIn(dir).filter((file) => readFileSync(file).includes(text));
}
