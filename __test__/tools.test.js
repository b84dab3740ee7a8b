// Tool selection through Node, on the tools of real MCP servers.
// Needs: python3

import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { requests, score } from "../benches/tools/requests.js";
import { realTools } from "../benches/tools/servers.js";
import { compress, compressPrompt, getMetrics, selectTools } from "../dist/index.js";
import { MockOllama, unusedUrl } from "./support/mock-ollama.js";

const tools = await realTools();
const user = (content) => ({ role: "user", content });
const said = (content) => ({ role: "assistant", content });
const names = (selected) => selected.tools.map((tool) => (tool.function ?? tool).name);
const called = (name, input) => [
  said([{ type: "tool_use", id: `call_${name}`, name, input }]),
  user([{ type: "tool_result", tool_use_id: `call_${name}`, content: "ok" }]),
];

/** The messages of each model call in a conversation of six turns. */
function* calls() {
  const messages = [];
  for (const { needs, message } of requests("tuning").filter((_, index) => index % 22 === 0)) {
    messages.push(message);
    yield [...messages];
    messages.push(...called(needs[0], {}));
    yield [...messages];
    messages.push(...called("tokenranger_load", { names: [tools.at(-messages.length).name] }));
    yield [...messages];
    messages.push(said("Done."));
  }
}

function assertExtends(longer, shorter) {
  assert.deepEqual(longer.slice(0, shorter.length), shorter);
}

test("most schema tokens go, and the needed tool stays", async () => {
  const { keptPercent, ofSlimmedPercent } = await score(tools, "tuning");
  assert.ok(keptPercent >= 95 && ofSlimmedPercent >= 70, `${keptPercent} ${ofSlimmedPercent}`);
});

test("each provider's form gives the same choice, in that form", async () => {
  const messages = [user("merge the pull request")];
  const expected = names(await selectTools(tools, messages));
  for (const form of [
    (name, description, parameters) => ({
      type: "function",
      function: { name, description, parameters },
    }),
    (name, description, parameters) => ({ type: "function", name, description, parameters }),
    (name, description, inputSchema) => ({ name, description, inputSchema }),
  ]) {
    const given = tools.map((tool) => form(...Object.values(tool)));
    const selected = await selectTools(given, messages);
    assert.ok(names(selected).includes("github__merge_pull_request"));
    assert.deepEqual(names(selected).slice(0, 10), expected.slice(0, 10));
    for (const tool of selected.tools) {
      assert.deepEqual(Object.keys(tool).sort(), Object.keys(given[0]).sort());
    }
  }
});

test("each call's tools extend the last one's", async () => {
  let last = [];
  for (const messages of calls()) {
    const selected = await selectTools(tools, messages);
    assertExtends(selected.tools, last);
    assert.deepEqual(selected.messages, messages);
    last = selected.tools;
  }
  assert.ok(last.length > 40 && last.length < tools.length);
});

test("with inline placement the tools never change, and each call's messages extend the last one's", async () => {
  const placement = "user_inline_delta";
  let last;
  for (const messages of calls()) {
    const selected = await selectTools(tools, messages, { placement });
    assert.deepEqual(selected.tools, last?.tools ?? selected.tools);
    assertExtends(selected.messages, last?.messages ?? []);
    assert.deepEqual(
      await selectTools(tools, messages, { placement, offered: last?.offered }),
      selected,
    );
    const again = await selectTools(tools, selected.messages, { placement });
    assert.deepEqual(again.messages, selected.messages, "kept in the history, none is added twice");
    last = selected;
  }
  const sent = JSON.stringify([last.tools.slice(1), last.messages]);
  for (const { name } of last.offered) assert.ok(sent.includes(name), name);
  last.messages.forEach(({ content }, index) => {
    if (content[0].type === "tool_use")
      assert.equal(last.messages[index + 1].content[0].type, "tool_result");
  });
});

test("the set outlives a dropped history by `offered`, and is per turn without accumulate", async () => {
  const [first, second] = [user("post this to #general"), user("what time is it in Oslo")];
  const before = await selectTools(tools, [first]);
  assertExtends(
    (await selectTools(tools, [second], { offered: before.offered })).tools,
    before.tools,
  );
  const alone = await selectTools(tools, [first, said("Done."), second], { accumulate: false });
  assert.ok(alone.omitted.includes("slack__slack_post_message"));
  assert.ok(names(alone).includes("time__get_current_time"));
});

