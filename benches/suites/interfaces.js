// Each feature that needs no language model, through each interface that offers it, on a small and a large input.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  compress,
  compressPrompt,
  compressText,
  downloadTextModel,
  reduce,
  selectTools,
} from "tokenranger";
import { MockOllama, unusedUrl } from "../../__test__/support/mock-ollama.js";
import { filesIn, ROOT, temporaryDir } from "../../__test__/support/package.js";
import { conversation } from "../../__test__/support/samples.js";
import { report, startSidecar } from "../../__test__/support/sidecar.js";
import { loadPlugin } from "../../__test__/support/stand-in.js";
import { buildLog } from "../build-log.js";
import { medians, save } from "../measure.js";
import { realTools } from "../tools/servers.js";

const ROUNDS = 5;
const stateDir = temporaryDir();
const plugin = await loadPlugin({ stateDir });
let sessions = 0;
const newSession = () => plugin.session(`session${++sessions}`);

function cli(args, input, state = stateDir) {
  const env = { ...process.env, OPENCLAW_STATE_DIR: state };
  const options = { input, env, maxBuffer: 2 ** 28, stdio: "pipe" };
  return execFileSync(process.execPath, [join(ROOT, "dist", "cli", "bin.js"), ...args], options);
}

/** The median milliseconds of each call that `callsFor` gives, for each of the `inputs`. */
async function timeEach(inputs, callsFor, sidecarOptions) {
  const sidecar = await startSidecar(sidecarOptions);
  const post = async (path, body) => assert.equal((await sidecar.post(path, body)).status, 200);
  const figures = {};
  try {
    for (const [size, input] of Object.entries(inputs)) {
      for (const [door, call] of Object.entries(await callsFor(input, post))) {
        [figures[`${door}${size}Ms`]] = await medians(ROUNDS, call);
      }
    }
  } finally {
    await sidecar.stop();
  }
  return figures;
}

const reducing = () =>
  timeEach({ Small: buildLog(64_000), Large: buildLog(5e6) }, async (text, post) => {
    const session = newSession();
    await session.assemble([]);
    return {
      plugin: () => session.exec("make ci", text),
      node: () => reduce({ text, failed: true }),
      cli: () => cli(["reduce", "--failed"], text),
      http: () => post("/reduce", { text, failed: true }),
    };
  });

const folding = () =>
  timeEach({ Small: conversation(10), Large: conversation(500) }, (messages, post) => {
    const file = save(JSON.stringify(messages));
    return {
      plugin: () => newSession().assemble(messages, 30_000),
      node: () => compress(messages),
      cli: () => cli(["compress", file]),
      http: () => post("/compress", { messages }),
    };
  });

function tidying() {
  const manual = filesIn(join(ROOT, "node_modules", "openclaw", "docs", "concepts"))
    .filter((file) => file.endsWith(".md"))
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
  const inputs = { Small: manual.slice(0, 10_000), Large: manual.slice(0, 500_000) };
  return timeEach(inputs, (source, post) => {
    // Results are remembered by content, so each call gets a text of its own.
    const text = () => `Version ${++sessions}.\n\n${source}`;
    return {
      plugin: () => newSession().bootstrap({ "AGENTS.md": text() }),
      node: () => compressPrompt(text()),
      cli: () => cli(["prompt", save(text()), "--summary"]),
      http: () =>
        post("/compress", { messages: [{ role: "system", content: text() }], harness: {} }),
    };
  });
}

const searching = () =>
  timeEach({ Small: conversation(10), Large: conversation(500) }, async (messages) => {
    const session = newSession();
    await session.assemble(messages, 30_000);
    return {
      plugin: () => session.recall({ query: "weights of part7_150" }),
      cli: () => cli(["recall", "weights of part7_150", "--session", `session${sessions}`]),
    };
  });

