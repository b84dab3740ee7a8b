// `npm run bench -- replay`: the command from start to exit, on generated conversations.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, temporaryDir } from "../../__test__/support/package.js";
import { conversation } from "../../__test__/support/samples.js";
import { medians } from "../measure.js";

function save(conversations) {
  const file = join(temporaryDir(), "conversations.jsonl");
  writeFileSync(file, conversations.map((messages) => JSON.stringify({ messages })).join("\n"));
  return file;
}

function replay(file) {
  const options = { env: { OPENCLAW_STATE_DIR: temporaryDir() }, stdio: "ignore" };
  const bin = join(ROOT, "dist", "cli", "bin.js");
  return () => execFileSync(process.execPath, [bin, "replay", file], options);
}

async function commandLine() {
  const [sampleMs, turns100Ms, turns1000Ms, hundredOf10Ms] = await medians(
    3,
    replay(join(ROOT, "examples", "conversation.jsonl")),
    replay(save([conversation(100, 100)])),
    replay(save([conversation(1_000, 100)])),
    replay(save(Array.from({ length: 100 }, () => conversation(10, 100)))),
  );
  return { sampleMs, turns100Ms, turns1000Ms, hundredOf10Ms };
}

export default [["replay", "tokenranger replay, from start to exit", commandLine]];
