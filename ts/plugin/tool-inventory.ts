// Learns which tools a session has, as the host does not say before a turn.
//
// It shows its own tools' schemas once they have been sent, and those of MCP servers never: only
// their names are in the report that it stores after a turn. So one turn has to carry every tool.
// Sessions under the same policy and servers then share what was learnt from it.

import type { HostConfig, PluginApi } from "../host/types.js";
import { processWide } from "../package.js";

export interface HostTool {
  name: string;
  description?: string;
  parameters?: unknown;
}

export class Inventory {
  /** The tools of the host and its plugins. */
  readonly own: string[];
  readonly #servers: string[];
  readonly #schemas = new Map<string, HostTool>();
  readonly #sizes = new Map<string, number>();
  /** The sessions whose latest turn carried every tool, each with the time of the report before. */
  readonly #watched = new Map<string, number | undefined>();

  private constructor(own: string[], servers: string[]) {
    this.own = own;
    this.#servers = servers;
  }

  static of(sessionKey: string, available: Set<string>, config: HostConfig | undefined): Inventory {
    const known = processWide("tool inventories", () => new Map<string, Inventory>());
    const [, agent] = sessionKey.split(":");
    const own = [...available].sort();
    const key = JSON.stringify([agent, own, config?.mcp]);
    const inventory = known.get(key) ?? new Inventory(own, Object.keys(config?.mcp?.servers ?? {}));
    known.set(key, inventory);
    return inventory;
  }

  /** Takes in the schemas that were sent. The first form is kept, so that the choice is stable. */
  learn(tools: HostTool[]): void {
    for (const { name, description, parameters } of tools) {
      if (!this.#schemas.has(name)) this.#schemas.set(name, { name, description, parameters });
    }
  }

  /** Every tool. Until they are known it gives nothing, and this session's turn must carry them all. */
  tools(api: PluginApi, sessionKey: string): HostTool[] | undefined {
    const report = (key: string) =>
      api.runtime.agent.session.getSessionEntry({ sessionKey: key })?.systemPromptReport;
    for (const [key, before] of this.#watched) {
      const latest = report(key);
      if (!latest || latest.generatedAt === before) continue;
      for (const { name, summaryChars, schemaChars } of latest.tools.entries) {
        this.#sizes.set(name, summaryChars + schemaChars);
      }
    }
    if (this.#sizes.size === 0) {
      this.#watched.set(sessionKey, report(sessionKey)?.generatedAt);
      return undefined;
    }
    this.#watched.clear();
    return [...this.#sizes.keys()].map((name) => this.#schemas.get(name) ?? { name });
  }

  /** Patterns for the tools of the servers that had not answered when the others were learnt. */
  unseen(): string[] {
    const names = [...this.#sizes.keys()];
    const prefixes = this.#servers.map((server) => `${server.replace(/[^\w-]/g, "-")}__`);
    const isUnseen = (prefix: string) => !names.some((name) => name.startsWith(prefix));
    return prefixes.filter(isUnseen).map((prefix) => `${prefix}*`);
  }

  /** The characters of these tools' schemas. */
  chars(names: string[]): number {
    return names.reduce((sum, name) => sum + (this.#sizes.get(name) ?? 0), 0);
  }
}
