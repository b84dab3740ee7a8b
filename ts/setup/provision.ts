// The part of `setup` that gets a model: fetch it, try it, and only then save it in the settings.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addon, messageOf, toJson, withSignal } from "../addon.js";
import { detectGpu, type Hardware } from "../api/hardware.js";
import type { PluginApi } from "../host/types.js";
import { type Choice, chooseModel, type PluginSettings, writeSettings } from "./model.js";
import { installOllama } from "./ollama.js";
import { confirm, say } from "./terminal.js";

const OLLAMA_START_MS = 30_000;
const TRIAL_MS = 300_000;

export interface ModelOptions {
  model?: string;
  candle?: boolean;
  skipOllama?: boolean;
  cpuOnly?: boolean;
  /** Whether to take every offer without asking. */
  yes?: boolean;
}

export interface Provision {
  /** Absent under `--cpu-only`. */
  hardware?: Hardware;
  /** What the settings lead to now. Absent when the model was skipped, or could not be had. */
  choice?: Choice;
  /** Why it could not be had, with the remedy. The settings are then as they were. */
  failure?: string;
}

export async function provideModel(
  api: PluginApi,
  settings: PluginSettings,
  options: ModelOptions,
): Promise<Provision> {
  const hardware = options.cpuOnly ? undefined : await detectGpu();
  try {
    const changes = await planChanges(settings, options);
    if (!changes) return { hardware };
    const choice = await fetchAndTry({ ...settings, ...changes });
    if (Object.entries(changes).some(([name, value]) => settings[name] !== value)) {
      await api.runtime.config.mutateConfigFile({
        afterWrite: { mode: "auto" },
        mutate: (config) => writeSettings(config, changes),
      });
    }
    return { hardware, choice };
  } catch (error) {
    return { hardware, failure: messageOf(error) };
  }
}

/** The settings to change, or nothing if no model is wanted. */
async function planChanges(
  settings: PluginSettings,
  { model, candle, skipOllama, cpuOnly, yes }: ModelOptions,
): Promise<PluginSettings | undefined> {
  const { DEFAULT_MODEL, DEFAULT_GGUF } = addon();
  const asked = model ?? (candle ? DEFAULT_GGUF : undefined);
  const changes: PluginSettings = {
    preferredModel: asked ? absolute(asked) : settings.preferredModel || DEFAULT_MODEL,
  };
  if (settings.compressionStrategy === "passthrough") {
    if (!asked) return undefined;
    changes.compressionStrategy = "auto";
  }
  if (cpuOnly && settings.inferenceMode !== "remote") changes.inferenceMode = "cpu";

  const wanted = toJson({ ...settings, ...changes });
  const isLocal = addon().ollamaIsLocal(wanted);
  if (isLocal === null) return changes;
  if (skipOllama) return undefined;

  if (isLocal && !(await answers(wanted))) {
    const agrees = yes ? async () => true : confirm;
    try {
      await installOllama(agrees);
    } catch (error) {
      const offer = `${messageOf(error)}\nOr download the model (1.3 GB) to run without Ollama?`;
      if (changes.preferredModel !== DEFAULT_MODEL || !(await agrees(offer))) throw error;
      return { ...changes, preferredModel: DEFAULT_GGUF };
    }
    const deadline = Date.now() + OLLAMA_START_MS;
    while (Date.now() < deadline && !(await answers(wanted))) await sleep(250);
  }
  // A gateway that runs as a service does not have this shell's variables.
  if (!settings.ollamaUrl && process.env.OLLAMA_HOST) changes.ollamaUrl = process.env.OLLAMA_HOST;
  return changes;
}

async function fetchAndTry(settings: PluginSettings): Promise<Choice> {
  const json = toJson(settings);
  say(`Getting ${settings.preferredModel} ready. TokenRanger works without it, if you stop this.`);
  await addon().downloadModel(json);
  if (String(settings.preferredModel).toLowerCase() !== "llmlingua") {
    await withSignal(AbortSignal.timeout(TRIAL_MS), (cancellation) =>
      addon().askModel(json, "Answer in one word.", "Are you ready?", 1, cancellation),
    );
  }
  return chooseModel(settings);
}

async function answers(settingsJson: string): Promise<boolean> {
  return Boolean(
    await addon()
      .installedModels(settingsJson)
      .catch(() => undefined),
  );
}

/** The gateway runs in another folder. */
function absolute(model: string): string {
  return /\.gguf$/i.test(model) && existsSync(model) ? resolve(model) : model;
}
