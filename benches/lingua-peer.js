// compressText in a process of its own, answering each line of JSON as the Python peer does.

import { createInterface } from "node:readline";
import { compressText } from "tokenranger";

const protect = process.argv[2] === "protected";

for await (const line of createInterface(process.stdin)) {
  const { text, rate } = JSON.parse(line);
  const start = performance.now();
  const result = await compressText(text, { rate, protect, device: "cpu" });
  const ms = performance.now() - start;
  const peakMb = (process.resourceUsage().maxRSS * 1024) / 1e6;
  console.log(JSON.stringify({ ...result, ms, peakMb }));
}
