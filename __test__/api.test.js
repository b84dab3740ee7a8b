// The Node API, through the package's main export.

import assert from "node:assert/strict";
import { test } from "node:test";
import { compress, countTokens, reduce } from "tokenranger";
import { conversation, FAILURE, sourceFile, testLog } from "./support/samples.js";

const TURNS = [1, 2, 3, 4, 5, 6];
const request = (n) => ({ role: "user", content: `Please review part ${n} of the importer.` });
const answer = (n) => ({ role: "assistant", content: `Part ${n} is sound.` });
const input = (n) => ({ path: `src/part${n}.js` });

const FORMS = {
  OpenClaw: conversation(TURNS.length),
  OpenAI: [
    { role: "system", content: "You review code." },
    ...TURNS.flatMap((n) => {
      const call = { name: "read", arguments: JSON.stringify(input(n)) };
      return [
        request(n),
        {
          role: "assistant",
          content: null,
          tool_calls: [{ id: `c${n}`, type: "function", function: call }],
        },
        { role: "tool", tool_call_id: `c${n}`, content: sourceFile(`part${n}`, 200) },
        answer(n),
      ];
    }),
  ],
  Anthropic: TURNS.flatMap((n) => [
    request(n),
    {
      role: "assistant",
      content: [{ type: "tool_use", id: `c${n}`, name: "read", input: input(n) }],
    },
    {
      role: "user",
      content: [
        { type: "tool_result", tool_use_id: `c${n}`, content: sourceFile(`part${n}`, 200) },
      ],
    },
    answer(n),
  ]),
};

for (const [form, history] of Object.entries(FORMS)) {
  test(`compress folds a conversation in ${form}'s form, and keeps that form`, async () => {
    const last = { role: "user", content: "What is left?", unknownField: [1] };
    const given = [...history, last];
    const untouched = structuredClone(given);
    const { messages, tokensBefore, tokensAfter } = await compress(given);

    assert.deepEqual(given, untouched);
    assert.ok(tokensAfter < tokensBefore / 2, `${tokensBefore} to ${tokensAfter}`);
    assert.match(JSON.stringify(messages), /\[T\d+:user\|\d+c\] Please review part 1 of/);
    assert.deepEqual(messages.at(-1), last);
    assert.equal(messages[0].role, given[0].role);
    const roles = new Set(given.map(({ role }) => role));
    assert.ok(messages.every(({ role }) => roles.has(role)));
  });
}

test("compress leaves alone what is under minPromptLength", async () => {
  const short = [request(1), answer(1), request(2)];
  assert.deepEqual((await compress(short)).messages, short);
  assert.deepEqual((await compress([])).messages, []);
  const { messages } = await compress(FORMS.OpenAI, { minPromptLength: 10_000_000 });
  assert.deepEqual(messages, FORMS.OpenAI);
});

test("bad input is rejected with its cause", async () => {
  await assert.rejects(compress([], { minPromptLength: -1 }), /minPromptLength/);
  await assert.rejects(compress([], { minPromtLength: 1 }), /minPromtLength/);
  await assert.rejects(compress("hello"), /array of messages/);
  await assert.rejects(reduce("text", { toolOutput: "extreme" }), /toolOutput/);
  await assert.rejects(reduce({ output: "text" }), /`text` is a string/);
});

test("half a surrogate pair is no obstacle", async () => {
  const broken = [{ role: "user", content: "a한🙂 \ud83d" }, answer(1), ...FORMS.Anthropic];
  const { tokensBefore, tokensAfter } = await compress(broken);
  assert.ok(tokensAfter < tokensBefore);
  assert.ok((await reduce(`\ud83d\n${testLog(600)}`)).text.isWellFormed());
});

test("slow calls leave the event loop free", async () => {
  for (const start of [() => compress(conversation(100)), () => reduce(testLog(100_000))]) {
    const order = [];
    const call = start().then(() => order.push("call"));
    setImmediate(() => order.push("loop"));
    await call;
    assert.deepEqual(order, ["loop", "call"]);
  }
});

test("reduce keeps the failure, and gives no reference that nobody could redeem", async () => {
  const text = testLog(600);
  const reduced = await reduce({ text, arguments: { command: "cargo test" }, failed: true });
  assert.ok(reduced.text.includes(FAILURE));
  assert.doesNotMatch(reduced.text, /ref=/);
  assert.deepEqual(
    [reduced.bytesBefore, reduced.bytesAfter],
    [text.length, Buffer.byteLength(reduced.text)],
  );
  assert.ok(reduced.percentSaved > 80);
  assert.equal((await reduce(text, { toolOutput: "off" })).text, text);
});

test("countTokens counts in o200k", () => {
  assert.equal(countTokens(""), 0);
  assert.equal(countTokens("Hello, world!"), 4);
  assert.ok(countTokens("漢字仮名".repeat(250)) >= 500);
});

test("a call that is given in the wrong shape is refused, not taken for no call", async () => {
  const text = testLog(300);
  for (const [call, cause] of [
    [{ command: "cat a.log" }, /output.command: unknown field/],
    [{ arguments: '{"command":"cat a.log"}' }, /output.arguments: invalid type: string/],
    [{ failed: 1 }, /output.failed: .*expected a boolean/],
  ]) {
    await assert.rejects(reduce({ text, ...call }), cause);
  }
  await assert.rejects(reduce(text, { ruleDirs: "rules" }), /ruleDirs: invalid type/);
  assert.throws(() => countTokens([text]), /takes a string$/);
});
