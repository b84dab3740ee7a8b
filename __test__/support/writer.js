// A process that plays turns into an archive, and prints each reference as it is handed out.
// Arguments: the archive's folder, a session's name, the number of turns.

import { writeSync } from "node:fs";
import { addon } from "../../dist/addon.js";
import { readingTurn, testLog } from "./samples.js";

const [dir, name, turns] = process.argv.slice(2);
const engine = new (addon().Engine)(dir, "{}");
const session = { id: name, key: name, incognito: false };
const print = (fact) => writeSync(1, `${JSON.stringify({ session: name, ...fact })}\n`);
const history = [];

// No file's mode binds root.
if (process.env.AS_NOBODY && process.geteuid() === 0) process.seteuid(65534);

async function playTurn(n) {
  const now = Date.now();
  const unseen = await engine.unseen(session, history);
  const fresh = unseen.map((index) => ({ index, json: history[index] }));
  const turn = { stamps: history, fresh, prompt: "Go on.", now, canRecall: true, paused: false };
  const { parts } = await engine.assemble(session, { ...turn, tokenBudget: 3_000 });
  const digest = parts?.[0].digest ?? "";
  for (const [, ref, text] of digest.matchAll(/\[(T\d+):user[^\]]*\] (.+)/g)) print({ ref, text });

  const text = `test ${name}::turn_${n} ... ok\n`;
  const output = { tool: "exec", arguments: '{"command":"cargo test"}', failed: true };
  const log = testLog(300).replace("test parser::case_000090", `${text}$&`);
  const shown = await engine.reduce(session, { ...output, text: log }, { id: `call${n}`, now });
  print({ ref: shown.match(/ref=(R\d+)/)[1], text });

  const messages = readingTurn(n, now, 60).map((message) => JSON.stringify(message));
  history.push(...messages);
  await engine.commit(session, { stamps: messages, messages, now });
}

for (let n = 1; n <= Number(turns); n++) {
  await playTurn(n).catch((error) => print({ error: error.message }));
}
