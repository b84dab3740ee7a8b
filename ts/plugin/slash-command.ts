// `/tokenranger` in a chat.

import { messageOf } from "../addon.js";
import type { CommandContext } from "../host/types.js";
import { PLUGIN_ID } from "../package.js";
import { describeStatus, readStatus } from "../setup/status.js";
import { mode, model, saveSettings } from "./model-commands.js";
import { chatStats, chatUsage } from "./reports.js";
import type { Runtime } from "./runtime.js";

const USAGE = [
  "/tokenranger: settings and state",
  "/tokenranger stats: what was paid, and what was saved",
  "/tokenranger usage: what fills the context window",
  "/tokenranger no (or off): leave this session uncompressed",
  "/tokenranger yes (or on): compress it again",
  "/tokenranger toggle: turn TokenRanger off or on everywhere, and save that",
  "/tokenranger mode [auto | cpu | gpu | remote]: show or save where the model runs",
  "/tokenranger model [NAME | none]: list the models, or save which one summarises",
].join("\n");

export function registerSlashCommand(runtime: Runtime): void {
  runtime.api.registerCommand({
    name: PLUGIN_ID,
    description: "Show TokenRanger's state and savings, choose its model, or turn it off and on",
    acceptsArgs: true,
    requiredScopes: ["operator.write"],
    handler: async (context) => ({
      text: await answer(runtime, context).catch((error) => `TokenRanger: ${messageOf(error)}`),
    }),
  });
}

async function answer(runtime: Runtime, context: CommandContext): Promise<string> {
  const args = context.args?.trim() ?? "";
  const [command = ""] = args.split(/\s/, 1);
  const operand = args.slice(command.length).trim();
  if (/^mode$/i.test(command)) return mode(runtime, context, operand);
  if (/^models?$/i.test(command)) return model(runtime, context, operand);

  switch (args.toLowerCase()) {
    case "":
    case "status":
      return describe(runtime, context);
    case "stats":
      return chatStats(runtime, context);
    case "usage":
      return chatUsage(runtime, context);
    case "no":
    case "off":
      return setPaused(runtime, context, true);
    case "yes":
    case "on":
      return setPaused(runtime, context, false);
    case "toggle":
      return toggle(runtime, context);
    default:
      return USAGE;
  }
}

async function describe(runtime: Runtime, context: CommandContext): Promise<string> {
  const { dir, settings } = runtime;
  const liveEngine = () => runtime.engine();
  const status = await readStatus({ config: context.config, settings, dir, liveEngine });
  const lines = describeStatus(status);
  if (runtime.isPaused(context)) {
    lines.splice(1, 0, "It is off in this session. To turn it on, type: /tokenranger yes");
  }
  return lines.join("\n");
}

function setPaused(runtime: Runtime, context: CommandContext, paused: boolean): string {
  if (!context.sessionKey) throw new Error("this chat has no session yet. Send a message first.");
  runtime.setPaused(context, paused);
  if (paused) return "TokenRanger is off in this session. To turn it on, type: /tokenranger yes";
  return runtime.enabled
    ? "TokenRanger is on in this session."
    : "TokenRanger is toggled off everywhere. To turn it on, type: /tokenranger toggle";
}

async function toggle(runtime: Runtime, context: CommandContext): Promise<string> {
  const enabled = !runtime.enabled;
  await saveSettings(runtime, context, { enabled });
  return enabled
    ? "TokenRanger is on. This is saved."
    : "TokenRanger is off everywhere. This is saved. What was cut can still be recalled.";
}
