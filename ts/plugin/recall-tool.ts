// The tool that brings back what was cut or folded, from the caller's own conversation only.
//
// Its schema is sent with every model call, so each word in it has to earn its place.

import { messageOf } from "../addon.js";
import type { SessionIds } from "../host/types.js";
import { RECALL_TOOL } from "../package.js";
import type { Runtime } from "./runtime.js";

interface RecallArguments {
  ref?: string;
  lines?: string;
  query?: string;
  page?: number;
}

const SCHEMA = {
  name: RECALL_TOOL,
  description: "Get cut or folded text back, by ref (T7, R2; lines 5-90) or query.",
  parameters: {
    type: "object",
    properties: {
      ref: { type: "string" },
      lines: { type: "string" },
      query: { type: "string" },
      page: { type: "integer" },
    },
  },
};

/** What the tool adds to every request, which is charged against the saving. */
export const RECALL_TOOL_TEXT = JSON.stringify(SCHEMA);

export function createRecallTool(runtime: Runtime, ids: SessionIds) {
  return {
    ...SCHEMA,
    label: "Recall",
    // Otherwise Tool Search and Code Mode hide it.
    catalogMode: "direct-only" as const,

    async execute(_callId: string, args: unknown) {
      try {
        const { engine, session } = await runtime.open(ids);
        const text = await engine.recall(session, given(args as RecallArguments), Date.now());
        return { content: [{ type: "text" as const, text }], details: {} };
      } catch (error) {
        const text = messageOf(error);
        return { content: [{ type: "text" as const, text }], details: { status: "error" } };
      }
    },
  };
}

/** Some models fill in every optional argument, with an empty string, zero or null. */
function given({ ref, lines, query, page }: RecallArguments): RecallArguments {
  return {
    ref: ref || undefined,
    lines: lines || undefined,
    query: query || undefined,
    page: page || undefined,
  };
}
