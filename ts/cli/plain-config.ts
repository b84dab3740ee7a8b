// Reads OpenClaw's config without starting OpenClaw, which takes seconds, where that is safe.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { addon } from "../addon.js";
import type { HostConfig } from "../host/types.js";
import { PLUGIN_ID } from "../package.js";
import { CHANGES, readKey } from "../setup/changes.js";
import { TOOL_SEARCH } from "../setup/schemas.js";
import type { Installation } from "../setup/status.js";

/** All that `status` reads of the config. */
const KEYS = [
  ...["enabled", "allow", "deny", `entries.${PLUGIN_ID}`].map((key) => `plugins.${key}`),
  ...CHANGES.map(({ key }) => key),
  TOOL_SEARCH,
];

/** The installation in `dir`, if the config plainly enables the plugin. */
export function readPlainInstallation(dir: string): Installation | undefined {
  const config = read(process.env.OPENCLAW_CONFIG_PATH || join(dirname(dir), "openclaw.json"));
  if (!config || needsOpenClaw(config)) return undefined;
  const { enabled, allow, deny, entries } = config.plugins ?? {};
  const entry = entries?.[PLUGIN_ID];
  const isBarred =
    enabled === false || deny?.includes(PLUGIN_ID) || (allow?.length && !allow.includes(PLUGIN_ID));
  return entry?.enabled && !isBarred ? { config, settings: entry.config ?? {}, dir } : undefined;
}

function read(file: string): HostConfig | undefined {
  try {
    return JSON.parse(addon().json5ToJson(readFileSync(file, "utf8")));
  } catch {
    // It is absent or broken, or the addon is. OpenClaw says what is wrong.
    return undefined;
  }
}

/** Only OpenClaw resolves other files and variables, and exports the config's environment. */
function needsOpenClaw(config: HostConfig): boolean {
  const holds = (key: string, pattern: RegExp) =>
    pattern.test(JSON.stringify(readKey(config, key)) ?? "");
  const isIncluded = (names: string[]) =>
    names.some((_, depth) => readKey(config, [...names.slice(0, depth), "$include"].join(".")));
  return (
    holds("env", /"OLLAMA_HOST"/) ||
    KEYS.some((key) => isIncluded(key.split(".")) || holds(key, /"\$include"|\$\{/))
  );
}
