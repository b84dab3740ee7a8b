// Follows the start of the gateway and the end of each session.

import { loadSdk } from "../host/sdk.js";
import { PLUGIN_ID } from "../package.js";
import { ENGINE_SLOT, readKey } from "../setup/changes.js";
import { gatewayFile } from "../setup/records.js";
import { forgetView } from "./fallback.js";
import { keyOf, type Runtime } from "./runtime.js";

/** The reasons for which a session's next turn starts afresh. A restart is not one. */
const FRESH_STARTS = new Set(["new", "reset", "idle", "daily"]);

export function registerLifecycle(runtime: Runtime, reducesToolOutput: boolean): void {
  // Services run only in the gateway, so this is how `status` knows that one has the plugin.
  runtime.api.registerService({
    id: PLUGIN_ID,
    async start({ config }) {
      runtime.displaced = !ENGINE_SLOT.accepts(readKey(config, ENGINE_SLOT.key));
      try {
        gatewayFile.write(runtime.dir, { pid: process.pid, reducesToolOutput });
        // Loaded now, so that the first turn does not wait and a broken install is logged at once.
        runtime.engine();
        await loadSdk();
      } catch (error) {
        runtime.noteFault("start", error);
      }
    },
  });

  runtime.api.on("session_end", async (event) => {
    const deleted = event.reason === "deleted";
    if (!deleted && !FRESH_STARTS.has(event.reason ?? "")) return;
    runtime.setPaused(event, false);
    forgetView(keyOf(event));
    await runtime.commitsEnded(event);
    await runtime.attempt("session end", event, ({ engine, session }) =>
      engine[deleted ? "deleteSession" : "endConversation"](session, Date.now()),
    );
  });
}
