// Finds how long the user asked the provider to cache prompts, which the host does not tell an engine.

import type { HostConfig } from "./types.js";

/** The `cacheRetention` for one agent and model: the most specific that the config sets. */
export function cacheRetention(
  config: HostConfig | undefined,
  sessionKey: string,
  modelRef: string,
): string | undefined {
  const agentId = sessionKey.split(":")[1] ?? "main";
  const defaults = config?.agents?.defaults;
  const agent = config?.agents?.entries?.[agentId];
  return [agent, agent?.models?.[modelRef], defaults?.models?.[modelRef], defaults]
    .map((scope) => scope?.params?.cacheRetention)
    .find((retention) => typeof retention === "string");
}
