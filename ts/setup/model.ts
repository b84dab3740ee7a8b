// The model that the settings lead to, and how to say so.

import { addon, toJson } from "../addon.js";
import { PLUGIN_ID } from "../package.js";
import { writeKey } from "./changes.js";

export type PluginSettings = Record<string, unknown>;

export interface Choice {
  model: string;
  strategy: "full" | "light" | "passthrough";
  runner: keyof typeof RUNNERS | null;
  processor: "cpu" | "gpu" | null;
  /** Where a model cannot be used, it ends with the remedy. */
  reason: string;
  /** Whether a model was asked for and cannot be used. */
  degraded: boolean;
}

const RUNNERS = {
  ollama: "through Ollama",
  openai: "through remoteUrl",
  candle: "in this process",
  lingua: "in this process",
};

export async function chooseModel(settings: PluginSettings): Promise<Choice> {
  return JSON.parse(await addon().chooseModel(toJson(settings)));
}

export function describeChoice({ model, strategy, runner, processor, reason }: Choice): string {
  if (!runner) return `Strategy: passthrough, which folds with no model, because ${reason}`;
  const place = processor ? ` on the ${processor.toUpperCase()}` : "";
  return `Strategy: ${strategy}, with ${model} ${RUNNERS[runner]}${place}, because ${reason}`;
}

/** Puts settings into OpenClaw's config. One that is `undefined` is removed. */
export function writeSettings(config: object, settings: PluginSettings): void {
  for (const [name, value] of Object.entries(settings)) {
    writeKey(config, `plugins.entries.${PLUGIN_ID}.config.${name}`, value);
  }
}
