// Conversations of 30 turns in real OpenClaw, each billed with the plugin and without it.

import { countTokens } from "../../dist/index.js";
import { partFiles, testLog } from "./samples.js";
import { exec, read, recall, Scenario } from "./scenario.js";
import { until } from "./until.js";

const TURNS = 30;

const files = {
  ...partFiles(TURNS, 170),
  "test.log": testLog(400),
  // Longer than the host lets through.
  "all-tests.log": testLog(2_500),
  "run-tests.sh": 'cat "$1"; exit 1',
};

/** A tokenizer that the plugin does not know: it gives a tenth more than o200k. */
export const privateTokenizer = (text) => Math.ceil(1.1 * countTokens(text));

/** Starts two gateways. The function that comes with them plays a conversation in both. */
export async function twoGateways(t) {
  const sides = await Promise.all([
    Scenario.bare(t, { files }),
    Scenario.install(t, { files }).then(async (scenario) => {
      await scenario.gateway.openclaw("tokenranger", "setup");
      return scenario;
    }),
  ]);
  const [, scenario] = sides;

  async function compare(session, options = {}) {
    const [without, requests] = await Promise.all(
      sides.map((side) => play(side, side === scenario, session, options)),
    );
    const calls = requests.filter(isAgentCall);
    if (options.isBookedLate) await scenario.turn(session, "Thanks.");
    const stats = await until("the last turn to be booked", async () => {
      const printed = await scenario.gateway.tokenranger("stats", "--session", session, "--json");
      const stats = JSON.parse(printed);
      return stats.total.calls >= calls.length && stats;
    });
    const billedPercent = 100 * (1 - dollarsOf(requests) / dollarsOf(without));
    const ledgerPercent = 100 * stats.total.estimatedSaving.dollarShare;
    return { calls, stats, billedPercent, ledgerPercent };
  }
  return { gateway: scenario.gateway, compare };
}

export function dollarsOf(requests) {
  return requests.reduce((sum, { dollars }) => sum + dollars, 0);
}

/** `configure` edits the gateway's config, and `beforeTurn` is given each turn's number. */
async function play(scenario, hasPlugin, session, options) {
  const { count = privateTokenizer, configure = () => {}, beforeTurn = () => {} } = options;
  const { gateway, provider, requests } = scenario;
  await gateway.stop();
  gateway.editConfig(configure);
  provider.count = count;
  await gateway.start();
  const earlier = requests.length;
  for (let n = 1; n <= TURNS; n++) {
    await beforeTurn(n);
    await scenario.turn(session, ...turn(n, hasPlugin));
  }
  return requests.slice(earlier);
}

/** The host's own requests, for titles, summaries and notes, are billed but are in no turn. */
function isAgentCall({ tools }) {
  return tools.some(({ name }) => name === "exec");
}

function turn(n, hasPlugin) {
  if (n % 9 === 0) {
    const lookBack = hasPlugin ? [recall({ query: `part${n - 7}_150` })] : [];
    return [`Check part ${n - 7} again.`, ...lookBack];
  }
  if (n % 5 === 0) {
    return ["Run the tests.", exec(`sh run-tests.sh ${n === 10 ? "all-tests" : "test"}.log`)];
  }
  return [`Review part ${n}.`, read(`part${n}.js`)];
}
