// Works out whether the plugin is really active and, if not, why and what to type.
//
// Being configured is not being active: that takes a turn which went through the engine.

import { addon, messageOf, type Native, toJson } from "../addon.js";
import type { HostConfig } from "../host/types.js";
import { RECALL_TOOL, VERSION } from "../package.js";
import { CHANGES, ENGINE_SLOT, OUTPUT_CAP_KEY, readKey } from "./changes.js";
import { type Choice, chooseModel, describeChoice } from "./model.js";
import { gatewayFile } from "./records.js";
import { schemaAdvice, schemaTokens } from "./schemas.js";

export interface Finding {
  cause: string;
  remedy?: string;
}

export interface Status {
  version: string;
  active: boolean;
  /** Why it is not active. */
  problems: Finding[];
  /** What keeps it from doing its best. */
  warnings: Finding[];
  /** With keys and URLs' credentials hidden. */
  settings?: Record<string, unknown>;
  /** The model and the strategy that the settings lead to now. */
  model?: Choice;
  archive?: { path: string; bytes: number };
  /** What the tool schemas added to each model call of the latest turn. */
  schemaTokens?: number;
  /** Counts for the process that ran the latest turns. */
  health?: Native.Health;
}

export interface Installation {
  config: HostConfig;
  settings: Record<string, unknown>;
  dir: string;
  /** Inside the gateway, its own engine. Elsewhere its health is read from disk. */
  liveEngine?: () => Native.Engine;
}

/** The engine's reason for a skip, where there is a remedy to give. */
const NO_RECALL_TOOL = "the agent has no recall tool";
const SETUP = "Run: openclaw tokenranger setup";
export const RESTART = "openclaw gateway restart";

export async function readStatus(installation: Installation): Promise<Status> {
  const status: Status = { version: VERSION, active: false, problems: [], warnings: [] };
  checkConfig(status, installation);
  // A missing addon or a bad setting is reported with the engine.
  const model = chooseModel(installation.settings).catch(() => undefined);
  await checkEngine(status, installation);
  status.model = await model;
  checkModel(status);
  checkGateway(status, installation);
  status.active = status.problems.length === 0;
  return status;
}

/** The status of a plugin that OpenClaw cannot even run. */
export function unavailable(problem: Finding): Status {
  return { version: VERSION, active: false, problems: [problem], warnings: [] };
}

function checkConfig({ problems, warnings }: Status, { config, settings }: Installation): void {
  for (const change of CHANGES) {
    const current = readKey(config, change.key);
    if (change.accepts(current)) continue;
    const shown = current === undefined ? "not set" : toJson(current);
    const cause = `${change.otherwise} (${change.key} is ${shown}).`;
    (change === ENGINE_SLOT ? problems : warnings).push({ cause, remedy: SETUP });
  }
  warnings.push(...schemaAdvice(config, settings));
  if (settings.enabled === false) {
    problems.push({ cause: "It is toggled off.", remedy: "In a chat, type: /tokenranger toggle" });
  }
}

async function checkEngine(status: Status, installation: Installation): Promise<void> {
  const { dir, settings, liveEngine } = installation;
  try {
    const native = addon();
    status.settings = JSON.parse(native.shownSettings(toJson(settings)));
    status.health = liveEngine?.().health() ?? native.readHealth(dir) ?? undefined;
    const engine = liveEngine?.() ?? new native.Engine(dir, toJson(settings));
    status.archive = await engine.checkArchive();
    status.schemaTokens = await schemaTokens(engine);
  } catch (error) {
    status.problems.push({ cause: `Text is passed on unchanged: ${messageOf(error)}` });
  }

  if (status.health?.skips[NO_RECALL_TOOL]) {
    status.warnings.push({
      cause: `Nothing is cut for an agent that may not call ${RECALL_TOOL}, and one may not.`,
      remedy:
        "Add it to tools.alsoAllow (in a sandbox, tools.sandbox.tools.alsoAllow), " +
        "and take it off any deny list.",
    });
  }
  const fault = status.health?.lastFault;
  if (fault) {
    const when = new Date(fault.at).toISOString();
    status.warnings.push({ cause: `The last fault, in ${fault.stage} at ${when}: ${fault.cause}` });
  }
}

