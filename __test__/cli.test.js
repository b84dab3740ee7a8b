// The `tokenranger` executable and the installer, on a machine with no OpenClaw.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, temporaryDir } from "./support/package.js";
import { FAILURE, testLog } from "./support/samples.js";

const SAMPLE = join(ROOT, "examples", "conversation.jsonl");
const LOG = testLog(600);

const home = temporaryDir();
const env = { HOME: home, PATH: temporaryDir() };

function tokenranger(args, input = "", encoding = "utf8") {
  const bin = join(ROOT, "dist", "cli", "bin.js");
  return spawnSync(process.execPath, [bin, ...args], { env, cwd: home, input, encoding });
}

function save(name, content) {
  writeFileSync(join(home, name), content);
  return name;
}

test("compress more than halves the sample, and keeps the user's words", () => {
  const { messages, tokensBefore, tokensAfter } = JSON.parse(
    tokenranger(["compress", SAMPLE, "--json"]).stdout,
  );
  assert.ok(tokensAfter < tokensBefore / 2, `${tokensBefore} to ${tokensAfter}`);
  assert.match(JSON.stringify(messages), /Never touch migrations\/, and add no dependencies/);
});

test("compress gives the same result however the conversation was saved", () => {
  const lines = readFileSync(SAMPLE, "utf8").trimEnd().split("\n");
  const expected = tokenranger(["compress", SAMPLE]).stdout;
  assert.match(expected, /Before: [\d,]+ tokens\nAfter: +[\d,]+ tokens, \d+% fewer/);
  for (const file of [
    save("windows.jsonl", `\uFEFF${lines.join("\r\n\r\n")}\r\n`),
    save(
      "array.json",
      JSON.stringify(
        lines.map((line) => JSON.parse(line)),
        null,
        2,
      ),
    ),
  ]) {
    assert.equal(tokenranger(["compress", file]).stdout, expected, file);
  }
  assert.equal(tokenranger(["compress", "-"], lines.join("\n")).stdout, expected);
});

test("a file that cannot be compressed is named, with the cause", () => {
  const broken = save("broken.jsonl", '{"role":"user","content":"hi"}\n{"role": oops}\n');
  for (const [file, cause] of [
    [broken, /line 2/],
    ["absent.json", /no such file/],
    [".", /it is a folder/],
    ["/dev/zero", /limit of 200 MB/],
  ]) {
    const { status, stdout, stderr } = tokenranger(["compress", file]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.ok(stderr.startsWith(`tokenranger compress: ${file}: `), stderr);
    assert.match(stderr, cause);
  }
});

test("reduce writes the result to standard output, and explains itself apart from it", () => {
  const { stdout, stderr } = tokenranger(["reduce", "--command", "cargo test", "--explain"], LOG);
  assert.ok(stdout.includes(FAILURE) && stdout.length < LOG.length / 5);
  assert.match(stderr, /level: +balanced\nstrategy: .+\nrule: .+\nlines: +602 -> \d+\n/);
});

test("reduce --level off is byte-exact, even for what is not UTF-8", () => {
  const bytes = Buffer.concat([Buffer.from(`\uFEFF${LOG}`), Buffer.from([0xff, 0xfe, 0x0d])]);
  assert.deepEqual(tokenranger(["reduce", "--level", "off"], bytes, "buffer").stdout, bytes);
});

test("reduce takes a file, UTF-16 from a Windows pipe, and settings", () => {
  const args = ["reduce", "--command", "cargo test"];
  const piped = tokenranger(args, LOG).stdout;
  assert.ok(piped.includes(FAILURE) && piped.length < LOG.length / 5);
  assert.equal(tokenranger([...args, save("test.log", LOG)]).stdout, piped);
  assert.equal(tokenranger(args, Buffer.from(`\ufeff${LOG}`, "utf16le")).stdout, piped);
  for (const settings of ['keepCommands=["cargo"]', save("off.json", '{"toolOutput":"off"}')]) {
    assert.equal(tokenranger([...args, "--settings", settings], LOG).stdout, LOG);
  }
  assert.match(tokenranger(["reduce", "absent.log"]).stderr, /absent.log: there is no such file/);
});

test("check-rules counts good rules, and names a bad file", () => {
  const builtIn = tokenranger(["check-rules", join(ROOT, "rules"), "--json"]);
  assert.ok(JSON.parse(builtIn.stdout).some(({ rules }) => rules > 0));

  assert.match(tokenranger(["check-rules"]).stdout, /no .toml file/);
  mkdirSync(join(home, ".tokenranger", "rules"), { recursive: true });
  save(".tokenranger/rules/mine.toml", "[[rule]\n");
  const { status, stderr } = tokenranger(["check-rules"]);
  assert.equal(status, 1);
  assert.match(stderr, /mine\.toml/);
});

test("a mistake in the arguments gets the usage, and exit status 2", () => {
  for (const args of [
    ["shrink"],
    ["compress"],
    ["compress", "a", "b"],
    ["reduce", "--fast"],
    ["reduce", "--level", "extreme"],
    ["recall"],
    ["recall", "T1", "--page", "last"],
  ]) {
    const { status, stderr } = tokenranger(args);
    assert.equal(status, 2, args.join(" "));
    assert.match(stderr, /Usage: tokenranger/);
  }
});

test("with no OpenClaw, status, setup and recall say so", () => {
  assert.match(tokenranger(["status"]).stdout, /inactive[\s\S]*not on the PATH[\s\S]*install/);
  assert.equal(tokenranger(["setup"]).status, 1);
  assert.match(tokenranger(["recall", "T1"]).stderr, /nothing has been archived yet/);
});

test("with no OpenClaw, the installer says what it skipped and compresses the sample", () => {
  const bin = temporaryDir();
  symlinkSync(process.execPath, join(bin, "node"));
  for (const tool of ["bash", "dirname", "cat"]) {
    const path = spawnSync("sh", ["-c", `command -v ${tool}`], { encoding: "utf8" }).stdout;
    symlinkSync(path.trim(), join(bin, tool));
  }
  const install = (...args) =>
    spawnSync(join(ROOT, "scripts", "install.sh"), args, {
      env: { ...env, PATH: bin },
      encoding: "utf8",
    });

  const { status, stdout } = install("--cpu-only", "--skip-ollama", "--skip-build");
  assert.equal(status, 0);
  assert.match(stdout, /Skipped[\s\S]*OpenClaw: it is not on the PATH[\s\S]*Before: .+\nAfter: /);
  assert.match(install("--turbo").stderr, /no option --turbo/);
  assert.match(install().stderr, /Rust is needed/);
});

test("a command's help explains each option", () => {
  assert.match(tokenranger(["help", "recall"]).stdout, /^ {2}--lines +Only these lines/m);
});
