// Reads OpenClaw's config without starting OpenClaw, which takes seconds, where that is safe.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostConfig } from "../host/types.js";
import { PLUGIN_ID } from "../package.js";
import type { Installation } from "../setup/status.js";

/** What only OpenClaw can resolve: other files, variables, and an address that it would export. */
const INDIRECT = /"\$include"|"[^"\n]*\$\{|"OLLAMA_HOST"/;

/** The installation in `dir`, if the config is plain JSON that plainly enables the plugin. */
export function readPlainInstallation(dir: string): Installation | undefined {
  const config = readPlain(process.env.OPENCLAW_CONFIG_PATH || join(dirname(dir), "openclaw.json"));
  const { enabled, allow, deny, entries } = config?.plugins ?? {};
  const entry = entries?.[PLUGIN_ID];
  const isBarred =
    enabled === false || deny?.includes(PLUGIN_ID) || (allow?.length && !allow.includes(PLUGIN_ID));
  if (!config || !entry?.enabled || isBarred) return undefined;
  return { config, settings: entry.config ?? {}, dir };
}

function readPlain(file: string): HostConfig | undefined {
  try {
    const text = readFileSync(file, "utf8");
    return INDIRECT.test(text) ? undefined : JSON.parse(text);
  } catch {
    // It is absent, JSON5 or broken. OpenClaw reads it, or says what is wrong.
    return undefined;
  }
}