function checkModel({ model, health, warnings }: Status): void {
  if (model?.degraded) {
    warnings.push({ cause: `No model helps with the digest: ${model.reason}` });
  } else if (model?.runner && health?.modelFailure) {
    const { at, cause } = health.modelFailure;
    warnings.push({ cause: `The model failed at ${new Date(at).toISOString()}: ${cause}` });
  }
}

function checkGateway({ problems, warnings, health }: Status, { config, dir }: Installation): void {
  if (problems.length > 0) return;
  const gateway = gatewayFile.read(dir);
  if (!gateway || !isRunning(gateway.pid)) {
    problems.push({ cause: "No running gateway has loaded it.", remedy: `Run: ${RESTART}` });
    return;
  }

  if (health?.pid !== gateway.pid || health.turns === 0) {
    problems.push({
      cause: "It is loaded, but no turn has gone through it since the gateway started.",
      remedy:
        "Send a message. If this stays, the model runs outside OpenClaw's embedded runtime " +
        "(as with Codex or a CLI back end), which plugins cannot compress.",
    });
  }
  if (!gateway.reducesToolOutput && OUTPUT_CAP_KEY.accepts(readKey(config, OUTPUT_CAP_KEY.key))) {
    warnings.push({
      cause: `Tool output is not reduced: the gateway's process began without ${OUTPUT_CAP_KEY.key}.`,
      remedy:
        `Run: ${RESTART}. If you run the gateway by hand, stop it and start it again, ` +
        "with no other value for that variable in its environment.",
    });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** The status as lines of plain text, fit for a terminal or a chat. */
export function describeStatus(status: Status): string[] {
  const { version, active, problems, warnings, settings, model, archive, health } = status;
  const describe = (label: string, { cause, remedy }: Finding) =>
    remedy ? [`${label}: ${cause}`, `  ${remedy}`] : [`${label}: ${cause}`];

  const lines = [
    `TokenRanger ${version} is ${active ? "active" : "inactive"}.`,
    ...problems.flatMap((problem) => describe("Why", problem)),
    ...warnings.flatMap((warning) => describe("Warning", warning)),
  ];
  if (model && !model.degraded) lines.push(describeChoice(model));
  if (health) {
    const { startedAt, turns, folds, reductions, recalls, faults, skips } = health;
    const counts = { turns, folds, reductions, recalls, faults };
    lines.push(`Since ${new Date(startedAt).toISOString()}: ${list(counts)}`);
    if (Object.keys(skips).length > 0) lines.push(`Left alone: ${list(skips)}`);
    lines.push(...describeSummaries(health));
  }
  if (status.schemaTokens) lines.push(`Tool schemas: ${status.schemaTokens} tokens in each call`);
  if (archive) lines.push(`Archive: ${archive.path} (${(archive.bytes / 1e6).toFixed(1)} MB)`);
  if (settings) lines.push(`Settings: ${list(settings)}`);
  return lines;
}

function describeSummaries(health: Native.Health): string[] {
  const { summaries: accepted, summariesUsed: used, rejections } = health;
  const rejected = Object.values(rejections).reduce((sum, count) => sum + count, 0);
  if (accepted + used + rejected === 0) return [];
  const reasons = rejected > 0 ? ` (${list(rejections)})` : "";
  return [`Summaries: ${list({ accepted, used, rejected })}${reasons}`];
}

function list(values: Record<string, unknown>): string {
  const show = (value: unknown) => (typeof value === "string" ? value : toJson(value));
  return Object.entries(values)
    .map(([name, value]) => `${name} ${show(value)}`)
    .join(", ");
}
