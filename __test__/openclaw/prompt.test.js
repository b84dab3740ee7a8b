// The fixed prompt in real OpenClaw: workspace files, and the tools of a real MCP server.
// Needs: python3

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { realServer } from "../../benches/tools/servers.js";
import { compressPrompt, countTokens, downloadTextModel } from "../../dist/index.js";
import { read, Scenario } from "../support/scenario.js";
import { until } from "../support/until.js";
import { LIVED_IN_RULES, livedInWorkspace } from "../support/workspaces.js";

const session = (name) => `agent:main:${name}`;
const system = (request) => request.system.map(({ text }) => text).join("\n");
const toolNames = (request) => request.tools.map(({ name }) => name);

/** The workspace files, as the request holds them. */
function filesOf(request) {
  const { text } = request.system.find(({ text }) => text.includes("\n# Project Context\n"));
  return text.slice(text.search(/^## \/.*AGENTS.md$/m)).replaceAll(/^## \/.*\.md\n/gm, "");
}

test("the fixed prompt", async (t) => {
  const scenario = await Scenario.install(t, { files: {} });
  const { gateway } = scenario;
  await gateway.start();

  async function untouched(name) {
    await gateway.send(session(name), "/tokenranger no");
    return scenario.turn(session(name), "Hello.");
  }

  function cut(what, before, after) {
    const [from, to] = [before, after].map((request) => countTokens(filesOf(request)));
    t.diagnostic(`${what}: ${from} -> ${to} tokens, ${(100 * (1 - to / from)).toFixed(1)}% cut`);
    return 1 - to / from;
  }

  await t.test("a fresh workspace is smaller, and the same from turn to turn", async () => {
    const first = await scenario.turn(session("fresh"), "Hello.");
    const second = await scenario.turn(session("fresh"), "Look.", read("SOUL.md"));
    assert.ok(second.extends(first));
    assert.match(second.result, /^# SOUL.md - Who You Are/, "the file on disk is as it was");

    const before = await untouched("fresh-off");
    assert.match(filesOf(before), /# BOOTSTRAP.md - Birth Sequence/);
    assert.ok(cut("fresh, tidy", before, first) >= 0.05);

    const { text } = await compressPrompt(before.system[0].text);
    const request = { system: [{ text }] };
    assert.equal(filesOf(request).trim(), filesOf(first).trim(), "the openclaw profile agrees");
    assert.equal(
      text.split("# Project Context")[0],
      before.system[0].text.split("# Project Context")[0],
    );
  });

  const files = livedInWorkspace();
  rmSync(join(gateway.workspace, "BOOTSTRAP.md"));
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(gateway.workspace, name), text);
  const livedIn = await untouched("lived-off");

  await t.test("so is a lived-in one", async () => {
    const first = await scenario.turn(session("lived"), "Hello.");
    assert.ok((await scenario.turn(session("lived"), "Again.")).extends(first));
    assert.ok(cut("lived-in, tidy", livedIn, first) >= 0.04);
    for (const rule of LIVED_IN_RULES) assert.ok(system(first).includes(rule), rule);
  });

  const config = {
    workspaceFiles: "lingua",
    linguaModel: await downloadTextModel(),
    toolSelection: {},
  };
  await gateway.stop();
  const memory = await realServer("memory", {
    MEMORY_FILE_PATH: join(gateway.home, "graph.jsonl"),
  });
  gateway.editConfig((host) => {
    Object.assign(host.plugins.entries.tokenranger, {
      config,
      hooks: { allowConversationAccess: true },
    });
    host.tools.toolSearch = false;
    host.mcp = { servers: { graph: memory } };
  });
  await gateway.start();
  // The turn in which the schemas are learnt, and the model is set to work.
  const everything = await scenario.turn(session("first"), "Hello.");
  assert.ok(toolNames(everything).includes("graph__read_graph"));

  await t.test(
    "abridged files reach a new session, and wait for one whose cache is warm",
    async () => {
      const abridged = () =>
        readdirSync(join(gateway.archiveDir, "prompt")).filter((name) => name.endsWith(".md"));
      await until("the model", () => abridged().length === Object.keys(files).length);
      assert.equal(filesOf(await scenario.turn(session("first"), "Again.")), filesOf(everything));

      const first = await scenario.turn(session("abridged"), "Hello.");
      assert.ok((await scenario.turn(session("abridged"), "Thanks.")).extends(first));
      assert.ok(cut("lived-in, lingua", livedIn, first) >= 0.1);
      for (const rule of LIVED_IN_RULES) assert.ok(system(first).includes(rule), rule);
      assert.equal(readFileSync(join(gateway.workspace, "MEMORY.md"), "utf8"), files["MEMORY.md"]);
    },
  );

  await t.test("status says what the schemas cost", async () => {
    const sent = countTokens(JSON.stringify(everything.tools));
    const [, shown] = (await gateway.send(session("first"), "/tokenranger")).match(
      /Tool schemas: (\d+)/,
    );
    assert.ok(shown > 0 && shown < 1.5 * sent, `${shown} of ${sent}`);
  });

  await t.test("selection offers the needed tool, and keeps it", async () => {
    const search = { name: "graph__search_nodes", args: { query: "gym" } };
    const first = await scenario.turn(
      session("tools"),
      "Search the knowledge graph for my gym.",
      search,
    );
    assert.match(first.result, /"entities"/);
    const [all, some] = [everything, first].map(({ tools }) => countTokens(JSON.stringify(tools)));
    t.diagnostic(
      `tools: ${everything.tools.length} -> ${first.tools.length}, ${all} -> ${some} tokens`,
    );
    assert.ok(some < 0.7 * all);
    assert.ok((await scenario.turn(session("tools"), "Thanks.")).extends(first));
  });

  await t.test("a tool that was left out comes with the next message, once asked for", async () => {
    const wanted = "graph__read_graph";
    const load = { name: "tokenranger_load", args: { names: [wanted] } };
    const asking = await scenario.turn(session("load"), "Hello.", load);
    assert.ok(!toolNames(asking).includes(wanted));
    assert.match(system(asking), /graph__\{[\w,]*read_graph/);
    assert.match(asking.result, /^Loaded/);
    const using = await scenario.turn(session("load"), "OK.", { name: wanted, args: {} });
    assert.match(using.result, /"entities"/);
    assert.ok(toolNames(await scenario.turn(session("load"), "Thanks.")).includes(wanted));
  });
});
