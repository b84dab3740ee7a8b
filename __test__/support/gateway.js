// One real OpenClaw in a throwaway home: on loopback, with nothing that calls out.

import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { ROOT, temporaryDir } from "./package.js";
import { PRICES } from "./provider.js";
import { PATIENCE_MS, until } from "./until.js";

export { until };

// The client would otherwise keep its own state in the user's OpenClaw folder.
process.env.OPENCLAW_STATE_DIR = temporaryDir();
const { GatewayClient } = await import("openclaw/plugin-sdk/gateway-runtime");

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export class Gateway {
  home = temporaryDir();
  stateDir = join(this.home, ".openclaw");
  workspace = join(this.stateDir, "workspace");
  archiveDir = join(this.stateDir, "tokenranger");
  logFile = join(this.home, "openclaw.log");
  output = "";
  #configFile = join(this.stateDir, "openclaw.json");
  #finished = new Map();
  #process;
  #client;

  env = {
    PATH: [join(ROOT, "node_modules", ".bin"), dirname(process.execPath), process.env.PATH].join(
      delimiter,
    ),
    HOME: this.home,
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    OPENCLAW_STATE_DIR: this.stateDir,
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_NO_RESPAWN: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_SKIP_CHANNELS: "1",
    OPENCLAW_SKIP_CRON: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
  };

  static async create({ providerUrl, models, contextWindow, files }) {
    const gateway = new Gateway();
    // Setup would otherwise find the Ollama of whoever runs the tests.
    gateway.env.OLLAMA_HOST = `127.0.0.1:${await freePort()}`;
    mkdirSync(gateway.workspace, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(gateway.workspace, name), text);
    }

    const anthropic = {
      api: "anthropic-messages",
      baseUrl: providerUrl,
      apiKey: "scripted",
      models: models.map((id) => ({
        id,
        name: id,
        reasoning: true,
        contextWindow,
        maxTokens: 4096,
        cost: PRICES,
      })),
    };
    const auth = { mode: "token", token: randomUUID() };
    const config = {
      update: { checkOnStart: false },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: "off" } },
      memory: { search: { provider: "none" } },
      logging: { file: gateway.logFile, level: "debug" },
      gateway: { mode: "local", bind: "loopback", port: await freePort(), auth },
      models: { catalogRefresh: { enabled: false }, providers: { anthropic } },
      agents: {
        defaults: {
          workspace: gateway.workspace,
          model: { primary: `anthropic/${models[0]}` },
          utilityModel: "",
          heartbeat: { every: "0m" },
        },
      },
      tools: { profile: "coding" },
    };
    writeFileSync(gateway.#configFile, JSON.stringify(config));
    return gateway;
  }

  get config() {
    return JSON.parse(readFileSync(this.#configFile, "utf8"));
  }

  editConfig(edit) {
    const { config } = this;
    edit(config);
    writeFileSync(this.#configFile, JSON.stringify(config, null, 2));
  }

  /** Runs a program in this home and gives its output. Rejects unless it exits with 0. */
  async run(program, ...args) {
    const options = { env: this.env, cwd: this.home, timeout: PATIENCE_MS, maxBuffer: 2 ** 26 };
    const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
      throw new Error(`${error.message}${error.stdout}`);
    });
    return stdout;
  }

  openclaw(...args) {
    return this.run("openclaw", ...args);
  }

  /** Runs the `tokenranger` executable. */
  tokenranger(...args) {
    return this.run(process.execPath, join(ROOT, "dist", "cli", "bin.js"), ...args);
  }

  async start() {
    const { port } = this.config.gateway;
    const child = spawn("openclaw", ["gateway", "run"], { env: this.env, cwd: this.home });
    this.#process = child;
    process.once("exit", () => child.kill("SIGKILL"));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        this.output += chunk;
      });
    }
    await until("the gateway", async () => {
      if ((child.exitCode ?? child.signalCode) !== null) throw new Error(this.output);
      return (await fetch(`http://127.0.0.1:${port}/readyz`).catch(() => undefined))?.ok;
    });
    await this.connect();
  }

  /** Does `action`, then waits for the gateway to print something that matches `pattern`. */
  async untilItPrints(pattern, action) {
    const printed = this.output.length;
    await action();
    await until(pattern, () => pattern.test(this.output.slice(printed)));
  }

  async connect() {
    this.#client?.stop();
    const { port, auth } = this.config.gateway;
    const connected = Promise.withResolvers();
    this.#client = new GatewayClient({
      url: `ws://127.0.0.1:${port}`,
      token: auth.token,
      deviceIdentity: null,
      clientName: "gateway-client",
      mode: "backend",
      scopes: ["operator.admin"],
      onHelloOk: connected.resolve,
      onConnectError: connected.reject,
      onEvent: ({ event, payload }) => {
        const isEnd = event === "chat" && ["final", "error", "aborted"].includes(payload.state);
        if (isEnd) this.#finished.set(payload.runId, payload);
      },
    });
    this.#client.start();
    await connected.promise;
  }

  async stop() {
    this.#client?.stop();
    if (this.#process?.kill()) await once(this.#process, "exit");
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  call(method, params) {
    return this.#client.request(method, params);
  }

  /** Sends a message or a slash command as the web chat does, and gives the text of the reply. */
  async send(sessionKey, message) {
    const idempotencyKey = randomUUID();
    await this.call("chat.send", { sessionKey, message, idempotencyKey });
    const end = await until(`the reply to ${message}`, () => this.#finished.get(idempotencyKey));
    if (end.state !== "final") throw new Error(`${message}: ${JSON.stringify(end)}`);
    return end.message?.content.map((block) => block.text).join("") ?? "";
  }
}
