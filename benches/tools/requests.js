// Scores tool selection on a file of labelled requests.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { selectTools } from "tokenranger";

/** The requests in `tuning` or `held-out`, each with the tools of which it needs one. */
export function requests(set) {
  const lines = readFileSync(join(import.meta.dirname, `${set}.tsv`), "utf8").split("\n");
  return lines
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => line.split("\t"))
    .map(([needs, content]) => ({ needs: needs.split("|"), message: { role: "user", content } }));
}

/** Each request as a conversation of its own. The loader's tokens count against the cut. */
export async function score(tools, set) {
  const all = await selectTools(tools, []);
  const results = [];
  for (const { needs, message } of requests(set)) {
    const { omitted, tokensAfter } = await selectTools(tools, [message]);
    const kept = needs.some((name) => !omitted.includes(name));
    results.push({ kept, tokensAfter, offered: tools.length - omitted.length });
  }
  const mean = (key) => results.reduce((sum, result) => sum + result[key], 0) / results.length;
  return {
    requests: results.length,
    keptPercent: 100 * mean("kept"),
    toolsOffered: mean("offered"),
    cutPercent: 100 * (1 - mean("tokensAfter") / all.tokensBefore),
    slimmingPercent: 100 * (1 - all.tokensAfter / all.tokensBefore),
    ofSlimmedPercent: 100 * (1 - mean("tokensAfter") / all.tokensAfter),
  };
}
