// `tokenranger setup`, `status` and `uninstall`.

import { addon, toJson } from "../addon.js";
import { PLUGIN_ID } from "../package.js";
import { type Edit, setUp, undoSetUp } from "../setup/apply.js";
import { describeStatus, RESTART, readStatus, type Status, unavailable } from "../setup/status.js";
import { asLines, type Command } from "./command.js";
import { runInOpenClaw, Unreachable } from "./openclaw.js";

interface Outcome {
  changes: Edit[];
  /** The folder that holds the archive. */
  archiveDir: string;
}

export const setup: Command = {
  summary: "Make the changes to OpenClaw's config that TokenRanger needs",

  async run(_args, { api, dir, settings }) {
    let data: Outcome;
    if (api) {
      // Change nothing for a plugin that could not work.
      await new (addon().Engine)(dir, toJson(settings)).checkArchive();
      data = { changes: await setUp(api, dir), archiveDir: dir };
    } else {
      data = await runInOpenClaw("setup");
    }
    const closing =
      data.changes.length > 0
        ? `TokenRanger is set up. To put it to work, run: ${RESTART}`
        : "TokenRanger was already set up. To check on it, run: openclaw tokenranger status";
    return { data, text: asLines([...data.changes.map(describeEdit), closing]) };
  },
};

export const status: Command = {
  summary: "Say whether TokenRanger is really active and, if not, what to type",

  async run(_args, { api, dir, settings }) {
    const data = api
      ? await readStatus({ config: api.config, settings, dir })
      : await runInOpenClaw<Status>("status").catch((error) => {
          if (error instanceof Unreachable) return unavailable(error.finding);
          throw error;
        });
    return { data, text: asLines(describeStatus(data)) };
  },
};

export const uninstall: Command = {
  summary: "Give back the context-engine slot and undo setup; the archive is kept",

  async run(_args, { api, dir }) {
    const data: Outcome = api
      ? { changes: await undoSetUp(api, dir), archiveDir: dir }
      : await runInOpenClaw("uninstall");
    const text = asLines([
      ...data.changes.map(describeEdit),
      `TokenRanger no longer compresses. To finish, run: ${RESTART}`,
      `The archive is kept in ${data.archiveDir}, and the agent can still recall from it.`,
      `To remove the plugin's files too, run: openclaw plugins uninstall ${PLUGIN_ID}`,
    ]);
    return { data, text };
  },
};

function describeEdit({ key, before, after, purpose }: Edit): string {
  const show = (value: unknown) => (value === undefined ? "unset" : toJson(value));
  const edit = `${key}: ${show(before)} -> ${show(after)}`;
  return purpose ? `${edit}\n  so that ${purpose}` : edit;
}
