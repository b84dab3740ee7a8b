// Tool-result middleware: reduces a fresh result before the model or the cache sees it.
//
// What it returns is both sent and stored. Returning nothing leaves the result byte for byte.

import { toJson } from "../addon.js";
import type { Middleware, ToolResultEvent } from "../host/types.js";
import { maskLong } from "./mask-long.js";
import type { Runtime, Turn } from "./runtime.js";

export function createMiddleware(runtime: Runtime): Middleware {
  return async (event, context) => {
    if (runtime.isOff(context)) return undefined;
    return runtime.attempt("reduce", context, (turn) => reduceResult(turn, event));
  };
}

async function reduceResult({ engine, session, sdk }: Turn, event: ToolResultEvent) {
  const content = [...event.result.content];
  const call = { id: event.toolCallId, cwd: event.cwd, now: Date.now() };
  const args = toJson(event.args ?? {});
  let changed = false;

  for (const [index, block] of content.entries()) {
    if (block.type !== "text") continue;
    const output = {
      tool: event.toolName,
      arguments: args,
      text: block.text,
      failed: hasFailed(event),
    };
    if (!(await engine.mayReduce(session, output, call.now))) continue;
    const masked = { ...output, text: await maskLong(sdk, block.text) };
    const text = await engine.reduce(session, masked, call);
    if (text === null) continue;
    content[index] = { ...block, text };
    changed = true;
  }
  return changed ? { result: { ...event.result, content } } : undefined;
}

/** The host does not flag a non-zero exit as an error. */
function hasFailed({ isError, result }: ToolResultEvent): boolean {
  const { exitCode } = (result.details ?? {}) as { exitCode?: number | null };
  return Boolean(isError || exitCode);
}
