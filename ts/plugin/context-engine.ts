// The context engine: gives the host the view of earlier turns that the model will see.
//
// Whatever goes wrong, the turn goes on: with the original messages or, where the provider would
// refuse those, with the last good view and the messages since.

import { cacheRetention } from "../host/cache-retention.js";
import { loadSdk } from "../host/sdk.js";
import type { AgentMessage, AssembleParams, ContextEngine, HostConfig } from "../host/types.js";
import { PLUGIN_ID, processWide, RECALL_TOOL, VERSION } from "../package.js";
import { resumeBackgroundWork, startBackgroundWork } from "./background.js";
import { commitLate, commitTurn, maskEach } from "./commit.js";
import {
  borrowedView,
  estimateTokens,
  forgetView,
  lastGoodView,
  rememberView,
} from "./fallback.js";
import { mask } from "./mask.js";
import { hasThinking, render, stamp, summariesIn } from "./messages.js";
import { paced } from "./pace.js";
import { isHousekeeping, keyOf, type Runtime, type Turn } from "./runtime.js";
import { noteAvailableTools } from "./tool-selection.js";

/** Sessions whose last turn went without a plan, which the engine may have finished too late. */
const faulted = processWide("faulted", () => new Set<string>());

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
      noteAvailableTools(runtime, params, availableTools, config);
      return {
        ...(await chooseView(runtime, params, config)),
        // Under any engine but its own, the host leaves its memory section to the engine.
        systemPromptAddition: sdk?.memoryPrompt({
          availableTools,
          citationsMode,
          agentSessionKey: sessionKey,
        }),
      };
    },

    async commitTurn(params) {
      resumeBackgroundWork(runtime, keyOf(params));
      if (!runtime.isOff(params)) await commitTurn(runtime, params, config);
      // Even after a failure: the next `assemble` archives whatever is missing.
      return { status: "committed" };
    },

    ingest: async () => ({ ingested: false }),
    compact: async (params) => (await loadSdk()).compact(params),
  };
}

async function chooseView(
  runtime: Runtime,
  params: AssembleParams,
  config: HostConfig | undefined,
): Promise<View> {
  const { messages, tokenBudget = Infinity } = params;

  // To ask for notes the host copies a whole history, which may be many windows long. The copy is
  // not to be archived, so it gets its source's view.
  if (isHousekeeping(params)) {
    const mayBorrow = runtime.enabled && !canRecall(params);
    return measured((mayBorrow && borrowedView(messages)) || messages);
  }

  const provider = params.runtimeSettings?.model.provider ?? undefined;
  startBackgroundWork(runtime, keyOf(params), provider, config);
  const paused = runtime.isOff(params);
  const followsFault = faulted.delete(keyOf(params));
  const planned = await runtime.attempt("assemble", params, (turn) =>
    planView(runtime, turn, params, config, { paused, followsFault }),
  );
  if (planned) return planned;
  faulted.add(keyOf(params));

  const original = measured(messages);
  const overflows = !paused && original.estimatedTokens > tokenBudget;
  // Thinking that was signed under a fold is refused after any other prefix.
  const isUnsendable = overflows || messages.some(hasThinking);
  const lastGood = canRecall(params) && isUnsendable && lastGoodView(keyOf(params), messages);
  return lastGood ? measured(lastGood) : original;
}

async function planView(
  runtime: Runtime,
  { engine, session, sdk }: Turn,
  params: AssembleParams,
  config: HostConfig | undefined,
  { paused, followsFault }: { paused: boolean; followsFault: boolean },
): Promise<View> {
  const { messages: history, model, tokenBudget } = params;
  const provider = params.runtimeSettings?.model.provider ?? undefined;
  const stamps = history.map(stamp);
  // Even while paused, a summary must show that the conversation is still the same one.
  const isRead = !paused || (await engine.isFolded(session, Date.now()));
  const unseen = isRead ? await engine.unseen(session, stamps) : summariesIn(history);
  const fresh = await maskEach(sdk, history, unseen);

  const { parts, estimatedTokens } = await engine.assemble(session, {
    stamps,
    fresh,
    prompt: paused ? "" : await paced(() => mask(sdk, params.prompt ?? "")),
    now: Date.now(),
    provider,
    model,
    cacheRetention: cacheRetention(config, session.key, `${provider}/${model}`),
    tokenBudget,
    canRecall: canRecall(params),
    paused,
    followsFault,
  });
  if (!paused) commitLate(runtime, params, config, fresh);
  const messages = parts ? render(parts, history) : history;
  if (parts) rememberView(session.key, messages, stamps);
  else forgetView(session.key);
  // While paused, the engine has not read the newest messages.
  return paused ? measured(messages) : { messages, estimatedTokens };
}

function measured(messages: AgentMessage[]): View {
  return { messages, estimatedTokens: estimateTokens(messages) };
}

function canRecall({ availableTools }: AssembleParams): boolean {
  return availableTools?.has(RECALL_TOOL) ?? false;
}