async function selecting() {
  const real = await realTools();
  const renamed = (_, copy) => real.map((tool) => ({ ...tool, name: `s${copy}${tool.name}` }));
  const selector = await loadPlugin({ settings: { toolSelection: {} } });
  const prompt = "Commit my changes, and tell the team.";
  const messages = [{ role: "user", content: prompt }];
  return timeEach(
    { Small: real, Large: Array.from({ length: 10 }, renamed).flat() },
    async (tools, post) => {
      const ids = { sessionKey: `agent:main:tools${tools.length}` };
      // The plugin learns its tools anew only when the servers change.
      selector.config.mcp = { servers: { [`of${tools.length}`]: {} } };
      const own = ["exec", "tokenranger_recall", "tokenranger_load"];
      await selector.session(`tools${tools.length}`).assemble([], undefined, own);
      const [hook] = selector.hooks.before_prompt_build;
      // The first turn carries every tool.
      await hook({ prompt, messages: [] }, ids);
      const entries = [...own, ...tools.map(({ name }) => name)].map((name) => ({
        name,
        summaryChars: 40,
        schemaChars: 400,
      }));
      selector.entries[ids.sessionKey] = {
        systemPromptReport: { generatedAt: tools.length, tools: { entries } },
      };
      return {
        plugin: async () => assert.ok((await hook({ prompt, messages: [] }, ids)).toolsAllow),
        node: () => selectTools(tools, messages),
        http: () => post("/compress", { messages, tools }),
      };
    },
  );
}

async function abridging() {
  const env = { LLMLINGUA_MODEL: await downloadTextModel() };
  const callsFor = (sentences, post) => {
    // Scores are remembered by content.
    const text = () => report(++sessions, sentences);
    const messages = () => [{ role: "assistant", content: text() }];
    return {
      node: () => compressText(text()),
      cli: () => cli(["compress", "--text"], text()),
      http: () => post("/compress", { messages: messages(), recency_tail_turns: 0 }),
    };
  };
  return timeEach({ Small: 5, Large: 50 }, callsFor, { env });
}

const replaying = () =>
  timeEach({ Small: conversation(10), Large: conversation(500) }, (messages) => {
    const file = save(JSON.stringify(messages));
    return { cli: () => cli(["replay", file]) };
  });

async function statusWithOllamaDown() {
  const frozen = await MockOllama.start({ frozen: true });
  const figures = {};
  for (const [name, ollamaUrl] of Object.entries({
    Refused: await unusedUrl(),
    Frozen: frozen.url,
  })) {
    const [state, settings] = [temporaryDir(), { ollamaUrl }];
    const entries = { tokenranger: { enabled: true, config: settings } };
    writeFileSync(join(state, "openclaw.json"), JSON.stringify({ plugins: { entries } }));
    const session = (await loadPlugin({ settings })).session(name);
    const sidecar = await startSidecar({ settings });
    [figures[`plugin${name}Ms`], figures[`cli${name}Ms`], figures[`http${name}Ms`]] = await medians(
      ROUNDS,
      () => session.slash("status"),
      () => cli(["status"], "", state),
      () => sidecar.get("/health"),
    );
    await sidecar.stop();
  }
  await frozen.stop();
  return figures;
}

async function starting() {
  const [bareNodeMs, versionMs, statsMs] = await medians(
    ROUNDS,
    () => execFileSync(process.execPath, ["--eval", ""]),
    () => cli(["--version"]),
    () => cli(["stats"]),
  );
  return { bareNodeMs, versionMs, statsMs };
}

export default [
  ["reduce", "Reducing a log of 64 KB, and of 5 MB", reducing],
  ["fold", "Compressing an unseen conversation of 100 KB, and of 5 MB", folding],
  ["prompt", "Tidying 10 KB of Markdown, and 500 KB", tidying],
  ["recall", "Searching a conversation of 100 KB, and of 5 MB", searching],
  ["tools", "Choosing among 146 tools, and 1,460", selecting],
  ["abridge", "Abridging 500 bytes of prose with LLMLingua-2, and 5 KB", abridging],
  ["replay", "Replaying a conversation of 100 KB, and of 5 MB", replaying],
  ["status", "Status, with an Ollama that refuses and one that is frozen", statusWithOllamaDown],
  ["start", "Starting the command line", starting],
];
