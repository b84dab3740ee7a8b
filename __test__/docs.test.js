// The docs against the build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { reduce } from "tokenranger";
import { addon } from "../dist/addon.js";
import { blocksIn, read, runExample } from "./support/examples.js";
import { ROOT, temporaryDir } from "./support/package.js";
import { conversation, testLog } from "./support/samples.js";

const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the table of settings has each setting with its default", () => {
  const { properties } = JSON.parse(read("openclaw.plugin.json")).configSchema;
  const rows = read("docs/settings.md").matchAll(/^\| `(\w+)` \| (?:`(.+?)`|unset) \|/gm);
  assert.deepEqual(
    [...rows].map(([, key, value]) => [key, value && JSON.parse(value)]),
    Object.entries(properties).map(([key, schema]) => [key, schema.default]),
  );
});

test("the README quotes the sample's real result", () => {
  const command = ["dist/cli/bin.js", "compress", "examples/conversation.jsonl"];
  const printed = execFileSync(process.execPath, command, { cwd: ROOT, encoding: "utf8" });
  const [quoted] = read("README.md").match(/^ {4}\[T1:.*?After:.*?$/ms);
  for (const line of quoted.split("\n")) {
    assert.ok(printed.includes(line.replace("…", "").trim()), line);
  }
});

test("each link leads to a file, and to a heading in it", () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, file, wanted]) => {
        const target = file ? join(dirname(page), file) : page;
        const anchors = () =>
          [...read(target).matchAll(/^#+ (.+)/gm)].map(([, text]) => anchor(text));
        const isSound = existsSync(join(ROOT, target)) && (!wanted || anchors().includes(wanted));
        return isSound ? [] : [`${page}: ${link}`];
      },
    ),
  );
  assert.deepEqual(broken, []);
});

test("each example of settings is valid", () => {
  const examples = PAGES.flatMap((page) => blocksIn(page, "json"));
  assert.ok(examples.length > 0);
  for (const example of examples) addon().resolveSettings(example);
});

// LLMLingua-2's examples need its model, and are run with it.
for (const page of PAGES.filter((page) => page !== "docs/lingua.md")) {
  for (const [index, example] of blocksIn(page, "js").entries()) {
    test(`example ${index + 1} of ${page} runs`, async () => {
      const messages = conversation(4, 20);
      const tools = [{ name: "read", description: "Reads a file.", input_schema: {} }];
      const given = { history: messages, conversation: messages, messages, tools, allTools: tools };
      await runExample(example, { ...given, log: testLog(300), systemPrompt: "Be brief." });
    });
  }
}

test("the manual's rule loads, and drops the lines that it names", async () => {
  const [rule] = blocksIn("docs/tool-output.md", "toml");
  const dir = temporaryDir();
  writeFileSync(join(dir, "rule.toml"), rule);
  const steps = Array.from({ length: 60 }, (_, n) => `-- create_table(:t${n})\n   -> 0.01${n}s\n`);
  const output = { text: `${steps.join("")}Done.\n`, arguments: { command: "rails db:migrate" } };
  const reduced = await reduce(output, { ruleDirs: [dir] });
  assert.ok(reduced.rule === "migrate" && reduced.linesAfter < 10, reduced.text);
});

test("each command and option in the manual is one that the command line has", () => {
  const typed = PAGES.flatMap((page) => [
    ...read(page).matchAll(/^ {4}(?:.*\| )?tokenranger ([\w-]+)(.*)/gm),
  ]);
  assert.ok(typed.length > 10);
  for (const [name, uses] of Map.groupBy(typed, ([, name]) => name)) {
    const help = execFileSync(process.execPath, ["dist/cli/bin.js", name, "--help"], { cwd: ROOT });
    for (const option of uses.flatMap(([, , rest]) => rest.match(/(?<=[ [])--[\w-]+/g) ?? [])) {
      assert.ok(help.includes(option), `${name} ${option}`);
    }
  }
});
