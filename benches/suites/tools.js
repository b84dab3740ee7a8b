// `npm run bench -- tools`: the embedded scorer on the tools of real MCP servers.

import { selectTools } from "tokenranger";
import { percentile, time } from "../measure.js";
import { requests, score } from "../tools/requests.js";
import { realTools } from "../tools/servers.js";

const tools = await realTools();
const messages = requests("tuning").map(({ message }) => message);
const renamed = (copy) => tools.map((tool) => ({ ...tool, name: `s${copy}${tool.name}` }));

async function times(list, conversations) {
  const samples = [];
  for (const one of conversations) samples.push(await time(() => selectTools(list, one)));
  return samples;
}

function conversation(turns, from = 0) {
  const turn = (_, n) => [
    messages[((from + n) * 17) % messages.length],
    { role: "assistant", content: "Done." },
  ];
  return Array.from({ length: turns }, turn).flat().slice(0, -1);
}

async function speed() {
  const single = messages.map((message) => [message]);
  const tenfold = Array.from({ length: 10 }, (_, copy) => renamed(copy)).flat();
  const warm = await times(tools, single);
  const unseen = [];
  for (let copy = 10; copy < 15; copy++) unseen.push(...(await times(renamed(copy), [single[0]])));
  return {
    medianMs: percentile(warm, 50),
    p95Ms: percentile(warm, 95),
    newListMs: percentile(unseen, 50),
    turns100Ms: percentile(await times(tools, Array(15).fill(conversation(100))), 50),
    tools1460Ms: percentile(await times(tenfold, single.slice(0, 15)), 50),
  };
}

/** Unrelated requests, which is the worst case for a set that only grows. */
async function growth() {
  const cuts = {};
  for (const turns of [1, 3, 10]) {
    const starts = Array.from({ length: 20 }, (_, n) => n * turns);
    const results = await Promise.all(
      starts.map((from) => selectTools(tools, conversation(turns, from))),
    );
    const kept = results.reduce((sum, one) => sum + one.tokensAfter / one.tokensBefore, 0);
    cuts[`turn${turns}Percent`] = 100 * (1 - kept / results.length);
  }
  return cuts;
}

export default [
  [
    "tuning",
    `${tools.length} tools, on the requests that it was tuned on`,
    () => score(tools, "tuning"),
  ],
  ["heldOut", "The same on the held-out requests", () => score(tools, "held-out")],
  ["growth", "The cut after some turns, each on a new subject", growth],
  ["selectTools", "selectTools() from Node, JSON in and out", speed],
];
