// `tokenranger replay`, as a user types it.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { advice, goodSummary } from "./support/advice.js";
import { MockOllama } from "./support/mock-ollama.js";
import { filesIn, ROOT, temporaryDir } from "./support/package.js";
import { replay, saveLines } from "./support/replay.js";
import { readingTurn } from "./support/samples.js";

const SAMPLE = join(ROOT, "examples", "conversation.jsonl");
const DAILY = [1, 2, 3, 4].flatMap((n) => readingTurn(n, Date.UTC(2026, 0, n)));

test("it shows progress, prints what the manual quotes, and writes nothing", async () => {
  const home = temporaryDir();
  const { status, stdout, stderr } = await replay([SAMPLE], { HOME: home });
  assert.equal(status, 0);
  assert.match(stderr, /^Replayed 1 of 1 transcripts, 14 model calls$/m);
  const [, quoted] = readFileSync(join(ROOT, "docs", "replay.md"), "utf8").match(
    /^ {4}(Tokens: .*?)\n\n/ms,
  );
  for (const line of quoted.split("\n")) assert.ok(stdout.includes(line.trim()), line);
  assert.deepEqual(filesIn(home), []);
});

test("each of several settings is a run of its own", async () => {
  const tried = ["current", "toolOutput=off,minPromptLength=9000000", '{"toolOutput":"off"}'];
  const args = [SAMPLE, ...tried.flatMap((settings) => ["--settings", settings])];
  const { report } = await replay([...args, "--json"]);
  const [nothing, foldsOnly] = report.alternatives.map(({ total }) => total);
  assert.deepEqual(
    [report, ...report.alternatives].map(({ settings }) => settings),
    tried,
  );
  assert.deepEqual([nothing.folds, nothing.reductions, foldsOnly.reductions], [0, 0, 0]);
  assert.ok(nothing.billCut < 0, "the recall tool's schema is a loss");
  assert.ok(report.total.reductions > 0 && foldsOnly.folds > 0);
  assert.match((await replay(args)).stdout, /^Settings +Calls.*\ncurrent +14 /m);
});

test("a model that is asked for writes summaries, and its failure is no quiet fallback", async (t) => {
  const mock = await MockOllama.start({ reply: goodSummary });
  t.after(() => mock.stop());
  const args = [saveLines(advice(3)), "--json", "--settings"];
  const settings = `compressionStrategy=full ollamaUrl=${mock.url}`;
  assert.equal((await replay([...args, settings])).report.total.summaries, 3);

  mock.reply = { status: 500, error: "out of memory" };
  const { status, stderr } = await replay([...args, settings]);
  assert.equal(status, 1);
  assert.match(stderr, /out of memory/);
});

test("the user's own rules are read", async () => {
  const env = { OPENCLAW_STATE_DIR: temporaryDir() };
  const rules = join(env.OPENCLAW_STATE_DIR, "tokenranger", "rules");
  mkdirSync(rules, { recursive: true });
  writeFileSync(join(rules, "mine.toml"), "[broken");
  const { status, stderr } = await replay([SAMPLE], env);
  assert.equal(status, 1);
  assert.match(stderr, /mine\.toml/);
  assert.equal(filesIn(env.OPENCLAW_STATE_DIR).length, 1, "the fault is not recorded as health");
});

test("the gate passes at the figure, and fails just above it", async () => {
  const { billCut, stepsGrounded } = (await replay([SAMPLE, "--json"])).report.total;
  const gate = (saving) =>
    replay([SAMPLE, "--min-saving", `${saving}%`, "--min-grounded", `${stepsGrounded}`]);
  assert.equal((await gate(billCut)).status, 0);
  const missed = await gate(billCut + 0.1);
  assert.equal(missed.status, 1);
  assert.ok(missed.stdout.includes(`Failed: current: the saving is ${billCut}%, below`));
});

