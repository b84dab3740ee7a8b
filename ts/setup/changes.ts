// What TokenRanger needs of OpenClaw's config. `setup` applies this list and `status` checks it.

import { isSafeOutputCap, OUTPUT_CAP, OUTPUT_CAP_VARIABLE } from "../host/output-cap.js";
import { PLUGIN_ID } from "../package.js";

export interface Change {
  /** A dotted path in `openclaw.json`. */
  key: string;
  value: string;
  /** Whether the key's present value will do. */
  accepts(current: unknown): boolean;
  /** What the change is for. */
  purpose: string;
  /** What goes wrong without it. */
  otherwise: string;
}

export const ENGINE_SLOT: Change = {
  key: "plugins.slots.contextEngine",
  value: PLUGIN_ID,
  accepts: (current) => current === PLUGIN_ID,
  purpose: "TokenRanger chooses what earlier turns look like",
  otherwise: "OpenClaw uses another context engine",
};

export const OUTPUT_CAP_KEY: Change = {
  key: `env.vars.${OUTPUT_CAP_VARIABLE}`,
  value: String(OUTPUT_CAP),
  accepts: isSafeOutputCap,
  purpose: "a very long command keeps its last error and exit code",
  otherwise: "Tool output is not reduced, as a very long command would lose its last error",
};

export const CHANGES: Change[] = [
  ENGINE_SLOT,
  OUTPUT_CAP_KEY,
  {
    // Unset is not enough: OpenClaw then turns it on for Anthropic's models.
    key: "agents.defaults.contextPruning.mode",
    value: "off",
    accepts: (current) => current === "off",
    purpose: "old results are folded when that pays, and stay recallable",
    otherwise: "OpenClaw's own pruning may clear old results too, which breaks the prompt cache",
  },
  {
    key: "agents.defaults.compaction.memoryFlush.forceFlushTranscriptBytes",
    value: "512kb",
    accepts: (current) => current !== undefined,
    purpose: "the agent still writes long-term notes, although compaction no longer nears",
    otherwise: "The agent is seldom asked for long-term notes, as compaction no longer nears",
  },
];

type Tree = Record<string, unknown>;

export function readKey(config: object, key: string): unknown {
  return key.split(".").reduce<unknown>((node, name) => (node as Tree | undefined)?.[name], config);
}

/** Sets a key, or with `undefined` removes it along with the objects that this leaves empty. */
export function writeKey(config: object, key: string, value: unknown): void {
  const tree = config as Tree;
  const [name = "", ...rest] = key.split(".");
  let replacement = value;
  if (rest.length > 0) {
    const child = tree[name] ?? {};
    writeKey(child, rest.join("."), value);
    replacement = Object.keys(child).length > 0 ? child : undefined;
  }
  if (replacement === undefined) delete tree[name];
  else tree[name] = replacement;
}
