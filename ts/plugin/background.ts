// Tells the engine that a turn has begun, so that it can ready its model or keep out of the way.

import type { HostConfig } from "../host/types.js";
import type { Runtime } from "./runtime.js";

/** Returns at once, and never throws. It may be called more than once for a turn. */
export function startBackgroundWork(
  runtime: Runtime,
  sessionKey: string,
  provider: string | undefined,
  config: HostConfig | undefined,
): void {
  if (runtime.isOff({ sessionKey })) return;
  try {
    const baseUrl = provider && config?.models?.providers?.[provider]?.baseUrl;
    runtime.engine().prepare(sessionKey, provider, baseUrl);
  } catch {
    // There is no engine, which the turn itself reports.
  }
}