test("a tool that was left out is named by the loader, and comes when asked for", async () => {
  const messages = [user("commit it")];
  const {
    tools: [loader],
    omitted,
  } = await selectTools(tools, messages);
  assert.ok(omitted.includes("maps__maps_elevation"));
  assert.match(loader.description, /maps__\{[\w,]*maps_elevation/);
  const asked = [...messages, ...called(loader.name, { names: ["maps_elevation"] })];
  assert.equal(names(await selectTools(tools, asked)).at(-1), "maps__maps_elevation");
  assert.ok(!names(await selectTools(tools, messages, { loader: false })).includes(loader.name));
});

test("a short answer is read with the question that it answers", async () => {
  const messages = [user("hello"), said("Shall I take a screenshot?"), user("yes please")];
  assert.ok(
    names(await selectTools(tools, messages)).includes("playwright__browser_take_screenshot"),
  );
});

test("thanks add no tool", async () => {
  const asked = [user("commit it")];
  const thanked = [...asked, said("Done. The page is in Notion too."), user("Great, thanks!")];
  assert.deepEqual(
    (await selectTools(tools, thanked)).tools,
    (await selectTools(tools, asked)).tools,
  );
});

test("a request that the scorer cannot read keeps every tool", async () => {
  for (const request of [
    "把这个文件夹里的照片都删掉",
    "Schick Anna eine Mail",
    "Apaga las luces",
    "Zapal lampe",
  ]) {
    assert.deepEqual((await selectTools(tools, [user(request)])).omitted, [], request);
  }
});

test("built-in tools, those named in `always` and the cache marker stay", async () => {
  const search = { type: "web_search_20250305", name: "web_search" };
  const cache_control = { type: "ephemeral" };
  const given = [search, ...tools.slice(0, -1), { ...tools.at(-1), cache_control }];
  const selected = await selectTools(given, [user("commit it")], { always: ["time__*"] });
  assertExtends(names(selected), ["tokenranger_load", "web_search", "time__get_current_time"]);
  assert.deepEqual(
    selected.tools.filter((tool) => tool.cache_control),
    [selected.tools.at(-1)],
  );
});

/** Values of many shapes for a schema, some valid and some not. */
function sample(schema, root, random, depth = 0) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const deeper = (part) => sample(part, root, random, depth + 1);
  if (typeof schema !== "object" || depth > 8 || random() < 0.08)
    return pick([null, 7, "x", [], {}]);
  if (schema.$ref)
    return deeper(
      schema.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => at[key], root),
    );
  if (schema.anyOf ?? schema.oneOf) return deeper(pick(schema.anyOf ?? schema.oneOf));
  if (schema.enum ?? schema.const) return pick(schema.enum ?? [schema.const]);
  if (schema.type === "array") return [deeper(schema.items)];
  if (schema.type !== "object") return { string: "x", boolean: true, null: null }[schema.type] ?? 1;
  const fields = [
    ...Object.entries(schema.properties ?? {}),
    ...(random() < 0.1 ? [["extra", {}]] : []),
  ];
  return Object.fromEntries(
    fields.filter(() => random() < 0.9).map(([key, part]) => [key, deeper(part)]),
  );
}

test("slimmed schemas accept and refuse what the real ones do", async () => {
  const slimmed = (await selectTools(tools, [])).tools;
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const verdicts = { true: 0, false: 0 };
  for (const [index, { name, input_schema: schema }] of tools.entries()) {
    const [real, slim] = [schema, slimmed[index].input_schema].map((one) => ajv.compile(one));
    for (let round = 0; round < 50; round++) {
      const value = sample(schema, schema, random);
      assert.equal(slim(value), real(value), `${name}: ${JSON.stringify(value)}`);
      verdicts[real(value)] += 1;
    }
  }
  assert.ok(verdicts.true > 1_000 && verdicts.false > 1_000);
  assert.deepEqual((await selectTools(tools, [], { slim: false })).tools, tools);
});

test("slimming tells keywords from arguments and values of the same name", async () => {
  const value = { title: "Title", $comment: "kept" };
  const kept = {
    title: { type: "string" },
    $comment: { const: value },
    node: { $ref: "#/$defs/A" },
  };
  const $defs = { A: { items: { $ref: "#/$defs/B" } }, B: { description: "A leaf." } };
  const properties = { ...kept, title: { type: "string", title: "Title", $comment: "gone" } };
  const given = { name: "a", input_schema: { properties, $defs: { ...$defs, C: {} } } };
  const [slimmed] = (await selectTools([given], [])).tools;
  assert.deepEqual(slimmed.input_schema, { properties: kept, $defs });
});

