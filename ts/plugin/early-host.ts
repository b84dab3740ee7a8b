// Adapts the plugin to OpenClaw 2026.7, the last with the `before_agent_start` hook.

import type {
  AgentMessage,
  ContextEngine,
  Middleware,
  PluginApi,
  SessionIds,
} from "../host/types.js";
import { processWide } from "../package.js";
import { startBackgroundWork } from "./background.js";
import { keyOf, type Runtime } from "./runtime.js";

/** By session key: the session, and the ids of its calls that may be running. */
const callers = processWide(
  "callers",
  () => new Map<string, { ids: SessionIds; calls: Set<string> }>(),
);

/** The user's messages that each session has stored since its last turn ended. */
const stored = processWide("stored", () => new Map<string, UserMessage[]>());

type UserMessage = Extract<AgentMessage, { role: "user" }>;
type Commit = Parameters<NonNullable<ContextEngine["commitTurn"]>>[0];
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

/**
 * Such a host ends a turn with `afterTurn`, which is given the whole history. There the user's new
 * messages are not as they were stored, and would be archived again when the next turn reads them.
 */
export function afterTurnAdapter({ api }: Runtime): (engine: ContextEngine) => ContextEngine {
  api.on("before_message_write", ({ message }, ids) => {
    if (message.role !== "user") return;
    const others = stored.get(keyOf(ids))?.filter((it) => it.timestamp !== message.timestamp);
    stored.set(keyOf(ids), [...(others ?? []), message]);
  });
  return (engine) => ({
    ...engine,
    async afterTurn({ sessionId, sessionKey, messages: history, prePromptMessageCount }) {
      const key = keyOf({ sessionId, sessionKey });
      const asStored = stored.get(key) ?? [];
      stored.delete(key);
      callers.delete(key);
      const messages = history
        .slice(prePromptMessageCount)
        .reverse()
        .map((message) => (message.role === "user" && asStored.pop()) || message)
        .reverse();
      await engine.commitTurn?.({ sessionId, sessionKey, messages } as Commit);
    },
  });
}

/** Such a host does not tell middleware whose result it has. One of unknown origin is left whole. */
export function withSessions({ api }: Runtime, middleware: Middleware): Middleware {
  api.on("before_tool_call", (_event, { toolCallId, sessionId, sessionKey }) => {
    if (!toolCallId) return;
    const ids = { sessionId, sessionKey };
    const calls = callers.get(keyOf(ids))?.calls ?? new Set();
    callers.set(keyOf(ids), { ids, calls: calls.add(toolCallId) });
  });
  return (event, context) => {
    const [caller, rival] = [...callers.values()].filter(({ calls }) =>
      calls.has(event.toolCallId),
    );
    if (!caller || rival) return undefined;
    caller.calls.delete(event.toolCallId);
    return middleware(event, { ...context, ...caller.ids });
  };
}
