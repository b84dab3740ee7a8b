// The context engine: gives the host the view of earlier turns that the model will see.
//
// Whatever goes wrong, the turn goes on: with the original messages or, where those would overflow
// the window, with the last good view and the messages since.

import { cacheRetention } from "../host/cache-retention.js";
import { loadSdk } from "../host/sdk.js";
import type { AgentMessage, AssembleParams, ContextEngine, HostConfig } from "../host/types.js";
import { PLUGIN_ID, RECALL_TOOL, VERSION } from "../package.js";
import { estimateTokens, lastGoodView, rememberView } from "./fallback.js";
import { mask } from "./mask.js";
import { archivable, reachesModel, render, stamp } from "./messages.js";
import type { Runtime, Turn } from "./runtime.js";

interface View {
  messages: AgentMessage[];
  estimatedTokens: number;
}

/** The host asks for a new engine on every turn. */
export async function createContextEngine(
  runtime: Runtime,
  config: HostConfig | undefined,
): Promise<ContextEngine> {
  const sdk = await loadSdk().catch((error) => runtime.noteFault("load", error));
  return {
    info: {
      id: PLUGIN_ID,
      name: "TokenRanger",
      version: VERSION,
      ownsCompaction: false,
      transcriptSemantics: {
        currentTurnFence: "before-current-turn-entry-v1",
        turnAdvancementIdempotency: "atomic-idempotent-v1",
      },
    },

    async assemble(params) {
      const { availableTools = new Set<string>(), citationsMode, sessionKey } = params;
      const paused = runtime.isOff(params);
      const view = await runtime.attempt("assemble", params, (turn) =>
        planView(turn, params, config, paused),
      );
      return {
        ...(view ?? fallbackView(params, paused)),
        // Under any engine but its own, the host leaves its memory section to the engine.
        systemPromptAddition: sdk?.memoryPrompt({
          availableTools,
          citationsMode,
          agentSessionKey: sessionKey,
        }),
      };
    },

    async commitTurn(params) {
      if (!runtime.isOff(params)) {
        await runtime.attempt("commit", params, (turn) => archiveTurn(turn, params.messages));
      }
      // Even after a failure: the next `assemble` archives whatever is missing.
      return { status: "committed" };
    },

    ingest: async () => ({ ingested: false }),
    compact: async (params) => (await loadSdk()).compact(params),
  };
}

async function planView(
  { engine, session, sdk }: Turn,
  params: AssembleParams,
  config: HostConfig | undefined,
  paused: boolean,
): Promise<View> {
  const { messages, model, tokenBudget } = params;
  const provider = params.runtimeSettings?.model.provider ?? undefined;
  const stamps = messages.map(stamp);
  const unseen = new Set(paused ? [] : await engine.unseen(session, stamps));
  const fresh = messages.flatMap((message, index) =>
    unseen.has(index) ? [{ index, json: archivable(sdk, message) }] : [],
  );

  const { parts, estimatedTokens } = await engine.assemble(session, {
    stamps,
    fresh,
    prompt: paused ? "" : mask(sdk, params.prompt ?? ""),
    now: Date.now(),
    provider,
    model,
    cacheRetention: cacheRetention(config, session.key, `${provider}/${model}`),
    tokenBudget,
    canRecall: canRecall(params),
    paused,
  });
  rememberView(session.key, stamps, parts);
  if (paused) return { messages, estimatedTokens: estimateTokens(messages) };
  return { messages: parts ? render(parts, messages) : messages, estimatedTokens };
}

function fallbackView(params: AssembleParams, paused: boolean): View {
  const { messages: original, sessionKey, sessionId, tokenBudget = Infinity } = params;
  const mayFold = !paused && canRecall(params) && estimateTokens(original) > tokenBudget;
  const messages = (mayFold && lastGoodView(sessionKey ?? sessionId, original)) || original;
  return { messages, estimatedTokens: estimateTokens(messages) };
}

function archiveTurn({ engine, session, sdk }: Turn, committed: AgentMessage[]): Promise<void> {
  const messages = committed.filter(reachesModel);
  return engine.commit(session, {
    stamps: messages.map(stamp),
    messages: messages.map((message) => archivable(sdk, message)),
    now: Date.now(),
  });
}

function canRecall({ availableTools }: AssembleParams): boolean {
  return availableTools?.has(RECALL_TOOL) ?? false;
}
