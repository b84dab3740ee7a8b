import type { Runtime } from "./runtime.js";

export function registerModels(_runtime: Runtime): void {}
