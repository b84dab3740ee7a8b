// A scripted stand-in for Anthropic's Messages API, on loopback.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Request } from "./request.js";

const CHARACTERS_PER_TOKEN = 4;

/**
 * `answer(request)` returns `{ thinking?, text?, call?: { name, args } }`. Usage is an estimate, in
 * which a request that extends the previous one to its model reads that one from the cache.
 */
export async function startProvider(answer) {
  const previous = new Map();
  let count = 0;

  const server = createServer(async (incoming, response) => {
    if (!incoming.url.startsWith("/v1/messages")) return response.writeHead(404).end();
    const request = new Request(await json(incoming));
    const prompt = request.cached;
    const earlier = previous.get(request.model) ?? "";
    const read = prompt.startsWith(earlier) ? earlier.length : 0;
    previous.set(request.model, prompt);

    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: Math.ceil(read / CHARACTERS_PER_TOKEN),
      cache_creation_input_tokens: Math.ceil((prompt.length - read) / CHARACTERS_PER_TOKEN),
      output_tokens: 20,
    };
    count += 1;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events(count, request.model, answer(request), usage)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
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
