import type { Runtime } from "./runtime.js";

export function registerDashboard(_runtime: Runtime): void {}
