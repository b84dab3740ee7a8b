// What the plugin's handlers share: the engine, its settings and the sessions that are paused.
//
// The gateway registers the plugin several times, and runs each kind of handler in whichever copy
// it likes. So all state is process-wide, and the latest registration's settings hold.

import { join } from "node:path";
import { addon, messageOf, type Native, toJson } from "../addon.js";
import { loadSdk, type Sdk } from "../host/sdk.js";
import type { PluginApi, SessionIds } from "../host/types.js";
import { PLUGIN_ID, processWide } from "../package.js";

/** Far beyond any real call: only a stuck disk or a bug gets here. */
const DEADLINE_MS = 10_000;

interface Shared {
  logger: PluginApi["logger"];
  settings: Record<string, unknown>;
  /** By the folder that each keeps its files in. */
  engines: Map<string, { engine: Native.Engine; settings: object }>;
  /** Keys of the sessions in which `/tokenranger no` was said. */
  paused: Set<string>;
  /** The commits under way, each with its session's key. */
  commits: Map<Promise<void>, string>;
  /** Whether the gateway uses another context engine, as it does after `uninstall`. */
  displaced?: boolean;
  lastWarning?: string;
}

/** What a handler needs to act on one session. */
export interface Turn {
  engine: Native.Engine;
  session: Native.Session;
  sdk: Sdk;
}

export class Runtime {
  readonly api: PluginApi;
  readonly #shared: Shared;

  constructor(api: PluginApi) {
    this.api = api;
    this.#shared = processWide<Shared>("runtime", () => ({
      logger: api.logger,
      settings: {},
      engines: new Map(),
      paused: new Set(),
      commits: new Map(),
    }));
    this.#shared.logger = api.logger;
    this.#shared.settings = api.pluginConfig ?? {};
  }

  /** The folder of the archive. */
  get dir(): string {
    return join(this.api.runtime.state.resolveStateDir(), PLUGIN_ID);
  }

  get settings(): Record<string, unknown> {
    return this.#shared.settings;
  }

  get enabled(): boolean {
    return this.settings.enabled !== false;
  }

  changeSettings(changes: Record<string, unknown>): void {
    this.#shared.settings = { ...this.settings, ...changes };
  }

  set displaced(displaced: boolean) {
    this.#shared.displaced = displaced;
  }

  isPaused(ids: SessionIds): boolean {
    return this.#shared.paused.has(keyOf(ids));
  }

  setPaused(ids: SessionIds, paused: boolean): void {
    if (paused) this.#shared.paused.add(keyOf(ids));
    else this.#shared.paused.delete(keyOf(ids));
  }

  /** Whether this session's text is to be left alone. */
  isOff(ids: SessionIds): boolean {
    return !this.enabled || this.#shared.displaced || this.isPaused(ids) || isHousekeeping(ids);
  }

  /** The engine, under the current settings. Throws if the addon or the settings are unusable. */
  engine(): Native.Engine {
    const shared = this.#shared;
    const { dir, settings } = this;
    const known = shared.engines.get(dir);
    if (known?.settings === settings) return known.engine;

    if (shared.engines.size === 0) addon().setLogger((level, text) => log(shared, level, text));
    try {
      const engine = known?.engine ?? new (addon().Engine)(dir, toJson(settings));
      known?.engine.configure(toJson(settings));
      shared.engines.set(dir, { engine, settings });
      return engine;
    } catch (cause) {
      // Thrown anew, so as not to pass for a fault that the engine has recorded.
      throw new Error(messageOf(cause), { cause });
    }
  }

  async open(ids: SessionIds): Promise<Turn> {
    const sdk = await loadSdk();
    const key = keyOf(ids);
    if (!key) throw new Error("the host named no session");
    const session = { id: ids.sessionId ?? key, key, incognito: sdk.isIncognito(key) };
    return { engine: this.engine(), session, sdk };
  }

  /**
   * Runs `work` on a turn's path, and gives `undefined` if it fails or stalls. Nothing may be thrown
   * at the host: it would drop the tool's result, or stop using the engine until it restarts.
   */
  async attempt<T>(
    stage: string,
    ids: SessionIds,
    work: (turn: Turn) => Promise<T>,
  ): Promise<T | undefined> {
    const deadline = Promise.withResolvers<never>();
    const expire = () => deadline.reject(new Error(`no answer within ${DEADLINE_MS / 1000} s`));
    const timer = setTimeout(expire, DEADLINE_MS);
    try {
      return await Promise.race([this.open(ids).then(work), deadline.promise]);
    } catch (error) {
      if (!isFromEngine(error)) this.noteFault(stage, error);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Keeps track of a commit, which must not land after its conversation has ended. */
  committing(ids: SessionIds, commit: Promise<void>): Promise<void> {
    this.#shared.commits.set(commit, keyOf(ids));
    return commit.finally(() => this.#shared.commits.delete(commit));
  }

  async commitsEnded(ids: SessionIds): Promise<void> {
    const own = [...this.#shared.commits].filter(([, key]) => key === keyOf(ids));
    await Promise.allSettled(own.map(([commit]) => commit));
  }

  /** Logs a fault and records it for `status`. Never throws. */
  noteFault(stage: string, error: unknown): void {
    try {
      this.engine().noteFault(stage, messageOf(error), Date.now());
    } catch (noEngine) {
      const warning = `compressing nothing, because ${messageOf(noEngine)}`;
      if (warning !== this.#shared.lastWarning) log(this.#shared, "warn", warning);
      this.#shared.lastWarning = warning;
    }
  }
}

/** Whether this is one of the host's own throwaway runs, such as its request for notes. */
export function isHousekeeping(ids: SessionIds): boolean {
  return /^agent:[^:]+:internal-session-effects:/.test(keyOf(ids));
}

/** A session's lasting name. Its id changes with each rewind. */
export function keyOf({ sessionKey, sessionId }: SessionIds): string {
  return sessionKey ?? sessionId ?? "";
}

/** The engine records its own faults before it rejects. */
function isFromEngine(error: unknown): boolean {
  return error instanceof Error && "code" in error && error.code === "GenericFailure";
}

function log({ logger }: Shared, level: string, message: string): void {
  try {
    logger[level as keyof typeof logger]?.(`${PLUGIN_ID}: ${message}`);
  } catch {
    // A logger outlives its registration when the plugin is reloaded. A throw from the addon's
    // callback would be an uncaught exception in the gateway.
  }
}
