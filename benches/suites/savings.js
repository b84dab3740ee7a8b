// `npm run bench -- savings`: the ledger's saving beside the billed one, in real OpenClaw.

import { setTimeout as sleep } from "node:timers/promises";
import { countByLength } from "../../__test__/support/provider.js";
import { twoGateways } from "../../__test__/support/two-bills.js";

const PAUSE_SECONDS = 12;

/** Each goes on from the config of the one before. */
const CONVERSATIONS = {
  byLength: { count: countByLength },
  pruned: {
    isBookedLate: true,
    configure({ agents }) {
      agents.defaults.contextPruning = { mode: "cache-ttl", ttl: `${PAUSE_SECONDS}s` };
    },
    beforeTurn: (n) => n === 26 && sleep(1_000 * PAUSE_SECONDS),
  },
  compacted: {
    configure({ agents, models }) {
      agents.defaults.contextPruning = { mode: "off" };
      // The scripted summary would not pass the host's own checks of it.
      agents.defaults.compaction = { ...agents.defaults.compaction, mode: "default" };
      models.providers.anthropic.models[0].contextWindow = 100_000;
    },
  },
};

async function compareBills() {
  const [cleanups, figures] = [[], {}];
  try {
    const { compare } = await twoGateways({ after: (cleanup) => cleanups.push(cleanup) });
    for (const [name, options] of Object.entries(CONVERSATIONS)) {
      const bills = await compare(`agent:main:${name.toLowerCase()}`, options);
      figures[`${name}Billed`] = bills.billedPercent;
      figures[`${name}Ledger`] = bills.ledgerPercent;
    }
    return figures;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

export default [["savings", "The saving over 30 turns, in percent of the bill", compareBills]];
