// LLMLingua-2 itself, through the Node API and the command line, and against the Python package.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compressText, downloadTextModel } from "tokenranger";
import { blocksIn, runExample } from "../support/examples.js";
import { agreement, installPackage, startPackage } from "../support/llmlingua.js";
import { ROOT, temporaryDir } from "../support/package.js";
import { SLOW } from "../support/slow.js";
import { MEETING, OTHER_LANGUAGES, saidIn } from "../support/texts.js";

const folder = await downloadTextModel();

function tokenranger(args, input) {
  const bin = join(ROOT, "dist", "cli", "bin.js");
  return spawnSync(process.execPath, [bin, ...args], { input, encoding: "utf8" });
}

/** A folder with the model's files, but for those in `replaced`. */
function modelWith(replaced) {
  const dir = temporaryDir();
  for (const file of ["config.json", "tokenizer.json", "model.safetensors"]) {
    if (file in replaced) writeFileSync(join(dir, file), replaced[file]);
    else symlinkSync(join(folder, file), join(dir, file));
  }
  return dir;
}

test("it keeps the informative words, up to the rate", async () => {
  for (const rate of [0.5, 0.7]) {
    const { text, tokensBefore, tokensAfter } = await compressText(MEETING, { rate });
    assert.ok(Math.abs(tokensAfter / tokensBefore - rate) < 0.1, `${rate}: ${text}`);
    assert.match(text, /migration.*database.*Tuesday.*Maria/);
    assert.doesNotMatch(text, /little bit/);
  }
  assert.equal((await compressText(MEETING, { rate: 1 })).text, MEETING);
  for (const text of ["", " \n", "Yes", "```\nonly code\n```\n"]) {
    assert.equal((await compressText(text, { rate: 0.1 })).text, text);
  }
});

test("negations, connectives, paths and amounts stay, and Chinese gains no spaces", async () => {
  const source = "Do not delete src/a_b.rs or pay 1,250.50; 不要删除";
  const { text } = await compressText(source, { rate: 0.1 });
  assert.equal(text, source);

  const chinese = `今天天气很好，路上的人很多，我们聊了很久。${OTHER_LANGUAGES.chinese}`;
  const abridged = (await compressText(chinese, { rate: 0.3 })).text;
  assert.ok(abridged.length < chinese.length, abridged);
  assert.match(abridged, /^\S*请不要删除旧的数据库。$/);
});

test("a guess, a bound or a ban does not become a fact", async () => {
  for (const [source, kept] of [
    ["I would have restarted the server if you had asked.", /would.*restarted.*if.*had/],
    ["The tests might pass once the cache is warm.", /might/],
    ["It has to answer in under 200 ms with at most 4 workers.", /under 200 ms.*at most 4/],
    ["Do not under any circumstances push to the main branch.", /not.*push to the main branch/],
  ]) {
    assert.match((await compressText(source, { rate: 0.3 })).text, kept);
  }
});

test("the manual's example shortens a text", async () => {
  const [example] = blocksIn("docs/lingua.md", "js");
  assert.ok(await runExample(example, { notes: MEETING }, "tokensAfter < tokensBefore"));
});

test("the spans index the JavaScript string", async () => {
  const source = `🙂 ${OTHER_LANGUAGES.russian} 𠮷 ${OTHER_LANGUAGES.chinese}`;
  const { text, spans } = await compressText(source);
  assert.ok(spans.length > 2);
  assert.equal(spans.map((span) => source.slice(...span)).join(""), text);
  assert.ok((await compressText(`half \ud83d a pair. ${MEETING}`)).text.isWellFormed());
});

test("calls at once give what a new process gives, which remembers no scores", async () => {
  const texts = Object.values(OTHER_LANGUAGES).map((text) => `${text} ${text}`);
  const results = await Promise.all([...texts, ...texts].map((text) => compressText(text)));
  for (const [index, text] of texts.entries()) {
    const alone = JSON.parse(tokenranger(["compress", "--text", "--json"], text).stdout);
    assert.deepEqual([results[index], results[index + texts.length]], [alone, alone]);
  }
});

// Left to finish, the first call would take several minutes.
test("a signal stops the work", { timeout: 60_000 }, async () => {
  const long = Array.from({ length: 2000 }, (_, n) => `${n}. ${MEETING}`).join("\n");
  const signal = AbortSignal.timeout(1000);
  await assert.rejects(compressText(long, { signal }), { name: "TimeoutError" });
  assert.match((await compressText(`Afterwards: ${MEETING}`)).text, /Maria/);
});

test("the command reads a file or standard input, and takes a folder as the model", async () => {
  const { text } = await compressText(MEETING, { rate: 0.3 });
  const file = join(temporaryDir(), "notes.txt");
  writeFileSync(file, `\ufeff${MEETING}`);
  assert.equal(tokenranger(["compress", "--text", "--rate", "0.3"], MEETING).stdout, text);
  const args = ["compress", "--text", file, "--rate", "30%", "--model", modelWith({})];
  assert.equal(tokenranger(args).stdout, text);
});

test("a damaged or foreign model is named, with the cause", async () => {
  const config = JSON.parse(readFileSync(join(folder, "config.json"), "utf8"));
  const changed = (fields) => ({ "config.json": JSON.stringify({ ...config, ...fields }) });
  for (const [replaced, message] of [
    [{ "model.safetensors": "version https://git-lfs" }, /cannot load .*model\.safetensors/],
    [{ "tokenizer.json": "{" }, /cannot load .*tokenizer\.json/],
    [changed({ model_type: "xlm-roberta" }), /config\.json: it is of the type xlm-roberta/],
    [changed({ num_hidden_layers: 13 }), /no tensor bert\.encoder\.layer\.12/],
  ]) {
    await assert.rejects(compressText(MEETING, { model: modelWith(replaced) }), message);
  }
  const model = modelWith({});
  rmSync(join(model, "tokenizer.json"));
  await assert.rejects(compressText(MEETING, { model }), /has no tokenizer\.json/);
});

test("unprotected, at least 97% of its decisions are the llmlingua package's", SLOW, async (t) => {
  installPackage();
  const peer = startPackage(folder);
  t.after(peer.stop);
  const texts = [MEETING, ...Object.values(OTHER_LANGUAGES)];
  const severalChunks = [...saidIn(), ...texts].join("\n\n");
  for (const rate of [0.3, 0.5]) {
    for (const text of [severalChunks, ...texts]) {
      const { words } = await peer.compress(text, rate);
      const { spans } = await compressText(text, { rate, protect: false });
      const { same, all } = agreement(text, words, spans);
      assert.ok(same / all >= 0.97, `${same} of ${all} at ${rate}: ${text.slice(0, 40)}`);
      const atAnotherRate = await compressText(text, { rate: rate + 0.2, protect: false });
      assert.ok(agreement(text, words, atAnotherRate.spans).same / all < 0.97);
    }
  }
});
