// The docs against the build.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import * as api from "tokenranger";
import { addon } from "../dist/addon.js";
import { unusedUrl } from "./support/mock-ollama.js";
import { ROOT } from "./support/package.js";
import { conversation, testLog } from "./support/samples.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const blocksIn = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(
    ([, code]) => code,
  );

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
      const scope = {
        ...api,
        ...given,
        log: testLog(300),
        systemPrompt: "Be brief.",
        console: { log() {}, warn() {} },
      };
      const code = example
        .replace(/^import (\{.*\}) from "tokenranger";$/m, "const $1 = api;")
        .replaceAll("http://127.0.0.1:11434", await unusedUrl());
      const AsyncFunction = (async () => {}).constructor;
      await new AsyncFunction("api", ...Object.keys(scope), `{${code}}`)(
        api,
        ...Object.values(scope),
      );
    });
  }
}
