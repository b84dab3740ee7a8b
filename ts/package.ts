// The names by which OpenClaw, the model and the user know this package.

import { createRequire } from "node:module";

export const PLUGIN_ID = "tokenranger";
export const RECALL_TOOL = "tokenranger_recall";
export const VERSION: string = createRequire(import.meta.url)("../package.json").version;

/**
 * Creates a value once per process. The gateway loads several copies of this package, which share
 * nothing but `globalThis`. The version keeps an upgrade from using its predecessor's value.
 */
export function processWide<T>(name: string, create: () => T): T {
  const key = Symbol.for(`${PLUGIN_ID}@${VERSION}/${name}`);
  const globals = globalThis as { [key: symbol]: T | undefined };
  globals[key] ??= create();
  return globals[key];
}
