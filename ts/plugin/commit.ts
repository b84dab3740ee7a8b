// Hands a finished turn to the engine, to be archived and booked.

import { setImmediate } from "node:timers/promises";
import { promptFacts } from "../host/prompt-facts.js";
import type { AgentMessage, AssembleParams, EndedTurn, HostConfig } from "../host/types.js";
import { noteTurnEnd } from "./harness.js";
import { archivable, reachesModel, stamp } from "./messages.js";
import { allowNotesWhenDue } from "./notes.js";
import { paced } from "./pace.js";
import { RECALL_TOOL_TEXT } from "./recall-tool.js";
import { keyOf, type Runtime, type Turn } from "./runtime.js";

/** A message's position, and its JSON as the archive takes it. */
interface Masked {
  index: number;
  json: string;
}

export function commitTurn(
  runtime: Runtime,
  ended: EndedTurn,
  config: HostConfig | undefined,
): Promise<void> {
  const commit = async (turn: Turn) => {
    const messages = ended.messages.filter(reachesModel);
    await archive(turn, messages, await maskEach(turn.sdk, messages, [...messages.keys()]));
  };
  return runtime.committing(ended, finishTurn(runtime, ended, config, commit));
}

/**
 * The host commits no turn that was stopped, and none at all while `contextPruning` is on, as it is
 * by default for Anthropic. Such a turn is finished here, beside the next one, which does not wait.
 */
export function commitLate(
  runtime: Runtime,
  { sessionId, sessionKey, messages: history, runtimeSettings }: AssembleParams,
  config: HostConfig | undefined,
  fresh: Masked[],
): void {
  const messages = fresh.map(({ index }) => history[index] as AgentMessage);
  if (!messages.some(({ role }) => role === "assistant")) return;
  const runtimeContext = { provider: runtimeSettings?.model.provider };
  const commit = (turn: Turn) => archive(turn, messages, fresh);
  const ended = { sessionId, sessionKey, messages, runtimeContext };
  const finishing = setImmediate().then(() => finishTurn(runtime, ended, config, commit));
  runtime.committing(ended, finishing).catch((error) => runtime.noteFault("commit", error));
}

export async function maskEach(
  sdk: Turn["sdk"],
  messages: AgentMessage[],
  positions: number[],
): Promise<Masked[]> {
  const masked = [];
  for (const index of positions) {
    masked.push({
      index,
      json: await paced(() => archivable(sdk, messages[index] as AgentMessage)),
    });
  }
  return masked;
}

async function finishTurn(
  runtime: Runtime,
  ended: EndedTurn,
  config: HostConfig | undefined,
  commit: (turn: Turn) => Promise<void>,
): Promise<void> {
  await runtime.attempt("ledger", ended, async ({ engine, session }) => {
    const facts = promptFacts(runtime.api, config, ended);
    engine.notePrompt(session, { ...facts, recallTool: RECALL_TOOL_TEXT });
  });
  await runtime.attempt("commit", ended, commit);
  await noteTurnEnd(runtime, ended, config);
  // Not awaited: no reply waits for it.
  allowNotesWhenDue(runtime.api, keyOf(ended), ended.messages).catch((error) =>
    runtime.noteFault("notes", error),
  );
}

function archive(
  { engine, session }: Turn,
  messages: AgentMessage[],
  masked: Masked[],
): Promise<void> {
  return engine.commit(session, {
    stamps: messages.map(stamp),
    messages: masked.map(({ json }) => json),
    now: Date.now(),
  });
}
