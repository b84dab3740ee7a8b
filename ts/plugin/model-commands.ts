// `/tokenranger mode` and `/tokenranger model`.

import { addon, messageOf, toJson } from "../addon.js";
import type { CommandContext } from "../host/types.js";
import { chooseModel, describeChoice, type PluginSettings, writeSettings } from "../setup/model.js";
import type { Runtime } from "./runtime.js";

const MODES: Record<string, string> = {
  auto: "on a GPU if the model fits there, or else on the CPU",
  cpu: "on the CPU, leaving the GPU alone",
  gpu: "on the GPU, even if another model has to make room",
  remote: "on the server at remoteUrl, or else at ollamaUrl",
};

export async function mode(
  runtime: Runtime,
  context: CommandContext,
  name: string,
): Promise<string> {
  const wanted = name.toLowerCase();
  if (Object.hasOwn(MODES, wanted)) {
    return save(runtime, context, { inferenceMode: wanted }, `The mode is ${wanted}.`);
  }
  return [
    name ? "There is no such mode." : `The mode is ${runtime.settings.inferenceMode ?? "auto"}.`,
    describeChoice(await chooseModel(runtime.settings)),
    ...Object.entries(MODES).map(([mode, meaning]) => `/tokenranger mode ${mode}: ${meaning}`),
  ].join("\n");
}

export async function model(
  runtime: Runtime,
  context: CommandContext,
  typed: string,
): Promise<string> {
  const name = typed.replace(/^["'`“‘<](.+)["'`”’>]$/, "$1");
  if (!name) return listModels(runtime.settings);
  if (name.toLowerCase() === "none") {
    return save(runtime, context, { compressionStrategy: "passthrough" }, "No model is used.");
  }
  const changes: PluginSettings = { preferredModel: name };
  if (runtime.settings.compressionStrategy === "passthrough") changes.compressionStrategy = "auto";
  return save(runtime, context, changes, `The model is ${name}.`);
}

async function listModels(settings: PluginSettings): Promise<string> {
  const [choice, installed] = await Promise.all([
    chooseModel(settings),
    addon()
      .installedModels(toJson(settings))
      .then((names) => names.join(", ") || "none", messageOf),
  ]);
  return [
    describeChoice(choice),
    `The server's models: ${installed}`,
    "/tokenranger model NAME: one of those, a GGUF file's path, or llmlingua",
    "/tokenranger model none: fold with no model",
  ].join("\n");
}

async function save(
  runtime: Runtime,
  context: CommandContext,
  changes: PluginSettings,
  outcome: string,
): Promise<string> {
  await saveSettings(runtime, context, changes);
  return `${outcome} This is saved.\n${describeChoice(await chooseModel(runtime.settings))}`;
}

/** Changes settings at once, and in OpenClaw's config. */
export async function saveSettings(
  runtime: Runtime,
  context: CommandContext,
  changes: PluginSettings,
): Promise<void> {
  await runtime.api.runtime.config.mutateConfigFile({
    afterWrite: { mode: "auto" },
    writeOptions: { assertCurrent: context.assertOwnerCurrent },
    mutate: (config) => writeSettings(config, changes),
  });
  // The host reloads the plugin a little later, and the next turn may come first.
  runtime.changeSettings(changes);
}
