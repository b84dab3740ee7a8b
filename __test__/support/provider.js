// A scripted stand-in for Anthropic's Messages API, on loopback.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Request } from "./request.js";

const OUTPUT_TOKENS = 20;

export const countByLength = (text) => Math.ceil(text.length / 4);

/** Dollars for a million tokens. */
export const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

/**
 * `answer(request)` returns `{ thinking?, text?, call?: { name, args } }`. Each request is given
 * the `tokens` and the `dollars` that it was billed, by the provider's `count`, which can be set.
 */
export async function startProvider(answer) {
  const cache = { counts: new Map(), held: new Set() };
  let replies = 0;

  const server = createServer(async (incoming, response) => {
    if (!incoming.url.startsWith("/v1/messages")) return response.writeHead(404).end();
    const request = new Request(await json(incoming));
    const [read, written] = useCache(cache, request, provider.count);
    request.tokens = read + written;
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      output_tokens: OUTPUT_TOKENS,
    };
    const { cacheRead, cacheWrite, output } = PRICES;
    request.dollars = (read * cacheRead + written * cacheWrite + OUTPUT_TOKENS * output) / 1e6;
    replies += 1;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events(replies, request.model, answer(request), usage)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = {
    count: countByLength,
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
  return provider;
}

/** The tokens read and written. A request is cached to the end of its tools, system and messages. */
function useCache({ counts, held }, { model, tools, system, cached }, count) {
  const parts = cached.split(/(?<=\n)/);
  const markers = [tools.length, tools.length + system.length, parts.length];
  const hash = createHash("sha1").update(`${model} ${count.name}`);
  let [tokens, read] = [0, 0];
  for (const [index, part] of parts.entries()) {
    const prefix = hash.update(part).copy().digest("hex");
    tokens = counts.get(prefix) ?? tokens + count(part);
    counts.set(prefix, tokens);
    if (held.has(prefix)) read = tokens;
    if (markers.includes(index + 1)) held.add(prefix);
  }
  return [read, tokens - read];
}

function* events(count, model, reply, usage) {
  const message = { id: `msg${count}`, type: "message", role: "assistant", model, content: [] };
  yield { type: "message_start", message: { ...message, usage } };
  for (const [index, [block, ...deltas]] of [...blocks(count, reply)].entries()) {
    yield { type: "content_block_start", index, content_block: block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  const delta = { stop_reason: reply.call ? "tool_use" : "end_turn" };
  yield { type: "message_delta", delta, usage };
  yield { type: "message_stop" };
}

/** Each block of the reply: how it opens, then its deltas. */
function* blocks(count, { thinking, text, call }) {
  if (thinking) {
    yield [
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature: btoa(`signature of reply ${count}`) },
    ];
  }
  if (text) {
    yield [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ];
  }
  if (call) {
    yield [
      { type: "tool_use", id: `call${count}`, name: call.name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
    ];
  }
}
