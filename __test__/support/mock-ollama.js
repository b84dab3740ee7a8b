// A stand-in for Ollama and for an OpenAI-compatible server, with scripted replies and faults.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** An address on loopback where nothing listens, so that a connection is refused. */
export async function unusedUrl() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/**
 * A reply is a string, or an object with any of:
 *
 * - `text`, and `doneReason` (default "stop")
 * - `delayMs`: a wait before anything is sent; `hang`: never answer
 * - `error` with `status`: a refusal; `error` alone: an error in mid-stream
 * - `cut`: the connection drops in mid-stream
 *
 * `reply` is one of those, or a function from the request's body to one.
 */
export class MockOllama {
  url;
  model = "qwen3:1.7b";
  reply = "1, 2";
  /** What `/api/tags` and `/v1/models` list. */
  installed = [{ name: this.model, size: 1_400_000 }];
  /** What `/api/ps` lists: `{ name, size, size_vram, context_length }`. */
  loaded = [];
  /** Whether every request hangs, the listings too. */
  frozen = false;
  /** When set, a pull fails with this message after some progress. */
  pullError;
  /** Every request: `{ path, headers, body, abandoned }`. */
  requests = [];
  #server = createServer((request, response) => this.#handle(request, response));

  static async start(overrides = {}) {
    const mock = Object.assign(new MockOllama(), overrides);
    await once(mock.#server.listen(0, "127.0.0.1"), "listening");
    mock.url = `http://127.0.0.1:${mock.#server.address().port}`;
    return mock;
  }

  /** The requests that asked for text, which leaves out listings and warm-ups. */
  get chats() {
    return this.requests.filter(({ body }) => body?.messages?.length > 0);
  }

  async stop() {
    this.#server.closeAllConnections();
    await once(this.#server.close(), "close");
  }

  async #handle(request, response) {
    const sent = await text(request).catch(() => "");
    const body = sent ? JSON.parse(sent) : undefined;
    const record = { path: request.url, headers: request.headers, body, abandoned: false };
    this.requests.push(record);
    response.on("close", () => {
      record.abandoned = !response.writableEnded;
    });
    if (this.frozen) return;

    const path = request.url.split("?")[0];
    if (path.endsWith("/api/tags")) end(response, { models: this.installed });
    else if (path.endsWith("/api/ps")) end(response, { models: this.loaded });
    else if (path.endsWith("/api/pull")) this.#pull(body, response);
    else if (path.endsWith("/api/chat")) await this.#chat(body, response, streamAsOllama);
    else if (path.endsWith("/v1/chat/completions"))
      await this.#chat(body, response, answerAsOpenAi);
    else if (path.endsWith("/v1/models")) {
      end(response, { data: this.installed.map(({ name }) => ({ id: name })) });
    } else end(response, { error: "no such route" }, 404);
  }

  async #chat(body, response, answer) {
    if (!this.installed.some(({ name }) => [body.model, `${body.model}:latest`].includes(name))) {
      return end(response, { error: `model '${body.model}' not found` }, 404);
    }
    if (body.messages.length === 0) return end(response, { done: true, done_reason: "load" });

    const scripted = typeof this.reply === "function" ? await this.reply(body) : this.reply;
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.hang) return;
    await sleep(reply.delayMs ?? 0, undefined, { ref: false });
    if (reply.status) return end(response, { error: reply.error }, reply.status);
    answer({ text: "", doneReason: "stop", ...reply }, response);
  }

  #pull({ name }, response) {
    const size = 1_400_000;
    const layer = { status: "pulling 3d0b790534fe", digest: "sha256:3d0b790534fe", total: size };
    for (const step of [{ status: "pulling manifest" }, layer, { ...layer, completed: size / 2 }]) {
      response.write(line(step));
    }
    if (this.pullError) return response.end(line({ error: this.pullError }));
    this.installed.push({ name, size });
    response.end(line({ ...layer, completed: size }) + line({ status: "success" }));
  }
}

function streamAsOllama({ text, doneReason, error, cut }, response) {
  const piece = (content) => line({ message: { role: "assistant", content }, done: false });
  const pieces = text.split(/(?= )/).map(piece).join("");
  if (cut) return response.write(pieces, () => response.destroy());
  response.write(pieces);
  response.end(line(error ? { error } : { done: true, done_reason: doneReason }));
}

function answerAsOpenAi({ text, doneReason, error, cut }, response) {
  if (cut) return response.write('{"choices":[', () => response.destroy());
  const choice = { message: { role: "assistant", content: text }, finish_reason: doneReason };
  end(response, error ? { error: { message: error } } : { choices: [choice] });
}

function end(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(line(value));
}

function line(value) {
  return `${JSON.stringify(value)}\n`;
}
