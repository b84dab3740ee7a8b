// On opt-in, offers the model only the tools that its conversation is likely to need.
//
// The host lets a plugin narrow a turn's tools by name, but shows it their schemas only afterwards.
// So the schemas are learnt from earlier turns, and a tool that is not known yet is always offered.

import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../addon.js";
import { type Offer, type SelectOptions, selectTools } from "../api/harness.js";
import type { SessionIds } from "../host/types.js";
import { PLUGIN_ID, processWide } from "../package.js";
import { type KnownTools, toolsFile } from "../setup/records.js";
import { keyOf, type Runtime, type Turn } from "./runtime.js";

const STAGE = "tool selection";
const LOAD_TOOL = `${PLUGIN_ID}_load`;
/** The tools on which OpenClaw's own instructions rely. */
const CORE = /^(read|write|edit|apply_patch|exec|process|message|memory_\w+|tokenranger_\w+)$/;
/** With Tool Search or Code Mode, the host defers schemas itself, and loses none. */
const DEFERRING = ["tool_search", "tool_search_code", "wait"];
const SESSIONS_TRACKED = 1_000;

interface SessionTools {
  available: string[];
  offered?: Offer[];
  omitted: string[];
  /** What the model has asked for since its tools were last chosen. */
  loaded: string[];
}

const sessions = () => processWide("session tools", () => new Map<string, SessionTools>());

/** Tells which tools the host's policy gives the turn that is about to begin. */
export function noteAvailableTools(runtime: Runtime, ids: SessionIds, tools: Set<string>): void {
  if (!runtime.settings.toolSelection) return;
  const known = sessions().get(keyOf(ids));
  sessions().delete(keyOf(ids));
  sessions().set(keyOf(ids), { omitted: [], loaded: [], ...known, available: [...tools] });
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
      narrow(runtime, turn, conversation).catch((cause) => {
        throw new Error(messageOf(cause), { cause });
      }),
    );
  });

  api.on("llm_input", async ({ tools = [] }, ids) => {
    if (runtime.isOff(ids)) return;
    await runtime.attempt(STAGE, ids, async ({ session }) => {
      if (!session.incognito) learn(runtime.dir, tools as HostTool[]);
    });
  });

  // A turn's tools are fixed, but a revision is a turn of its own.
  api.on("before_agent_finalize", (_event, ids) => {
    const { loaded = [] } = sessions().get(keyOf(ids)) ?? {};
    if (loaded.length === 0) return undefined;
    const reason = `You now have these tools: ${loaded.join(", ")}. Use them to finish the request.`;
    return { action: "revise" as const, reason };
  });

  api.on("session_end", (event) => {
    if (event.reason !== "compaction") sessions().delete(keyOf(event));
  });
}

type HostTool = { name: string } & KnownTools[string];

function learn(dir: string, tools: HostTool[]): void {
  const known = toolsFile.read(dir) ?? {};
  const seen = tools
    .filter(({ name }) => !CORE.test(name))
    .map(({ name, description, parameters }) => [name, { description, parameters }]);
  const updated = JSON.parse(JSON.stringify({ ...known, ...Object.fromEntries(seen) }));
  if (!isDeepStrictEqual(updated, known)) toolsFile.write(dir, updated);
}

async function narrow(runtime: Runtime, { engine, session }: Turn, messages: unknown[]) {
  const start = performance.now();
  const state = sessions().get(session.key);
  if (!state) return undefined;
  const { available, offered, loaded } = state;
  Object.assign(state, { omitted: [], loaded: [] });
  if (!available.includes(LOAD_TOOL) || DEFERRING.some((name) => available.includes(name))) {
    return undefined;
  }

  const known = Object.entries(toolsFile.read(runtime.dir) ?? {});
  const tools = known.flatMap(([name, tool]) =>
    available.includes(name) ? [{ name, ...tool }] : [],
  );
  const options = runtime.settings.toolSelection as SelectOptions;
  const selected = await selectTools(tools, messages, {
    ...options,
    always: [...(options.always ?? []), ...loaded],
    placement: "schema",
    slim: false,
    loader: true,
    offered,
  });
  if (selected.fallbackReason) runtime.noteFault(STAGE, selected.fallbackReason);
  const loader = selected.tools.find(({ name }) => name === LOAD_TOOL);
  if (!loader) return undefined;

  Object.assign(state, { offered: selected.offered, omitted: selected.omitted });
  engine.noteTools(session, selected.tokensBefore, selected.tokensAfter, performance.now() - start);
  return {
    toolsAllow: available.filter((name) => !selected.omitted.includes(name)),
    appendSystemContext: `${LOAD_TOOL}: ${loader.description}`,
  };
}

function createLoadTool(ids: SessionIds) {
  return {
    name: LOAD_TOOL,
    label: "Load tools",
    description:
      "Load tools that you need but do not see. Call it before any tool that changes something.",
    parameters: {
      type: "object",
      properties: { names: { type: "array", items: { type: "string" } } },
      required: ["names"],
    },

    async execute(_callId: string, args: unknown) {
      const { names } = args as { names: string[] };
      const { omitted = [], loaded = [] } = sessions().get(keyOf(ids)) ?? {};
      const found = omitted.filter((name) => names.includes(name));
      loaded.push(...found);
      const text =
        found.length > 0
          ? `Loaded: ${found.join(", ")}. They appear once this reply ends, so end it now, with one ` +
            "line that says what you will do next."
          : `None of those is waiting to be loaded. These are: ${omitted.join(", ") || "none"}.`;
      return { content: [{ type: "text" as const, text }], details: {} };
    },
  };
}
