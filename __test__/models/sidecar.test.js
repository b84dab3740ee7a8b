// The sidecar with real models.
// Needs: micromamba

import assert from "node:assert/strict";
import { test } from "node:test";
import { downloadTextModel } from "tokenranger";
import { startOllama } from "../support/ollama.js";
import { report, startSidecar } from "../support/sidecar.js";

const CODE = "```sh\nrm  -r build\n```";
const messages = [
  { role: "system", content: report(1) },
  { role: "user", content: `${report(2, 5)} Do not delete src/a_b.rs.` },
  { role: "assistant", content: `${report(3, 6)}\n\n${CODE}` },
  { role: "user", content: report(4) },
];
const request = { messages, recency_tail_turns: 1 };

test("LLMLingua-2 shortens the middle once it is installed", async (t) => {
  const env = { LLMLINGUA_MODEL: await downloadTextModel(), LLMLINGUA_DEVICE: "cpu" };
  const sidecar = await startSidecar({ env });
  t.after(() => sidecar.stop());
  const health = async () => (await sidecar.get("/health")).json;
  assert.equal((await health()).lingua_state, "installed");

  const { json } = await sidecar.post("/compress", request);
  const [system, user, agent, tail] = json.compressed_messages;
  assert.deepEqual([json.route, json.strategy, json.fallback_reason], ["llmlingua", "light", null]);
  assert.deepEqual([system, tail], [messages[0], messages[3]]);
  assert.ok(user.content.includes("Do not delete src/a_b.rs."), user.content);
  assert.ok(
    agent.content.includes(CODE) && agent.content.length < messages[2].content.length * 0.6,
  );
  const { route, device, lingua_state } = await health();
  assert.deepEqual([route, device, lingua_state], ["llmlingua", "cpu", "loaded"]);
});

test("a model in Ollama is asked, and its answer is used or its rejection told", async (t) => {
  const ollama = await startOllama();
  t.after(ollama.stop);
  const sidecar = await startSidecar({
    settings: { ollamaUrl: ollama.url, preferredModel: ollama.model },
  });
  t.after(() => sidecar.stop());

  const { json } = await sidecar.post("/compress", { ...request, strategy: "light" });
  t.diagnostic(`${json.route}: ${json.fallback_reason}`);
  if (json.route !== "model") assert.match(json.fallback_reason, /rejected/);
  assert.ok(json.ratio < 1 && json.compressed_messages[2].content.includes(CODE));
  const { sources } = (await sidecar.get("/metrics", { headers: { accept: "application/json" } }))
    .json;
  assert.equal(sources.summary.calls, 1);
});
