// What the tool schemas cost, and what the user can do about it.

import type { Native } from "../addon.js";
import type { HostConfig } from "../host/types.js";
import { PLUGIN_ID } from "../package.js";
import { readKey } from "./changes.js";
import type { Finding } from "./status.js";

export const TOOL_SEARCH = "tools.toolSearch";
const HOOK_ACCESS = `plugins.entries.${PLUGIN_ID}.hooks.allowConversationAccess`;

/** The tokens of the schemas in the latest turn, if there has been one. */
export async function schemaTokens(engine: Native.Engine): Promise<number | undefined> {
  // A ledger that cannot be read stops no turn, and `stats` says what is wrong with it.
  const report = await engine.usage().catch(() => undefined);
  const usage: { components: { name: string; tokens: number }[] } | null = JSON.parse(
    report?.json ?? "null",
  );
  return usage?.components.find(({ name }) => name === "toolSchemas")?.tokens;
}

/** Offers Tool Search where it is off, or says why the plugin's own selection does nothing. */
export function schemaAdvice(config: HostConfig, settings: Record<string, unknown>): Finding[] {
  const isOff = [TOOL_SEARCH, `${TOOL_SEARCH}.enabled`].some(
    (key) => readKey(config, key) === false,
  );
  if (!settings.toolSelection) {
    const cause = "Tool Search is off, so every tool's schema is sent with every call.";
    return isOff
      ? [{ cause, remedy: `To defer them, run: openclaw config unset ${TOOL_SEARCH}` }]
      : [];
  }
  if (!isOff) {
    const cause = "toolSelection does nothing while Tool Search defers the schemas.";
    return [{ cause, remedy: `Remove it, or run: openclaw config set ${TOOL_SEARCH} false` }];
  }
  if (readKey(config, HOOK_ACCESS) === true) return [];
  const cause = "toolSelection does nothing, as OpenClaw does not let it read the conversation.";
  return [{ cause, remedy: `Run: openclaw config set ${HOOK_ACCESS} true` }];
}
