// Adapts the plugin to OpenClaw 2026.7, the last with the `before_agent_start` hook.

import type { ContextEngine, Middleware, PluginApi, SessionIds } from "../host/types.js";
import { processWide } from "../package.js";
import { startBackgroundWork } from "./background.js";
import { keyOf, type Runtime } from "./runtime.js";

/** The session of each tool call that is running, or null for an id that two have used at once. */
const callers = processWide("callers", () => new Map<string, SessionIds | null>());

type BeforeAgentStart = (
  name: "before_agent_start",
  handler: (event: unknown, context: SessionIds & { modelProviderId?: string }) => void,
) => void;

/** Only the version tells: a later host accepts the hook's name, and then fails its own checks. */
export function isEarlyHost(api: PluginApi): boolean {
  return /^2026\.7\./.test(api.runtime.version);
}

/** The hook can only add to a prompt, so it returns nothing. */
export function registerBeforeAgentStart(runtime: Runtime): void {
  const { api } = runtime;
  (api as unknown as { on: BeforeAgentStart }).on("before_agent_start", (_event, context) => {
    startBackgroundWork(runtime, keyOf(context), context.modelProviderId, api.config);
  });
}

/** Such a host ends a turn with `afterTurn`, which is given the whole history. */
export function withAfterTurn(engine: ContextEngine): ContextEngine {
  type Commit = Parameters<NonNullable<ContextEngine["commitTurn"]>>[0];
  return {
    ...engine,
    async afterTurn({ sessionId, sessionKey, messages, prePromptMessageCount }) {
      const turn = { sessionId, sessionKey, messages: messages.slice(prePromptMessageCount) };
      await engine.commitTurn?.(turn as Commit);
    },
  };
}

/** Such a host does not tell middleware whose result it has. One of unknown origin is left whole. */
export function withSessions({ api }: Runtime, middleware: Middleware): Middleware {
  api.on("before_tool_call", (_event, { toolCallId, sessionId, sessionKey }) => {
    if (!toolCallId) return;
    const other = callers.get(toolCallId);
    const isShared = other !== undefined && other?.sessionKey !== sessionKey;
    callers.set(toolCallId, isShared ? null : { sessionId, sessionKey });
  });
  return (event, context) => {
    const ids = callers.get(event.toolCallId);
    if (!ids) return undefined;
    callers.delete(event.toolCallId);
    return middleware(event, { ...context, ...ids });
  };
}
