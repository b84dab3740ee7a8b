// What a model that hangs costs its callers.

import { compress } from "tokenranger";
import { advice, adviceTurn, NEXT_QUESTION } from "../../__test__/support/advice.js";
import { MockOllama } from "../../__test__/support/mock-ollama.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import { percentile, time } from "../measure.js";

const TIMEOUT_MS = 1_000;

async function withHangingModel(measure) {
  const mock = await MockOllama.start({ reply: { hang: true } });
  try {
    return await measure({ ollamaUrl: mock.url, compressionStrategy: "full" });
  } finally {
    await mock.stop();
  }
}

async function turnStarts(settings) {
  const session = (await loadPlugin({ settings })).session("timed");
  const history = [];
  const samples = [];
  for (let n = 0; n < 300; n++) {
    samples.push(await time(() => session.assemble(history, 12_000)));
    const turn = adviceTurn(n, Date.now() + n * 10);
    await session.commit(turn);
    history.push(...turn);
  }
  return [percentile(samples, 50), percentile(samples, 99)];
}

async function assemble() {
  await turnStarts({});
  const [noModelP50Ms, noModelP99Ms] = await turnStarts({});
  const [hangingP50Ms, hangingP99Ms] = await withHangingModel(turnStarts);
  return { noModelP50Ms, hangingP50Ms, noModelP99Ms, hangingP99Ms };
}

function overrun(turns) {
  const messages = [...advice(turns), NEXT_QUESTION];
  return withHangingModel(async (settings) => {
    const ms = await time(() => compress(messages, { ...settings, timeoutMs: TIMEOUT_MS }));
    return ms - TIMEOUT_MS;
  });
}

async function deadline() {
  return { turns12Ms: await overrun(12), turns2000Ms: await overrun(2_000) };
}

export default [
  [
    "hangingAssemble",
    "The start of each of 300 turns, with no model and with one that hangs",
    assemble,
  ],
  ["deadline", "How long after its deadline compress() returns", deadline],
];
