// One task against a live model, with the plugin and without, judged by the provider's own counts.
//
// The tool calls are scripted, so that both runs do the same work. The answers are the model's.

import assert from "node:assert/strict";
import { RECALL_TOOL_TEXT } from "../../dist/plugin/recall-tool.js";
import { replay, saveLines } from "./replay.js";
import { FAILURE, sourceFile, testLog } from "./samples.js";
import { loadPlugin } from "./stand-in.js";

/** Small enough for a window of 4,096 tokens. */
const TASK = [
  ["Run the tests. Which one fails?", "cargo test", testLog(130)],
  ["Show the weights. What do they add to?", "cat weights.js", sourceFile("part", 40)],
  ["Which branch is this?", "git branch --show-current", "fix-empty-input"],
  ["Is anything uncommitted?", "git status --short", " M src/parser.rs"],
];
const SYSTEM = "You are a coding agent. Answer in one short sentence.";
const HOUR_MS = 3_600_000;

const text = (value) => [{ type: "text", text: value }];

function asOpenAi({ role, content, toolCallId }) {
  const [block] = content;
  if (role === "toolResult") return { role: "tool", tool_call_id: toolCallId, content: block.text };
  if (block.type === "text") return { role, content: block.text };
  const call = { name: block.name, arguments: JSON.stringify(block.arguments) };
  return { role, content: "", tool_calls: [{ id: block.id, type: "function", function: call }] };
}

async function ask({ url, model, key }, system, messages) {
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
    body: JSON.stringify({
      model,
      messages: [{ role: "system", content: system }, ...messages.map(asOpenAi)],
      // OpenAI has retired the name that other servers know.
      [url.includes("openai.com") ? "max_completion_tokens" : "max_tokens"]: 24,
    }),
  });
  const body = await response.text();
  assert.ok(response.ok, `the provider answered ${response.status}: ${body}`);
  const { choices, usage } = JSON.parse(body);
  return { answer: choices[0].message.content || "No answer.", tokens: usage.prompt_tokens };
}

/** With no `session`, the plugin is off. The turns are an hour apart, so each may fold. */
async function runTask(provider, session) {
  const system = session ? `${SYSTEM}\n${RECALL_TOOL_TEXT}` : SYSTEM;
  const run = { history: [], requests: [], tokens: [] };
  for (const [index, [prompt, command, output]] of TASK.entries()) {
    const timestamp = Date.now() - (TASK.length - index) * HOUR_MS;
    const id = `exec${index + 1}`;
    const earlier = session ? (await session.assemble(run.history)).messages : run.history;
    const shown = session ? await session.exec(command, output) : output;
    const call = { type: "toolCall", id, name: "exec", arguments: { command } };
    const turn = [
      { role: "user", content: text(prompt), timestamp },
      { role: "assistant", content: [call], timestamp },
      { role: "toolResult", toolCallId: id, content: text(shown), timestamp },
    ];
    const request = [...earlier, ...turn];
    // Both of the turn's calls are made, but the first one's reply is the scripted call.
    const first = await ask(provider, system, request.slice(0, -2));
    const { answer, tokens } = await ask(provider, system, request);
    turn.push({ role: "assistant", content: text(answer), timestamp });
    await session?.commit(turn);
    run.history.push(...turn);
    run.requests.push(JSON.stringify(request));
    run.tokens.push(first.tokens, tokens);
  }
  return run;
}

/** `provider` is `{ url, model, key }` of an OpenAI-compatible API. */
export async function compareOffAndOn(t, provider) {
  const plugin = await loadPlugin();
  const off = await runTask(provider);
  const on = await runTask(provider, plugin.session("live"));
  const [before, after] = [off, on].map(({ tokens }) => tokens.reduce((sum, n) => sum + n));
  const cut = 100 * (1 - after / before);
  const foretold = (await replay([saveLines(off.history), "--json"])).report.total.tokenCut;
  t.diagnostic(`input tokens off: ${off.tokens.join(" + ")} = ${before}`);
  t.diagnostic(`input tokens on: ${on.tokens.join(" + ")} = ${after}`);
  t.diagnostic(`cut: ${cut.toFixed(1)}% as reported, ${foretold}% by replay`);

  assert.deepEqual(plugin.warnings, []);
  assert.ok(on.requests[0].includes(FAILURE), "the model is still shown the failure");
  assert.match(on.requests.at(-1), /\[T1:user\|\d+c\] Run the tests\./, "old turns are folded");
  assert.ok(cut > 40, `only ${cut}% fewer input tokens`);
  assert.ok(Math.abs(cut - foretold) < 10, `replay foretold ${foretold}%, not ${cut}%`);
}
