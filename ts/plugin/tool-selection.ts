// On opt-in, offers the model only the tools that its conversation is likely to need.

import { addon, messageOf, toJson } from "../addon.js";
import type { Offer, SelectedTools, SelectOptions } from "../api/harness.js";
import type { HostConfig, SessionIds } from "../host/types.js";
import { PLUGIN_ID, processWide } from "../package.js";
import { keyOf, type Runtime, type Turn } from "./runtime.js";
import { type HostTool, Inventory } from "./tool-inventory.js";

const STAGE = "tool selection";
const LOAD_TOOL = `${PLUGIN_ID}_load`;
/** The tools on which OpenClaw's own instructions rely. */
const CORE =
  /^(read|write|edit|apply_patch|exec|process|message|memory_(get|search)|tokenranger_\w+)$/;
/** With Tool Search or Code Mode, the host defers schemas itself, and loses none. */
const DEFERRING = ["tool_search", "tool_search_code", "wait"];
const SESSIONS_TRACKED = 1_000;

interface SessionTools {
  inventory: Inventory;
  offered?: Offer[];
  omitted: string[];
  /** What the model has asked for since its tools were last chosen. */
  loaded: string[];
}

const sessions = () => processWide("session tools", () => new Map<string, SessionTools>());

/** Tells which of its own tools the host gives the turn that is about to begin. */
export function noteAvailableTools(
  runtime: Runtime,
  ids: SessionIds,
  available: Set<string>,
  config: HostConfig | undefined,
): void {
  if (!runtime.settings.toolSelection) return;
  const key = keyOf(ids);
  const { offered, loaded = [] } = sessions().get(key) ?? {};
  sessions().delete(key);
  if (!available.has(LOAD_TOOL) || DEFERRING.some((name) => available.has(name))) return;

  sessions().set(key, {
    inventory: Inventory.of(key, available, config),
    offered,
    omitted: [],
    loaded,
  });
  const [oldest = ""] = sessions().keys();
  if (sessions().size > SESSIONS_TRACKED) sessions().delete(oldest);
}

export function registerToolSelection(runtime: Runtime): void {
  const { api } = runtime;
  // The host warns of these hooks unless the user has let the plugin have them.
  if (!runtime.settings.toolSelection) return;

  api.registerTool((ids) => (runtime.isOff(ids) ? null : createLoadTool(ids)), { name: LOAD_TOOL });

  api.on("before_prompt_build", ({ prompt, messages }, ids) => {
    if (runtime.isOff(ids)) return undefined;
    const conversation = [...messages, { role: "user", content: prompt }];
    return runtime.attempt(STAGE, ids, (turn) =>
      // Thrown anew, so as not to pass for a fault that the engine has recorded.
      narrow(runtime, turn, conversation).catch((cause) => {
        throw new Error(messageOf(cause), { cause });
      }),
    );
  });

  api.on("llm_input", ({ tools = [] }, ids) => {
    sessions()
      .get(keyOf(ids))
      ?.inventory.learn(tools as HostTool[]);
  });

  api.on("session_end", (event) => {
    if (event.reason !== "compaction") sessions().delete(keyOf(event));
  });
}

async function narrow(runtime: Runtime, { engine, session }: Turn, messages: unknown[]) {
  const start = performance.now();
  const state = sessions().get(session.key);
  const tools = state?.inventory.tools(runtime.api, session.key);
  if (!state || !tools) return undefined;

  const { inventory } = state;
  const options = runtime.settings.toolSelection as SelectOptions;
  const optional = tools.filter(({ name }) => !CORE.test(name));
  const always = [...(options.always ?? []), ...state.loaded];
  const selection = { ...options, always, placement: "schema", slim: false, loader: false };
  const { offered, omitted, fallbackReason }: SelectedTools<HostTool, unknown> = JSON.parse(
    await addon().selectTools(
      toJson(optional),
      toJson(messages),
      toJson(state.offered),
      toJson(selection),
      true,
    ),
  );
  Object.assign(state, { offered, omitted, loaded: [] });
  if (fallbackReason) runtime.noteFault(STAGE, fallbackReason);

  const names = tools.map(({ name }) => name);
  const kept = [...new Set([...names, ...inventory.own])].filter((name) => !omitted.includes(name));
  const directory = `${LOAD_TOOL}: ${addon().toolDirectory(optional.map(({ name }) => name))}`;
  const before = inventory.chars(names.filter((name) => name !== LOAD_TOOL));
  const after = inventory.chars(kept) + directory.length;
  engine.noteTools(session, before, after, performance.now() - start);
  return { toolsAllow: [...kept, ...inventory.unseen()], appendSystemContext: directory };
}

/** The host fixes a turn's tools at its start, so what is loaded comes with the next. */
function createLoadTool(ids: SessionIds) {
  return {
    name: LOAD_TOOL,
    label: "Load tools",
    description: "Load tools that you need but do not see, by name.",
    parameters: {
      type: "object",
      properties: { names: { type: "array", items: { type: "string" } } },
      required: ["names"],
    },

    async execute(_callId: string, args: unknown) {
      const { names } = args as { names: string[] };
      const state = sessions().get(keyOf(ids));
      const omitted = state?.omitted ?? [];
      const found = omitted.filter((name) => names.includes(name));
      state?.loaded.push(...found);
      const text =
        found.length > 0
          ? `Loaded: ${found.join(", ")}. You have them from the user's next message on. ` +
            "Do what you can without them, then ask the user to tell you to go on."
          : `None of those is waiting to be loaded. These are: ${omitted.join(", ") || "none"}.`;
      return { content: [{ type: "text" as const, text }], details: {} };
    },
  };
}
