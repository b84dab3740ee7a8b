// Reads OpenClaw's stored sessions, and changes nothing of them.
//
// They are opened with Node's SQLite, which is the host's own. A second copy of SQLite in the
// host's process would release the host's locks on closing the file.

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { zstdDecompressSync } from "node:zlib";
import type { HostConfig } from "./types.js";

const STORE = "openclaw-agent.sqlite";
const LOCK_PATIENCE_MS = 5_000;

const SESSIONS = `
  SELECT session_id AS id, session_key AS key, model_provider || '/' || model AS model
  FROM session_windows
  WHERE session_id IN (SELECT session_id FROM transcript_events)
  ORDER BY created_at, session_id`;
const EVENTS = `
  SELECT event_json AS json, event_zstd AS zstd
  FROM transcript_events WHERE session_id = ? ORDER BY seq`;
const IN_COLD_STORAGE = "SELECT count(*) AS count FROM session_transcript_cold_archives";

export interface StoredSession {
  id: string;
  key: string;
  /** As `provider/name`. */
  model: string | null;
}

/** The store of each agent, in the state folder or where the config has moved it. */
export function sessionStores(stateDir: string, config?: HostConfig): string[] {
  const agents = join(stateDir, "agents");
  const usual = existsSync(agents) ? readdirSync(agents).sort() : [];
  const moved = Object.values(config?.agents?.entries ?? {}).flatMap(
    (agent) => agent?.agentDir?.replace(/^~(?=[/\\])/, homedir()) ?? [],
  );
  const folders = [...usual.map((id) => join(agents, id, "agent")), ...moved];
  return [...new Set(folders.map((folder) => join(folder, STORE)))].filter(existsSync);
}

/** A store's sessions, the oldest first, and how many more the host has moved to cold storage. */
export function listSessions(store: string): { sessions: StoredSession[]; cold: number } {
  return reading(store, (db) => ({
    sessions: db.prepare(SESSIONS).all() as unknown as StoredSession[],
    cold: Number(db.prepare(IN_COLD_STORAGE).get()?.count),
  }));
}

/** A session's log, as JSON Lines. */
export function readSession(store: string, id: string): Buffer {
  const rows = reading(store, (db) => db.prepare(EVENTS).all(id));
  const lines = rows.map(({ json, zstd }) => `${json ?? zstdDecompressSync(zstd as Uint8Array)}\n`);
  return Buffer.concat(lines.map((line) => Buffer.from(line)));
}

function reading<T>(store: string, work: (db: DatabaseSync) => T): T {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  // Even a reader leaves side files, unless told that nobody writes. A writer would have made them.
  const location = pathToFileURL(store);
  if (!existsSync(`${store}-wal`)) location.search = "immutable=1";
  const db = new DatabaseSync(location, { readOnly: true, timeout: LOCK_PATIENCE_MS });
  try {
    return work(db);
  } finally {
    db.close();
  }
}
