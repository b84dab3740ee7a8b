// Gathers what the host knows of a finished turn's prompt, none of which `assemble` is told.

import type { Native } from "../addon.js";
import type { EndedTurn, HostConfig, PluginApi } from "./types.js";

const DEFAULT_PRUNING_PAUSE = "5m";

export function promptFacts(
  api: PluginApi,
  config: HostConfig | undefined,
  { sessionKey, sessionTarget, runtimeContext }: EndedTurn,
): Omit<Native.HostPrompt, "recallTool"> {
  // The host stores this after the commit, so it may be the previous turn's.
  const entry = sessionKey
    ? api.runtime.agent.session.getSessionEntry({ sessionKey, agentId: sessionTarget?.agentId })
    : undefined;
  const report = entry?.systemPromptReport;
  const files = report?.injectedWorkspaceFiles ?? [];
  const tools = report?.tools.entries ?? [];
  return {
    window: runtimeContext?.tokenBudget ?? entry?.contextTokens,
    systemChars: report?.systemPrompt.chars ?? 0,
    files: files.map(({ name, injectedChars }) => ({ name, chars: injectedChars ?? 0 })),
    toolChars: tools.reduce((sum, tool) => sum + tool.summaryChars + tool.schemaChars, 0),
    ...pruning(config, runtimeContext?.provider),
  };
}

/** With an API key on Anthropic's own endpoint, the host leaves pruning to the server. */
function pruning(config: HostConfig | undefined, provider: unknown) {
  const { mode, ttl = DEFAULT_PRUNING_PAUSE } = config?.agents?.defaults?.contextPruning ?? {};
  if (mode !== "cache-ttl") return { prunesAtServer: false };

  const endpoint = config?.models?.providers?.anthropic?.baseUrl;
  const logins = Object.values(config?.auth?.profiles ?? {}).filter(
    (profile) => profile.provider === "anthropic",
  );
  const prunesAtServer =
    provider === "anthropic" &&
    (!endpoint || URL.parse(endpoint)?.hostname === "api.anthropic.com") &&
    (logins.length === 0 || logins.some((profile) => profile.mode === "api_key"));
  // To the host a bare number is minutes.
  return { prunesAtServer, prunesAfter: /\d$/.test(ttl) ? `${ttl}m` : ttl };
}
