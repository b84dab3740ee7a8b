// The plugin until it is built. It changes no text, and its one command builds it.

import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */

const ID = "tokenranger";
const description = "Build the TokenRanger context compressor";
const NOT_BUILT =
  "TokenRanger is inactive, because it is not built yet. To build it, run: openclaw tokenranger setup";

export default {
  id: ID,
  name: "TokenRanger",

  /** @param {OpenClawPluginApi} api */
  register(api) {
    api.registerCli(
      ({ program }) => {
        const command = program.command(ID).description(description).allowUnknownOption();
        command.argument("[arguments...]").action((/** @type {string[]} */ args) => {
          process.exitCode = run(args, api.rootDir);
        });
      },
      { descriptors: [{ name: ID, description, hasSubcommands: true }] },
    );
    if (api.registrationMode === "cli-metadata" || api.registrationMode === "setup-only") return;

    const handler = () => ({ text: NOT_BUILT });
    api.registerCommand({ name: ID, description, acceptsArgs: true, handler });
    api.registerService({ id: ID, start: () => api.logger.warn(NOT_BUILT) });
  },
};

/**
 * Gives the exit status.
 * @param {string[]} args
 * @param {string | undefined} root Where it is installed. This code runs from a copy.
 */
function run(args, root) {
  if (args[0] !== "setup" || !root) {
    console.error(NOT_BUILT);
    return 1;
  }
  const build = spawnSync("bash", [join(root, "scripts", "build-installed.sh")], {
    stdio: ["ignore", process.stderr, process.stderr],
  });
  if (build.error)
    console.error(`The build needs bash, which did not start: ${build.error.message}`);
  // Only a new process loads the built plugin, whose own setup does the rest.
  const again = () => spawnSync(process.execPath, process.argv.slice(1), { stdio: "inherit" });
  return (build.status === 0 ? again() : build).status ?? 1;
}
