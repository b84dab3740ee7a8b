// Drives the built plugin with no gateway, to inject faults and to time it.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, temporaryDir } from "./package.js";

// As after setup. The host's functions would otherwise read the user's own config.
process.env.OPENCLAW_BASH_MAX_OUTPUT_CHARS = "90000";
process.env.OPENCLAW_STATE_DIR = temporaryDir();

export async function loadPlugin({
  root = ROOT,
  stateDir = temporaryDir(),
  settings = {},
  version = "2026.9.6",
} = {}) {
  const warnings = [];
  const notices = [];
  const handlers = {};
  /** The handlers given to `on` and `registerHook`, by event. */
  const hooks = {};
  const routes = [];
  const tabs = [];
  /** What the host has stored of each session, by key. */
  const entries = {};
  const config = { plugins: { slots: { contextEngine: "tokenranger" } } };
  const keep = (name) => (handler) => Object.assign(handlers, { [name]: handler });
  const warn = (message) => warnings.push(message);
  const note = (message) => notices.push(message);
  const ignore = () => {};
  const listen = (event, handler) => {
    hooks[event] = [...(hooks[event] ?? []), handler];
  };

  const entry = await import(pathToFileURL(join(root, "entry", "index.js")));
  entry.default.register({
    registrationMode: "full",
    config,
    pluginConfig: settings,
    logger: { debug: note, info: note, warn, error: warn },
    runtime: {
      version,
      config: { mutateConfigFile: async ({ mutate }) => mutate(config) },
      state: { resolveStateDir: () => stateDir },
      agent: {
        session: {
          getSessionEntry: ({ sessionKey }) => entries[sessionKey],
          patchSessionEntry: ignore,
        },
      },
    },
    registerContextEngine: (_id, factory) => keep("engine")(factory),
    registerAgentToolResultMiddleware: keep("middleware"),
    registerTool: (factory, { name }) => keep(name)(factory),
    registerCommand: keep("command"),
    registerService: keep("service"),
    registerCli: ignore,
    registerHook: listen,
    registerHttpRoute: (route) => routes.push(route),
    session: { controls: { registerControlUiDescriptor: (tab) => tabs.push(tab) } },
    on: listen,
  });

  return {
    config,
    warnings,
    notices,
    hooks,
    routes,
    tabs,
    entries,
    start: () => handlers.service.start({ config }),
    session: (name) => new Session({ ...handlers, hooks }, config, name, stateDir),
  };
}

class Session {
  provider = "anthropic";
  #handlers;
  #config;
  #ids;
  #cwd;
  #calls = 0;

  constructor(handlers, config, name, cwd) {
    this.#handlers = handlers;
    this.#config = config;
    this.#ids = { sessionId: name, sessionKey: `agent:main:${name}` };
    this.#cwd = cwd;
  }

  async assemble(messages, tokenBudget = 160_000, tools = ["exec", "read", "tokenranger_recall"]) {
    const engine = await this.#handlers.engine({ config: this.#config });
    return engine.assemble({
      ...this.#ids,
      messages,
      tokenBudget,
      prompt: "Go on.",
      model: "claude-sonnet-4-6",
      runtimeSettings: { model: { provider: this.provider } },
      availableTools: new Set(tools),
    });
  }

  async commit(messages, runtimeContext) {
    const engine = await this.#handlers.engine({ config: this.#config });
    return engine.commitTurn({ ...this.#ids, messages, runtimeContext });
  }

  /** What the model would be shown of a failed command's output. */
  async exec(command, text) {
    this.#calls += 1;
    const event = {
      toolCallId: `exec${this.#calls}`,
      toolName: "exec",
      args: { command },
      cwd: this.#cwd,
      isError: false,
      result: { content: [{ type: "text", text }], details: { status: "completed", exitCode: 1 } },
    };
    const { result } = (await this.#handlers.middleware(event, this.#ids)) ?? event;
    return result.content[0].text;
  }

  /** What the model would be shown of workspace files, given as `{ name: text }`. */
  async bootstrap(files) {
    const bootstrapFiles = Object.entries(files).map(([name, content]) => ({
      name,
      path: join(this.#cwd, name),
      content,
      missing: false,
    }));
    const context = { ...this.#ids, workspaceDir: this.#cwd, cfg: this.#config, bootstrapFiles };
    for (const hook of this.#handlers.hooks["agent:bootstrap"] ?? []) await hook({ context });
    return Object.fromEntries(context.bootstrapFiles.map(({ name, content }) => [name, content]));
  }

  async recall(args) {
    const { content } = await this.#handlers.tokenranger_recall(this.#ids).execute("recall", args);
    return content[0].text;
  }

  async slash(args) {
    const { text } = await this.#handlers.command.handler({
      ...this.#ids,
      args,
      config: this.#config,
    });
    return text;
  }
}
