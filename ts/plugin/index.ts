// The OpenClaw plugin's entry: registers each handler, and does no other work.
//
// It imports no npm package, since a plugin installed from a folder has none.

import { outputCapInEffect } from "../host/output-cap.js";
import type { PluginApi } from "../host/types.js";
import { PLUGIN_ID, RECALL_TOOL } from "../package.js";
import { createContextEngine } from "./context-engine.js";
import { createMiddleware } from "./middleware.js";
import { createRecallTool } from "./recall-tool.js";
import { Runtime } from "./runtime.js";

export default {
  id: PLUGIN_ID,
  name: "TokenRanger",

  register(api: PluginApi): void {
    const runtime = new Runtime(api);
    api.registerContextEngine(PLUGIN_ID, ({ config }) => createContextEngine(runtime, config));
    api.registerTool((context) => createRecallTool(runtime, context), { name: RECALL_TOOL });
    if (outputCapInEffect()) {
      api.registerAgentToolResultMiddleware(createMiddleware(runtime), { runtimes: ["openclaw"] });
    }
  },
};
