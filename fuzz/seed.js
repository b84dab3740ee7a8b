// Writes a starting corpus for each target, from the project's own samples.

import { execSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { advice } from "../__test__/support/advice.js";
import { conversation, numbered, testLog } from "../__test__/support/samples.js";

const ROOT = join(import.meta.dirname, "..");
const MAX_CHARS = 26_000;
const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");
const all = (folder, ending) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => read(folder, name));
const printedBy = (command) => execSync(command, { cwd: ROOT, maxBuffer: 2 ** 28 }).toString();
const json = JSON.stringify;

const samples = read("rules/samples/samples.toml").matchAll(/^command = "(.*)"$/gm);
const commands = [
  ...[...samples].map(([, command]) => command),
  "cd 'a b' && A=1 sudo -u ci sh -c \"sed -n '1,9p' a.rs | head -3\" 2>&1; echo $(ls) # done",
  "cat > a.txt <<'END'\rtext\rEND\rssh box tail -n 5 log",
];
const paragraphs = all("docs", ".md").flatMap((text) => text.split(/^(?=## )/m));
const rows = Array.from({ length: 90 }, (_, id) => ({ id, tags: [`t${id}`, null], ok: id !== 7 }));
const page = numbered(80, (n) => `<li class="row"><a href="/item/${n}">Item &amp; ${n}</a></li>`);
const shell = { aggregated: testLog(40), exitCode: 1 };
const wrapped = { content: [{ type: "text", text: testLog(40) }], details: { exitCode: 1 } };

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

const conversations = [
  conversation(3, 12),
  advice(4),
  twice(openAi),
  { messages: twice(anthropic) },
].map((value) => json(value));
const responses = [
  { type: "message", role: "user", content: [{ type: "input_text", text: "Build it." }] },
  { type: "function_call", call_id: "c1", name: "shell", arguments: '{"command":["make"]}' },
  { type: "function_call_output", call_id: "c1", output: testLog(40) },
];
const hostEntry = (message, n) =>
  json({ type: "message", id: `m${n}`, parentId: n ? `m${n - 1}` : null, message });

/** libFuzzer makes no input longer than a target's longest seed. */
const CORPORA = {
  log: all("rules/samples", ".log"),
  search: [
    "grep -rn -C1 Result src/archive",
    "git grep -n fn src/fold",
    "git grep --heading -n use",
  ].map(printedBy),
  listing: ["find src rules", "ls -lR src", "git ls-files"].map(printedBy),
  diff: ["git diff HEAD~3", "git log -p -3", "git log -p -2 -- Cargo.lock"].map(printedBy),
  json: [
    json(rows, null, 1),
    json({ rows, log: testLog(150) }),
    rows.map((row) => json(row)).join("\n"),
  ],
  page: [
    `<!doctype html><html><script>let a = "<p>";</script><!-- c --><ul>${page}</ul></html>`,
    `${read("README.md")}\ndata:image/png;base64,${"iVBORw0KGgo9".repeat(400)}`,
    read("src/reduce/search.rs"),
    read("ts/setup/status.ts"),
  ],
  call: [
    ...commands.map((command) => `${command}\n${testLog(40)}`),
    `exec ${json({ code: "return await exec({ command: `cargo test` })" })}\n${json({ status: "completed", telemetry: {}, output: [], value: shell })}`,
    `tool_call ${json({ id: "exec", args: { command: "make" } })}\n${json({ tool: { name: "exec" }, result: wrapped }, null, 2)}`,
  ],
  conversation: conversations,
  replay: [
    ...conversations,
    twice(anthropic).map(entry).join("\n"),
    [json({ type: "session", version: 3 }), ...conversation(3, 12).map(hostEntry)].join("\n"),
    twice(responses)
      .map((payload) => json({ type: "response_item", payload }))
      .join("\n"),
  ],
  recall: ["T1\n3-9\n", "[T1:user|9c]\n\nthe fold", '\n\n"prompt cache" 不要 parseRow'].map(
    (request) => `${request}\n${read("docs/folding.md")}`,
  ),
  prose: [...paragraphs, "请不要删除 `a.rs`。Не удаляйте 1,250.50"].map((text) =>
    text.slice(0, 1_000),
  ),
  summary: paragraphs.flatMap((text) =>
    ["1, 2 and 3", `The assistant said: ${text.split("\n")[2]}`].map((reply) =>
      `${reply}\n${text}`.slice(0, 2_000),
    ),
  ),
  prompt: [...paragraphs, ...all("benches/prompt/lived-in", ".md")],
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
