// Tells the engine when a chat model answers, so that it can ready its own or keep out of the way.
//
// These return at once and never throw. A paused session counts too: it shares the machine.

import type { Native } from "../addon.js";
import type { HostConfig } from "../host/types.js";
import { isHousekeeping, type Runtime } from "./runtime.js";

/** It may be called more than once for a turn. */
export function startBackgroundWork(
  runtime: Runtime,
  sessionKey: string,
  provider: string | undefined,
  config: HostConfig | undefined,
): void {
  if (isHousekeeping({ sessionKey })) return;
  const baseUrl = provider && config?.models?.providers?.[provider]?.baseUrl;
  tell(runtime, (engine) => engine.prepare(sessionKey, provider, baseUrl));
}

export function resumeBackgroundWork(runtime: Runtime, sessionKey: string): void {
  tell(runtime, (engine) => engine.answerEnded(sessionKey));
}

function tell(runtime: Runtime, call: (engine: Native.Engine) => void): void {
  try {
    call(runtime.engine());
  } catch {
    // There is no engine, which the turn itself reports.
  }
}
