// Makes the changes that TokenRanger needs to OpenClaw's config, and undoes exactly those.

import type { PluginApi } from "../host/types.js";
import { CHANGES, type Change, ENGINE_SLOT, readKey, writeKey } from "./changes.js";
import { receiptFile } from "./records.js";

export interface Edit {
  key: string;
  /** Absent when the key was not set. */
  before?: unknown;
  /** Absent when the key is now removed. */
  after?: unknown;
  purpose?: string;
}

/** Makes each change that is not made yet. Running it again changes nothing. */
export function setUp(api: PluginApi, dir: string): Promise<Edit[]> {
  return editConfig(api, (config) => {
    const edits = CHANGES.filter((change) => !change.accepts(readKey(config, change.key))).map(
      ({ key, value, purpose }) => ({ key, before: readKey(config, key), after: value, purpose }),
    );
    // The receipt goes first, so that no change is ever made that cannot be undone.
    const receipt = receiptFile.read(dir) ?? {};
    for (const { key, before } of edits) receipt[key] = { before, at: Date.now() };
    receiptFile.write(dir, receipt);
    return edits;
  });
}

/** Gives back the context-engine slot, and restores each key that still holds what `setUp` wrote. */
export async function undoSetUp(api: PluginApi, dir: string): Promise<Edit[]> {
  const receipt = receiptFile.read(dir) ?? {};
  // Installing or enabling the plugin takes the slot too, and leaves no receipt.
  const isOurs = (change: Change) => change === ENGINE_SLOT || change.key in receipt;
  const edits = await editConfig(api, (config) =>
    CHANGES.filter((change) => isOurs(change) && readKey(config, change.key) === change.value).map(
      ({ key, value }) => ({ key, before: value, after: receipt[key]?.before }),
    ),
  );
  receiptFile.remove(dir);
  return edits;
}

async function editConfig(api: PluginApi, plan: (config: object) => Edit[]): Promise<Edit[]> {
  let edits: Edit[] = [];
  await api.runtime.config.mutateConfigFile({
    afterWrite: { mode: "auto" },
    mutate(config) {
      edits = plan(config);
      for (const { key, after } of edits) writeKey(config, key, after);
    },
  });
  return edits;
}