test("a mistake in the options is named", async () => {
  for (const [args, status, message] of [
    [["--min-grounded", "0.95"], 2, /ambiguous. Write 95% or 0.95%/],
    [["--min-saving", "half"], 2, /percentage up to 100, not "half"/],
    [["--window", "200.000"], 2, /whole number from 1000/],
    [["--cache-retention", "1h"], 2, /none, short or long/],
    [["--settings", "aggressive"], 2, /KEY=VALUE/],
    [["--settings", "toolOutput=most"], 1, /setting "toolOutput"/],
    [["--question", "Why?"], 2, /--judge URL and --judge-model/],
    [["no-such-file"], 1, /there is no file or folder no-such-file/],
  ]) {
    const result = await replay([SAMPLE, ...args]);
    assert.equal(result.status, status, args.join(" "));
    assert.match(result.stderr, message);
  }
  assert.match((await replay([])).stderr, /OpenClaw has no sessions in .*name transcripts/);
});

test("in a folder, other JSON is passed over and a broken file fails alone", async () => {
  const dir = temporaryDir();
  mkdirSync(join(dir, "deeper"));
  saveLines(DAILY, join(dir, "deeper"));
  const other = saveLines([{ theme: "dark" }], dir, "settings.json");
  const { status, report } = await replay([dir, "--json"]);
  assert.deepEqual([status, report.total.calls], [0, 8]);
  assert.match(report.notes[0], /left out: 1/);
  assert.match((await replay([other])).stderr, /settings\.json: no model's answer was found/);

  writeFileSync(join(dir, "broken.jsonl"), '{"role":\n{"role":"user"}\n');
  const broken = await replay([dir, "--json"]);
  assert.deepEqual([broken.status, broken.report.total], [1, report.total]);
  assert.match(broken.report.failures[0], /broken\.jsonl: invalid JSON/);
});

/** A judge that knows only what it is shown: it answers with the line that has the name asked for. */
async function judged(t, reply, ...args) {
  const judge = await MockOllama.start({ reply });
  t.after(() => judge.stop());
  const options = ["--judge", judge.url, "--judge-model", judge.model, "--json", ...args];
  const result = await replay([saveLines(DAILY), ...options], { TOKENRANGER_JUDGE_KEY: "k-71" });
  return { ...result, judge };
}

function lookUp({ messages: [, { content }] }) {
  const [context, name] = content.split("</conversation>\n\n");
  if (name === undefined) return content.match(/part\d_\d+/)?.[0] ?? "nowhere";
  return context.match(new RegExp(`${name}, (\\d+)`))?.[1] ?? "UNKNOWN";
}

test("the judge finds what was folded away, and that one recall brings it back", async (t) => {
  const asked = ["part4_150", "part1_150", "part9_150"].flatMap((name) => ["--question", name]);
  const { report, judge } = await judged(t, lookUp, ...asked);
  const { questions, sameAnswers, sameAnswersWithRecall } = report.total;
  assert.deepEqual([questions, sameAnswers, sameAnswersWithRecall], [2, 50, 100]);
  assert.deepEqual(report.conversations[0].differences, [
    {
      question: "part1_150",
      original: "850",
      compressed: "UNKNOWN",
      withRecall: "850",
      isSameWithRecall: true,
    },
  ]);
  assert.equal(judge.chats[0].headers.authorization, "Bearer k-71");
});

test("the judge writes its own questions, and is shown no more than fits it", async (t) => {
  const { report, judge } = await judged(t, lookUp, "--questions", "4", "--judge-tokens", "10k");
  assert.equal(report.total.questions, 2, "only two files had been read by then");
  assert.ok(!JSON.stringify(judge.chats).includes("part3_"));
});

test("a judge that fails costs no other figure", async (t) => {
  const { status, report } = await judged(t, { status: 401, error: "no" });
  assert.deepEqual([status, report.total.calls, report.total.sameAnswers], [1, 8, null]);
  assert.match(report.failures[0], /the judge failed: .*refused the credentials/);
});
