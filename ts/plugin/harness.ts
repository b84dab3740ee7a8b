// Shrinks the workspace files on their way into the system prompt. Those on disk are not touched.

import { addon, type Native, toJson } from "../addon.js";
import { injectedShares } from "../host/bootstrap.js";
import { cacheRetention } from "../host/cache-retention.js";
import type { AgentMessage, HostConfig, SessionIds } from "../host/types.js";
import { PLUGIN_ID, processWide } from "../package.js";
import type { Runtime, Turn } from "./runtime.js";
import { registerToolSelection } from "./tool-selection.js";

const STAGE = "workspace files";

interface Bootstrap extends SessionIds {
  bootstrapFiles: { name: string; content?: string }[];
  cfg?: HostConfig;
  agentId?: string;
}

export function registerHarness(runtime: Runtime): void {
  const onBootstrap = async (event: { context: object }) => {
    const context = event.context as Bootstrap;
    if (runtime.isOff(context) || runtime.settings.workspaceFiles === "off") return;
    const files = await runtime.attempt(STAGE, context, (turn) => shrink(runtime, turn, context));
    if (files) context.bootstrapFiles = files;
  };
  runtime.api.registerHook("agent:bootstrap", onBootstrap, { name: `${PLUGIN_ID}-workspace` });
  registerToolSelection(runtime);
}

/** Tells when the provider last saw this session's files, from when its cache lasts. */
export async function noteTurnEnd(
  runtime: Runtime,
  turn: SessionIds & { messages: AgentMessage[] },
  config: HostConfig | undefined,
): Promise<void> {
  const reply = turn.messages.findLast((message) => message.role === "assistant");
  if (runtime.settings.workspaceFiles !== "lingua" || !reply) return;
  await runtime.attempt(STAGE, turn, ({ session }) => {
    const { provider, model: name } = reply;
    const retention = cacheRetention(config, session.key, `${provider}/${name}`);
    const model = { provider, name, cacheRetention: retention };
    return workspace(runtime)
      .endTurn(session, model, toJson(runtime.settings), Date.now())
      .catch((error) => runtime.noteFault(STAGE, error));
  });
}

function workspace({ dir }: Runtime): Native.Workspace {
  return processWide(`workspace ${dir}`, () => new (addon().Workspace)(dir));
}

async function shrink(runtime: Runtime, { engine, session }: Turn, context: Bootstrap) {
  const start = performance.now();
  const { bootstrapFiles, cfg, agentId } = context;
  const given = bootstrapFiles.map(({ name, content = "" }) => ({ name, text: content }));
  const shrunk = await workspace(runtime)
    .forTurn(session, given, toJson(runtime.settings), Date.now())
    .catch((error) => runtime.noteFault(STAGE, error));
  const failure = workspace(runtime).takeFailure();
  if (failure) runtime.noteFault(STAGE, failure);
  if (!shrunk) return undefined;

  // What the host would have cut anyway is no saving.
  const sent = shrunk.map((file, index) => ({ ...file, name: given[index]?.name ?? "" }));
  const sharesBefore = injectedShares(given, cfg, agentId);
  const sharesAfter = injectedShares(sent, cfg, agentId);
  const sizes = sent.map(({ name, before, after }, index) => ({
    name,
    before: Math.round(before * (sharesBefore[index] ?? 1)),
    after: Math.round(after * (sharesAfter[index] ?? 1)),
  }));
  engine.noteWorkspace(session, sizes, performance.now() - start);

  // The host keeps the objects that it gave for later turns, so they are copied.
  return bootstrapFiles.map((file, index) =>
    file.content ? { ...file, content: sent[index]?.text } : file,
  );
}
