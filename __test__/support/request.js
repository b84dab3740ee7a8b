// Reads a request in the form of Anthropic's Messages API, as the provider received it.

import assert from "node:assert/strict";

const STATUS_MESSAGE = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";

function blocksOf(content = []) {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function textOf(content) {
  return blocksOf(content)
    .map((block) => block.text ?? textOf(block.content))
    .join("\n");
}

export class Request {
  constructor({ model, tools = [], system, messages }) {
    this.model = model;
    this.tools = tools;
    this.system = blocksOf(system);
    // OpenClaw ends a request with a throwaway message, after the last cache marker.
    this.messages = messages
      .map(({ role, content }) => ({ role, content: blocksOf(content) }))
      .filter(({ content }) => !content[0]?.text?.startsWith(STATUS_MESSAGE));
  }

  /** Everything that a provider caches, in its order. The markers move, and are no part of it. */
  get cached() {
    const withoutMarkers = (key, value) => (key === "cache_control" ? undefined : value);
    return [...this.tools, ...this.system, ...this.messages]
      .map((part) => `${JSON.stringify(part, withoutMarkers)}\n`)
      .join("");
  }

  /** The text of the messages. */
  get text() {
    return this.messages.map(({ content }) => textOf(content)).join("\n");
  }

  /** The text of the message that began this turn. */
  get prompt() {
    const isPrompt = ({ role, content }) => role === "user" && content.at(-1).type === "text";
    return this.messages.findLast(isPrompt).content.at(-1).text;
  }

  /** The text of the latest tool result. */
  get result() {
    const blocks = this.messages.flatMap(({ content }) => content);
    return textOf(blocks.findLast(({ type }) => type === "tool_result").content);
  }

  /** The text of the message that holds the digest, if there is one. */
  get digest() {
    const first = textOf(this.messages[0].content);
    return /\[T\d+:(user|asst|tool)\|/.test(first) ? first : undefined;
  }

  extends(earlier) {
    return this.cached.startsWith(earlier.cached);
  }

  /** Fails where the provider would reject the request. */
  assertValid() {
    assert.equal(this.messages[0].role, "user", "the first message is the user's");
    let unanswered = [];
    for (const { content } of this.messages) {
      assert.ok(content.length > 0, "no message is empty");
      assert.ok(!content.some(({ text }) => text?.trim() === ""), "no text is blank");
      const ofType = (wanted) => content.filter(({ type }) => type === wanted);
      const answered = ofType("tool_result").map((block) => block.tool_use_id);
      assert.deepEqual(answered.sort(), unanswered.sort(), "each call is followed by its result");
      unanswered = ofType("tool_use").map((block) => block.id);
    }
    assert.deepEqual(unanswered, []);
  }
}
