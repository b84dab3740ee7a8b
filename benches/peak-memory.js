// Prints how far reducing a log raises peak resident memory. The argument is the log's file.

import { readFileSync } from "node:fs";
import { reduce } from "tokenranger";
import { buildLog } from "./build-log.js";

await reduce(buildLog(10_000));
globalThis.gc();
const before = process.memoryUsage.rss();
await reduce({ text: readFileSync(process.argv[2], "utf8"), failed: true });
console.log(JSON.stringify({ mb: (process.resourceUsage().maxRSS * 1024 - before) / 1e6 }));
