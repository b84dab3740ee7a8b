// Prints what loading the plugin costs, up to its first folded view.
// OpenClaw's own modules are loaded beforehand, as they are in a gateway.

import { conversation } from "../__test__/support/samples.js";
import { loadPlugin } from "../__test__/support/stand-in.js";
import { time } from "./measure.js";

for (const module of ["core", "agent-harness-runtime", "logging-core", "routing"]) {
  await import(`openclaw/plugin-sdk/${module}`);
}
const history = conversation(12);
globalThis.gc();
const before = process.memoryUsage.rss();

let plugin;
const loadMs = await time(async () => {
  plugin = await loadPlugin();
  await plugin.start();
});
const firstFoldMs = await time(() => plugin.session("first").assemble(history, 12_000));
const residentMb = (process.memoryUsage.rss() - before) / 1e6;
console.log(JSON.stringify({ loadMs, firstFoldMs, residentMb }));
