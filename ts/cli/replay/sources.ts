// What there is to replay: the files and folders that were named, or else OpenClaw's sessions.

import { createReadStream, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../addon.js";
import { cacheRetention } from "../../host/cache-retention.js";
import { listSessions, readSession, sessionStores } from "../../host/sessions.js";
import type { HostConfig } from "../../host/types.js";
import type { Environment } from "../command.js";
import { readInput } from "../input.js";

const TRANSCRIPT = /\.(jsonl?|ndjson)$/i;

export interface Source {
  name: string;
  read(): Promise<Buffer>;
  /** Whether the user named it, so that it must hold a conversation. */
  isNamed?: boolean;
  cacheRetention?: string;
}

export interface Found {
  sources: Source[];
  notes: string[];
}

export function findSources(paths: string[], { dir, api }: Environment): Found {
  const named = paths.length > 0 ? paths : sessionStores(dirname(dir), api?.config);
  if (named.length === 0) {
    throw new Error(
      `OpenClaw has no sessions in ${dirname(dir)}. ` +
        "Set OPENCLAW_STATE_DIR, or name transcripts: tokenranger replay FILE_OR_FOLDER...",
    );
  }
  const found = [...new Set(named)].map((path) =>
    path.endsWith(".sqlite") ? inStore(path, api?.config) : { sources: filesAt(path), notes: [] },
  );
  return {
    sources: found.flatMap(({ sources }) => sources),
    notes: found.flatMap(({ notes }) => notes),
  };
}

function filesAt(path: string): Source[] {
  if (path === "-") {
    return [{ name: "standard input", isNamed: true, read: () => readInput(process.stdin) }];
  }
  const file = (name: string) => ({ name, read: () => readInput(createReadStream(name)) });
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`there is no file or folder ${path}`);
  if (!stats.isDirectory()) return [{ ...file(path), isNamed: true }];
  return readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && TRANSCRIPT.test(entry.name))
    .filter((entry) => !entry.name.startsWith("."))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
    .map(file);
}

function inStore(store: string, config: HostConfig | undefined): Found {
  try {
    const { sessions, cold } = listSessions(store);
    const byKey = Map.groupBy(sessions, ({ key }) => key);
    const sources = sessions.map(({ id, key, model }) => ({
      name: byKey.get(key)?.length === 1 ? key : `${key} ${id.slice(0, 8)}`,
      read: async () => readSession(store, id),
      cacheRetention: cacheRetention(config, key, model ?? ""),
    }));
    const notes = cold > 0 ? [`${store}: sessions in cold storage, and left out: ${cold}`] : [];
    return { sources, notes };
  } catch (cause) {
    const remedy = "It must be the store of OpenClaw 2026.9.6 or later; or name transcript files";
    throw new Error(`cannot read ${store}: ${messageOf(cause)}. ${remedy}`, { cause });
  }
}
