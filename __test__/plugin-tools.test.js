// The plugin's tool selection, and its advice, under configs that the real host is not run with.

import assert from "node:assert/strict";
import { test } from "node:test";
import { conversation } from "./support/samples.js";
import { loadPlugin } from "./support/stand-in.js";
import { until } from "./support/until.js";

const OWN = ["exec", "cron", "tokenranger_recall", "tokenranger_load"];
const MCP = ["git__commit", "maps__directions"];

/** The tools allowed in a session's second turn. */
async function allowed(name, { own = OWN, servers = { git: {}, maps: {} } } = {}) {
  const plugin = await loadPlugin({ settings: { toolSelection: {} } });
  plugin.config.mcp = { servers };
  const ids = { sessionKey: `agent:main:${name}` };
  async function turn() {
    await plugin.session(name).assemble([], undefined, own);
    const [hook] = plugin.hooks.before_prompt_build;
    return (await hook({ prompt: "Commit it.", messages: [] }, ids))?.toolsAllow;
  }
  assert.equal(await turn(), undefined, "the first turn carries every tool");
  const entries = [...own, ...MCP].map((name) => ({ name, summaryChars: 40, schemaChars: 400 }));
  plugin.entries[ids.sessionKey] = { systemPromptReport: { generatedAt: 1, tools: { entries } } };
  return turn();
}

test("by default the plugin asks for no prompt hook", async () => {
  assert.equal((await loadPlugin()).hooks.before_prompt_build, undefined);
});

test("a server that had not answered keeps its tools", async () => {
  assert.deepEqual(await allowed("late", { servers: { git: {}, maps: {}, mail: {} } }), [
    "exec",
    "tokenranger_recall",
    "tokenranger_load",
    "git__commit",
    "mail__*",
  ]);
});

test("nothing is left out under Tool Search, or where the loader is denied", async () => {
  assert.equal(await allowed("search", { own: [...OWN, "tool_search"] }), undefined);
  assert.equal(await allowed("denied", { own: ["exec", "cron"] }), undefined);
});

test("status offers Tool Search, or says why selection does nothing", async () => {
  for (const [toolSearch, settings, advice] of [
    [false, {}, /Tool Search is off.*config unset tools.toolSearch/s],
    [undefined, { toolSelection: {} }, /does nothing while Tool Search/],
    [false, { toolSelection: {} }, /config set \S+allowConversationAccess true/],
  ]) {
    const plugin = await loadPlugin({ settings });
    plugin.config.tools = { toolSearch };
    assert.match(await plugin.session("a").slash(""), advice);
  }
  assert.doesNotMatch(await (await loadPlugin()).session("a").slash(""), /Tool Search/);
});

test("status shows what the latest turn's schemas cost", async () => {
  const plugin = await loadPlugin();
  const session = plugin.session("a");
  const entries = [{ name: "exec", summaryChars: 4_000, schemaChars: 4_000 }];
  const systemPromptReport = { systemPrompt: { chars: 0 }, tools: { entries } };
  plugin.entries["agent:main:a"] = { systemPromptReport };
  await session.assemble([]);
  await session.commit(conversation(1));
  const [, tokens] = await until("the count", async () =>
    (await session.slash("")).match(/Tool schemas: (\d+)/),
  );
  assert.ok(tokens > 1_500 && tokens < 2_500, tokens);
});
