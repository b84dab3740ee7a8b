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

/** The rules in what the lived-in workspace adds to the templates. They are model-labelled. */
export const LIVED_IN_RULES = [
  "run `pnpm test` in `~/code/shop`.",
  "`./deploy.sh stage`, then open the cart page and place a test order.",
  "`./deploy.sh prod`, but **never on a Friday** or during a shop update.",
  "Ask before anything that touches customer orders or payment settings, and say in one line what would change and how it can be undone.",
  "Refunds up to 40 EUR for breakage are fine without asking. Get a photo first.",
  "Wholesale enquiries go to the owner. Don't quote prices.",
  "Print labels with `lp -d zebra`, one order at a time.",
  "Send it at 07:30 on weekdays, in this format:\n\n**Orders:** new, to pack, overdue\n**Kiln:**",
  "<!-- observed: 2026-03-02 | status: superseded -->\n\n- Prefer voice notes for the morning brief.",
  "Prefer text for the morning brief, five lines at most.",
  "Never message between 21:00 and 07:00 unless the kiln alarm fires.",
  "Always write to customers in the language that they wrote in.",
  "Never switch either kiln remotely.",
  "Always copy the front desk on reminders.",
  "Check the cash book before any reminder.",
  "Restart it with `sudo systemctl restart cups` on `kiln`.",
  "Keep them short.",
];
