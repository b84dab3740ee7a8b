// The harness compressor, through Node, the command line and the plugin.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compress, compressPrompt, countTokens } from "../dist/index.js";
import { filesIn, ROOT, temporaryDir } from "./support/package.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";
import { freshWorkspace, livedInWorkspace, realMarkdown } from "./support/workspaces.js";

const tokens = (files) => countTokens(Object.values(files).join("\n"));

function prompt(...args) {
  const bin = join(ROOT, "dist", "cli", "bin.js");
  const env = { ...process.env, OPENCLAW_STATE_DIR: temporaryDir() };
  return spawnSync(process.execPath, [bin, "prompt", ...args], { encoding: "utf8", env });
}

/** The words of each line, but for comments, links and the markup around them. */
function linesOf(markdown) {
  const prose = markdown.replace(/<!--.*?-->|<\/?a\b[^>]*>|(?<=\])\([^)\s]*\)/gs, "");
  return prose.split("\n").map((line) => [line, line.match(/[\p{L}\p{N}]+/gu)?.join(" ")]);
}

test("real Markdown keeps every line's words in order, and its code", async () => {
  const files = realMarkdown();
  assert.ok(files.length > 300);
  const isNavigation =
    /^\s*(([-*+]|\d+\.) +[*_]*\[.*\][*_]*|\[?!\[.*|#+\W*((table of )?contents|toc)\W*)\s*$/i;
  for (const file of files) {
    const given = readFileSync(file, "utf8").replaceAll("\r\n", "\n");
    const { text } = await compressPrompt(given, { profile: "markdown" });
    for (const [fence] of given.matchAll(/^(`{3,})[^`].*?^ *\1(?=`* *$)/gms)) {
      assert.ok(text.includes(fence), `${file}: ${fence}`);
    }
    const said = linesOf(text)
      .flatMap(([, words]) => words ?? [])
      .join(" ");
    let read = 0;
    for (const [line, words] of linesOf(given)) {
      if (!words || isNavigation.test(line)) continue;
      // A repeat is found before the place where it stood.
      const found = text.includes("above applies here too")
        ? said.indexOf(words)
        : said.indexOf(words, read);
      assert.ok(found >= 0, `${file}: ${line}`);
      read = found;
    }
  }
});

test("a file saved on Windows gives the same text", async () => {
  const clean = livedInWorkspace()["MEMORY.md"];
  const saved = await compressPrompt(`\uFEFF${clean.replaceAll("\n", "\r\n")}`);
  assert.equal(saved.text, (await compressPrompt(clean)).text);
});

test("compress() changes the system message only on request, and counts it", async () => {
  const content = livedInWorkspace()["MEMORY.md"];
  const messages = [
    { role: "system", content },
    { role: "user", content },
  ];
  const plain = await compress(messages);
  assert.deepEqual(plain.messages, messages);

  const { text, tokensBefore, tokensAfter } = await compressPrompt(content);
  const asked = await compress(messages, { harness: {} });
  assert.deepEqual(asked.messages, [{ role: "system", content: text }, messages[1]]);
  assert.equal(asked.tokensBefore, plain.tokensBefore);
  assert.equal(asked.tokensBefore - asked.tokensAfter, tokensBefore - tokensAfter);
  assert.ok(tokensAfter < tokensBefore);
});

test("when its model is missing, compress() tidies and says why", async () => {
  const messages = [{ role: "system", content: livedInWorkspace()["MEMORY.md"] }];
  const result = await compress(messages, {
    harness: { level: "lingua" },
    linguaModel: temporaryDir(),
  });
  assert.deepEqual(result.messages, (await compress(messages, { harness: {} })).messages);
  assert.match(result.fallbackReason, /Copy the model's files/);
});

test("bad options name the cause", async () => {
  await assert.rejects(
    compressPrompt("a", { level: "max" }),
    /harness.level.*`off`, `tidy`, `lingua`/,
  );
  await assert.rejects(compressPrompt("a", { stabilise: true }), /stabilise.*`stabilize`/);
  await assert.rejects(compressPrompt(["a"]), /takes a string/);
});

test("the plugin cuts 5% of a fresh workspace by default, and the same each time", async () => {
  const plugin = await loadPlugin();
  const files = freshWorkspace();
  const sent = await plugin.session("a").bootstrap(files);
  assert.ok(tokens(sent) <= 0.95 * tokens(files), `${tokens(sent)} of ${tokens(files)}`);
  assert.deepEqual(await plugin.session("b").bootstrap(files), sent);
});

test("off is byte-exact", async () => {
  const files = freshWorkspace();
  for (const settings of [{ workspaceFiles: "off" }, { enabled: false }]) {
    const plugin = await loadPlugin({ settings });
    assert.deepEqual(await plugin.session("a").bootstrap(files), files);
  }
});

test("with no model, the lingua level sends the tidied files and says why", async () => {
  const files = livedInWorkspace();
  const tidied = await (await loadPlugin()).session("a").bootstrap(files);
  const settings = { workspaceFiles: "lingua", linguaModel: temporaryDir() };
  const plugin = await loadPlugin({ settings });
  const session = plugin.session("a");
  await until("the failure", async () => {
    assert.deepEqual(await session.bootstrap(files), tidied);
    return /in workspace files.*Copy the model's files/.test(await session.slash(""));
  });
});

test("the command shows each file before and after, and changes none", () => {
  const dir = temporaryDir();
  const files = freshWorkspace();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);

  const report = JSON.parse(prompt(dir, "--json").stdout);
  assert.deepEqual(
    report.files.map(({ before }) => before),
    Object.values(files),
  );
  for (const { after, tokensAfter } of report.files) assert.equal(tokensAfter, countTokens(after));
  assert.match(prompt(dir).stdout, /SOUL.md: before, \d+ tokens.*SOUL.md: after.*% {2}Total\n$/s);
  assert.equal(prompt(dir, "--summary").stdout.split("\n").length, report.files.length + 3);
  for (const { file, before } of report.files) assert.equal(readFileSync(file, "utf8"), before);
  assert.equal(filesIn(dir).length, report.files.length);
});

test("the command's mistakes name the remedy", () => {
  const wide = join(temporaryDir(), "AGENTS.md");
  writeFileSync(wide, "# Règles", "latin1");
  assert.match(prompt(wide).stderr, /AGENTS.md: .*UTF-8/);
  assert.match(prompt(temporaryDir()).stderr, /has none of AGENTS.md/);
  assert.match(prompt().stderr, /does not exist. Name a file/);
  assert.equal(prompt(wide, "--level", "max").status, 2);
});