test("a list too short to pay for the loader is sent whole", async () => {
  const few = ["weather", "calendar", "email"].map((name) => ({ name, input_schema: {} }));
  for (const placement of ["schema", "user_inline_delta"]) {
    const selected = await selectTools(few, [user("what is the weather")], { placement });
    assert.deepEqual(selected.tools, few);
    assert.equal(selected.tokensAfter, selected.tokensBefore);
  }
});

test("each call counts in the metrics", async () => {
  const calls = () => ["harness", "tools"].map((source) => getMetrics(source).calls);
  const before = calls();
  await compressPrompt("Be brief.");
  await compress([{ role: "system", content: "Be brief." }], { harness: {} });
  await selectTools(tools, [user("commit it")]);
  assert.deepEqual(calls(), [before[0] + 2, before[1] + 1]);
});

test("bad input names the cause", async () => {
  const messages = [user("hi")];
  await assert.rejects(selectTools([tools[0], 7], messages), /tool 2 has no name/);
  await assert.rejects(selectTools([tools[0], tools[0]], messages), /two tools are named/);
  await assert.rejects(selectTools(tools, ["hi"]), /message 1/);
  await assert.rejects(selectTools(tools, messages, { placement: "end" }), /placement.*`schema`/);
  await assert.rejects(selectTools(tools, messages, { predictor: { url: "x" } }), /`model`/);
  await assert.rejects(selectTools({}, messages), /takes an array/);
});

test("the predictor", async (t) => {
  const few = tools.filter(({ name }) => /^(time|fetch)__/.test(name));
  const server = await MockOllama.start();
  t.after(() => server.stop());
  const ask = (messages, reply, options) => {
    server.reply = reply;
    return selectTools(few, messages, {
      predictor: { url: server.url, model: server.model, ...options },
    });
  };
  const asked = () => server.chats.at(-1).body.messages.at(-1).content;
  const lines = "time__get_current_time: 3\n- **time__convert_time**: 2.5\nfetch__fetch: 1";

  await t.test("keeps what reaches the threshold, and what it did not score", async () => {
    assert.deepEqual((await ask([user("a")], lines)).omitted, [
      "time__convert_time",
      "fetch__fetch",
    ]);
    assert.deepEqual((await ask([user("a")], lines, { threshold: 2 })).omitted, ["fetch__fetch"]);
    assert.deepEqual((await ask([user("b")], '{"fetch__fetch": 1}')).omitted, ["fetch__fetch"]);
  });

  await t.test("is asked once a turn, and its earlier choice stays", async () => {
    const { length } = server.chats;
    await ask([user("a"), ...called("time__get_current_time", {})], lines);
    assert.equal(server.chats.length, length);
    const reply = "time__get_current_time: 1\ntime__convert_time: 1\nfetch__fetch: 5";
    assert.deepEqual((await ask([user("a"), said("Noon."), user("c")], reply)).omitted, [
      "time__convert_time",
    ]);
  });

  await t.test("is told what the options say", async () => {
    const system = { role: "system", content: "## Tooling\n- fetch__fetch: Gets a page" };
    const messages = [system, user("about Oslo"), said("Yes?"), user("and there?")];
    await ask(messages, lines, { apiKey: "key" });
    assert.doesNotMatch(asked(), /Oslo|Gets a page/);
    assert.equal(server.chats.at(-1).headers.authorization, "Bearer key");
    await ask(messages, lines, { prompt: "context", descriptions: "system" });
    assert.match(
      asked(),
      /Convert time between.*Gets a page.*user: about Oslo.*Request: and there/s,
    );
  });

  await t.test("leaves every tool when it fails, and is asked again next time", async () => {
    for (const [reply, options, reason] of [
      [{ hang: true }, { timeoutMs: 50 }, /no answer within 50 ms/],
      [{ status: 500, error: "out of memory" }, {}, /out of memory/],
      ["I cannot say.", {}, /scored no tool/],
      [lines, { url: await unusedUrl() }, /predictor failed/],
    ]) {
      const { omitted, fallbackReason } = await ask([user("d")], reply, options);
      assert.deepEqual(omitted, []);
      assert.match(fallbackReason, reason);
    }
    assert.equal((await ask([user("d")], lines)).omitted.length, 2);
  });
});
