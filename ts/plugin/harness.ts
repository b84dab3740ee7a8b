import type { Runtime } from "./runtime.js";

export function registerHarness(_runtime: Runtime): void {}
