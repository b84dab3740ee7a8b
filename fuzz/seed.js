// Writes a starting corpus for each target, from the project's own samples.

import { execSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { advice } from "../__test__/support/advice.js";
import { conversation, numbered, testLog } from "../__test__/support/samples.js";

const ROOT = join(import.meta.dirname, "..");
const MAX_CHARS = 12_000;
const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");
const all = (folder, ending) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => read(folder, name));
const printedBy = (command) =>
  `${command}\n${execSync(command, { cwd: ROOT, maxBuffer: 2 ** 28 })}`;
const json = JSON.stringify;

const samples = read("rules/samples/samples.toml").matchAll(/^\[(.+)\]\n.*\ncommand = (".*")$/gm);
const logs = [...samples].map(
  ([, name, command]) => `${command.slice(1, -1)}\n${read("rules/samples", `${name}.log`)}`,
);
const rows = Array.from({ length: 90 }, (_, id) => ({ id, tags: [`t${id}`, null], ok: id !== 7 }));
const page = numbered(80, (n) => `<li class="row"><a href="/item/${n}">Item &amp; ${n}</a></li>`);
const shell = { aggregated: testLog(150), exitCode: 1 };
const wrapped = { content: [{ type: "text", text: testLog(150) }], details: { exitCode: 1 } };

const parameters = {
  $schema: "http://json-schema.org/draft-07/schema#",
  type: "object",
  $defs: { path: { title: "Path", type: "string", description: "A file's path." } },
  properties: {
    path: { $ref: "#/$defs/path" },
    limit: { anyOf: [{ type: "integer" }, { type: "null" }], default: null },
  },
  required: ["path"],
};
const tools = ["read_file", "sendMail", "list-issues", "git_log"].map((name) => ({
  name,
  description: `Does ${name}.\n\nArgs:\n    path: A file's path.`,
}));

const call = {
  id: "c1",
  type: "function",
  function: { name: "exec", arguments: '{"command":"make"}' },
};
const use = { type: "tool_use", id: "c1", name: "Bash", input: { command: "make" } };
const thinking = { type: "thinking", thinking: "Hm.", signature: "signed" };
const ask = { role: "user", content: "Build it, and never touch `migrations/`." };
const answer = { role: "assistant", content: "It fails.\n```sh\nmake\n```" };
const openAi = [
  ask,
  { role: "assistant", tool_calls: [call] },
  { role: "tool", tool_call_id: "c1", content: testLog(40) },
  answer,
];
const anthropic = [
  ask,
  { role: "assistant", content: [thinking, use] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: testLog(40) }] },
  answer,
];
const twice = (turn) => [...turn, ...turn, ask];
const entry = (message, n) =>
  json({
    type: message.role,
    uuid: `u${n}`,
    parentUuid: n ? `u${n - 1}` : null,
    timestamp: `2026-01-02T0${n}:00:00Z`,
    message,
  });

const CORPORA = {
  output: [
    ...logs,
    ...[
      "grep -rn -C1 Result src/archive",
      "git grep -n fn src/fold",
      "find src rules",
      "ls -lR src",
    ].map(printedBy),
    ...["git diff HEAD~3", "git log -p -3", "cat src/reduce/search.rs"].map(printedBy),
    `curl example.com\n${json(rows, null, 1)}`,
    `mcp__a__b {}\n${rows.map((row) => json(row)).join("\n")}`,
    `web_fetch {}\n<!doctype html><html><script>let a = "<p>";</script><ul>${page}</ul></html>`,
    `exec ${json({ code: "return await exec({ command: `cargo test` })" })}\n${json({ status: "completed", output: [], value: shell })}`,
    `tool_call ${json({ id: "exec", args: { command: "make" } })}\n${json({ tool: { name: "exec" }, result: wrapped }, null, 2)}`,
  ],
  conversation: [
    ...[conversation(3, 12), advice(4), twice(openAi), { messages: twice(anthropic) }].map(
      (value) => json(value),
    ),
    twice(anthropic).map(entry).join("\n"),
  ],
  prompt: [read("README.md"), ...all("docs", ".md")],
  tools: [
    tools.map((tool) => ({ ...tool, input_schema: parameters })),
    tools.map((tool) => ({ type: "function", function: { ...tool, parameters } })),
  ].map((schemas) => `Read the file, then send mail.\n${json(schemas)}`),
  rules: all("rules", ".toml").flatMap((file) => file.split(/(?=^\[\[)/m)),
};

for (const [target, inputs] of Object.entries(CORPORA)) {
  const folder = join(import.meta.dirname, "corpus", target);
  mkdirSync(folder, { recursive: true });
  for (const [n, input] of inputs.entries()) {
    writeFileSync(join(folder, `seed-${n}`), input.slice(0, MAX_CHARS));
  }
}
