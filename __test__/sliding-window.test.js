// The host hands an engine only the newest part of a long history.

import assert from "node:assert/strict";
import { test } from "node:test";
import { conversation } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";

const MESSAGES_PER_TURN = 4;
/** Not a whole number of turns: the host cuts by size. */
const HANDED_OVER = 37;

test("what slides out of the host's history stays in the digest, and recallable", async () => {
  const session = (await loadPlugin()).session("sliding");
  const history = conversation(30);
  let view;
  for (let end = 0; end < history.length; end += MESSAGES_PER_TURN) {
    view = await session.assemble(history.slice(0, end).slice(-HANDED_OVER), 12_000);
    await session.commit(history.slice(end, end + MESSAGES_PER_TURN));
  }
  assert.match(view.messages[0].content[0].text, /\[T1:user\|\d+c\] Please review part 1 of/);
  assert.match(await session.recall({ query: "part1_150" }), /row\.part1_150,/);
});
