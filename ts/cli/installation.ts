// `tokenranger setup`, `status` and `uninstall`.

import { addon, toJson } from "../addon.js";
import type { Hardware } from "../api/hardware.js";
import { PLUGIN_ID } from "../package.js";
import { type Edit, setUp, undoSetUp } from "../setup/apply.js";
import { describeChoice } from "../setup/model.js";
import { type Provision, provideModel } from "../setup/provision.js";
import { schemaAdvice } from "../setup/schemas.js";
import {
  describeStatus,
  type Finding,
  RESTART,
  readStatus,
  type Status,
  unavailable,
} from "../setup/status.js";
import { isInteractive } from "../setup/terminal.js";
import { asLines, type Command, UsageError } from "./command.js";
import { runInOpenClaw, Unreachable } from "./openclaw.js";
import { readPlainInstallation } from "./plain-config.js";

interface Outcome {
  changes: Edit[];
  /** The folder that holds the archive. */
  archiveDir: string;
}

export const setup: Command = {
  summary: "Make the changes to OpenClaw's config that TokenRanger needs, and get a model",
  usage: "[--skip-ollama] [--cpu-only] [--candle | --model NAME] [--yes]",
  options: {
    "skip-ollama": { type: "boolean", about: "Set up no Ollama and no model" },
    "cpu-only": { type: "boolean", about: "Look for no GPU, and run any model on the CPU" },
    candle: { type: "boolean", about: "Download a model that runs with no Ollama" },
    model: { type: "string", about: "The model to use" },
    yes: { type: "boolean", short: "y", about: "Agree to every offer, such as to install Ollama" },
  },

  async run({ flags, options: { model } }, { api, dir, settings }) {
    if (model?.trim() === "") throw new UsageError("--model takes a name");
    if (model && flags.candle) throw new UsageError("give --candle or --model, not both");

    let data: Outcome & Provision & { advice: Finding[] };
    if (api) {
      // Change nothing for a plugin that could not work.
      await new (addon().Engine)(dir, toJson(settings)).checkArchive();
      // First, so that a download that fails or is stopped leaves a working plugin.
      const changes = await setUp(api, dir);
      const { "skip-ollama": skipOllama, "cpu-only": cpuOnly, candle, yes } = flags;
      const options = { model: model?.trim(), skipOllama, cpuOnly, candle, yes };
      const advice = schemaAdvice(api.config, settings);
      data = { changes, archiveDir: dir, advice, ...(await provideModel(api, settings, options)) };
    } else {
      const args = Object.keys(flags).filter((name) => name !== "json");
      if (model) args.push(`model=${model}`);
      data = await runInOpenClaw(["setup", ...args.map((arg) => `--${arg}`)], isInteractive());
    }
    const closing =
      data.changes.length > 0
        ? `TokenRanger is set up. To put it to work, run: ${RESTART}`
        : "TokenRanger is set up. To check on it, run: openclaw tokenranger status";
    const text = asLines([
      ...data.changes.map(describeEdit),
      ...describeProvision(data),
      ...data.advice.map(({ cause, remedy }) => `${cause}\n  ${remedy}`),
      closing,
    ]);
    return { data, text };
  },
};

export const status: Command = {
  summary: "Say whether TokenRanger is really active and, if not, what to type",

  async run(_args, { api, dir, settings }) {
    const installation = api ? { config: api.config, settings, dir } : readPlainInstallation(dir);
    const data = installation
      ? await readStatus(installation)
      : await runInOpenClaw<Status>(["status"]).catch((error) => {
          if (error instanceof Unreachable) return unavailable(error.finding);
          throw error;
        });
    return { data, text: asLines(describeStatus(data)) };
  },
};

export const uninstall: Command = {
  summary: "Give back the context-engine slot and undo setup; the archive is kept",

  async run(_args, { api, dir }) {
    const data: Outcome = api
      ? { changes: await undoSetUp(api, dir), archiveDir: dir }
      : await runInOpenClaw(["uninstall"]);
    const text = asLines([
      ...data.changes.map(describeEdit),
      `TokenRanger no longer compresses. To finish, run: ${RESTART}`,
      `The archive is kept in ${data.archiveDir}, and the agent can still recall from it.`,
      `To remove the plugin's files too, run: openclaw plugins uninstall ${PLUGIN_ID}`,
    ]);
    return { data, text };
  },
};

function describeEdit({ key, before, after, purpose }: Edit): string {
  const show = (value: unknown) => (value === undefined ? "unset" : toJson(value));
  const edit = `${key}: ${show(before)} -> ${show(after)}`;
  return purpose ? `${edit}\n  so that ${purpose}` : edit;
}

function describeProvision({ hardware, choice, failure }: Provision): string[] {
  const lines = hardware ? [describeHardware(hardware)] : [];
  if (choice) return [...lines, describeChoice(choice)];
  if (!failure) return [...lines, "No model was set up. TokenRanger folds without one."];
  return [
    ...lines,
    `No model was set up: ${failure}`,
    "  TokenRanger folds without one. Run setup again to retry, with --candle to need no Ollama.",
  ];
}

function describeHardware({ gpus, cores, freeRamBytes }: Hardware): string {
  const free = (bytes: number) => `${(bytes / 1e9).toFixed(1)} GB free`;
  const named = gpus.map(({ name, freeBytes }) =>
    freeBytes === null ? name : `${name} (${free(freeBytes)})`,
  );
  return `Hardware: ${cores} cores (${free(freeRamBytes)}), ${named.join(", ") || "no GPU"}`;
}
