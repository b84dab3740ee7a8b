// The parts of OpenClaw's types that the plugin uses.

import type { HarnessContextEngine } from "openclaw/plugin-sdk/agent-harness-runtime";

export type {
  AgentMessage,
  AgentToolResultMiddleware as Middleware,
  AgentToolResultMiddlewareEvent as ToolResultEvent,
} from "openclaw/plugin-sdk/agent-harness-runtime";
export type {
  OpenClawConfig as HostConfig,
  OpenClawPluginApi as PluginApi,
  PluginCommandContext as CommandContext,
} from "openclaw/plugin-sdk/plugin-entry";

export type ContextEngine = HarnessContextEngine;
export type AssembleParams = Parameters<ContextEngine["assemble"]>[0];
export type EndedTurn = Pick<
  Parameters<NonNullable<ContextEngine["commitTurn"]>>[0],
  "sessionId" | "sessionKey" | "sessionTarget" | "runtimeContext" | "messages"
>;

/** How the host names a session. Either may be absent outside an agent's turn. */
export interface SessionIds {
  sessionId?: string;
  sessionKey?: string;
}
