// The OpenClaw plugin's entry: registers each handler, and does no other work.
//
// Nothing that it imports may need an npm package: a plugin installed from a folder has none.

import { outputCapInEffect } from "../host/output-cap.js";
import type { PluginApi } from "../host/types.js";
import { PLUGIN_ID, RECALL_TOOL } from "../package.js";
import { OUTPUT_CAP_KEY } from "../setup/changes.js";
import { receiptFile } from "../setup/records.js";
import { createContextEngine } from "./context-engine.js";
import { registerDashboard } from "./dashboard.js";
import {
  afterTurnAdapter,
  isEarlyHost,
  registerBeforeAgentStart,
  withSessions,
} from "./early-host.js";
import { registerHarness } from "./harness.js";
import { registerLifecycle } from "./lifecycle.js";
import { createMiddleware } from "./middleware.js";
import { createRecallTool } from "./recall-tool.js";
import { Runtime } from "./runtime.js";
import { registerSlashCommand } from "./slash-command.js";

export default {
  id: PLUGIN_ID,
  name: "TokenRanger",

  register(api: PluginApi): void {
    const runtime = new Runtime(api);
    registerCommandLine(runtime);
    // In these modes the host wants only descriptions, and `api.runtime` throws.
    if (api.registrationMode === "cli-metadata" || api.registrationMode === "setup-only") return;

    const isEarly = isEarlyHost(api);
    if (isEarly) registerBeforeAgentStart(runtime);
    const adapt = isEarly ? afterTurnAdapter(runtime) : undefined;
    api.registerContextEngine(PLUGIN_ID, async ({ config }) => {
      const engine = await createContextEngine(runtime, config);
      return adapt?.(engine) ?? engine;
    });
    api.registerTool((context) => createRecallTool(runtime, context), { name: RECALL_TOOL });
    const reducesToolOutput = mayReduceToolOutput(runtime);
    if (reducesToolOutput) {
      const middleware = createMiddleware(runtime);
      api.registerAgentToolResultMiddleware(
        isEarly ? withSessions(runtime, middleware) : middleware,
        { runtimes: ["openclaw"] },
      );
    }
    registerHarness(runtime);
    registerDashboard(runtime);
    registerSlashCommand(runtime);
    registerLifecycle(runtime, reducesToolOutput);
  },
};

function mayReduceToolOutput(runtime: Runtime): boolean {
  try {
    const capWrittenAt = receiptFile.read(runtime.dir)?.[OUTPUT_CAP_KEY.key]?.at;
    return outputCapInEffect(capWrittenAt);
  } catch (error) {
    runtime.noteFault("start", error);
    return false;
  }
}

/** Hands everything after `openclaw tokenranger` to the parser that the `tokenranger` bin uses. */
function registerCommandLine(runtime: Runtime): void {
  const { api } = runtime;
  const description = "Set up and inspect the TokenRanger context compressor";
  api.registerCli(
    ({ program }) => {
      program
        .command(PLUGIN_ID)
        .description(description)
        .helpOption(false)
        .allowUnknownOption()
        .argument("[arguments...]")
        .action(async (args: string[]) => {
          const { main } = await import("../cli/main.js");
          const { dir, settings } = runtime;
          process.exitCode = await main(args, { dir, settings, api });
        });
    },
    // Output is often piped, so the host's own messages must stay out of it.
    {
      descriptors: [
        { name: PLUGIN_ID, description, hasSubcommands: true, machineOutput: () => true },
      ],
    },
  );
}
