// Workspace files, as `{ name: text }`.

import { globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./package.js";

const TEMPLATES = join(ROOT, "node_modules", "openclaw", "docs", "reference", "templates");
const LIVED_IN = join(ROOT, "benches", "prompt", "lived-in");

const template = (name) =>
  readFileSync(join(TEMPLATES, name), "utf8").replace(/^---.*?\n---\s*/s, "");

/** What OpenClaw writes into a new workspace. */
export function freshWorkspace() {
  const names = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md"];
  return Object.fromEntries(names.map((name) => [name, template(name)]));
}

/** A model-written workspace after some months of use. */
export function livedInWorkspace() {
  const files = readdirSync(LIVED_IN).map((name) => {
    const own = readFileSync(join(LIVED_IN, name), "utf8");
    return [name, ["AGENTS.md", "SOUL.md"].includes(name) ? `${template(name)}\n${own}` : own];
  });
  return Object.fromEntries(files);
}

/** The paths of Markdown by many hands: the packages' READMEs, and OpenClaw's skills and prompts. */
export function realMarkdown() {
  const patterns = ["*/README.md", "openclaw/{skills,docs/reference,docs/concepts}/**/*.md"];
  const cwd = join(ROOT, "node_modules");
  return globSync(patterns, { cwd }).map((file) => join(cwd, file));
}
