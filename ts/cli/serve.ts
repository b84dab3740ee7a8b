// `tokenranger serve`: the HTTP sidecar, until a signal stops it.

import { addon, toJson } from "../addon.js";
import { type Command, UsageError } from "./command.js";
import { readSettings, SETTINGS } from "./settings.js";

const LAST_PORT = 65_535;

export const serve: Command = {
  summary: "Serve compression over HTTP, for agents in any language",
  usage: "[--port N] [--host H] [--settings S]",
  options: {
    port: { type: "string", about: "The port, or 0 for any. Default: that of serviceUrl, 8100" },
    host: { type: "string", about: "The address. Beyond loopback it needs TOKENRANGER_TOKEN" },
    settings: SETTINGS,
  },

  async run({ options, flags }, { dir, settings }) {
    const launch = {
      host: options.host,
      port: portOf(options.port),
      folder: dir,
      env: process.env,
    };
    const all = { ...settings, ...readSettings(options.settings) };
    const native = addon();
    native.setLogger((level, message) => {
      if (level === "warn" || level === "error") process.stderr.write(`${level}: ${message}\n`);
    });

    const stop = new native.Cancellation();
    // Only once, so that a second signal ends the process at once.
    for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.cancel());
    const sidecar = await native.listen(toJson(launch), toJson(all), stop);
    const { url } = sidecar;
    process.stdout.write(flags.json ? `${toJson({ url })}\n` : `Listening on ${url}\n`);
    await sidecar.run();
    return { data: { stopped: true }, text: "Stopped\n" };
  },
};

function portOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= LAST_PORT) return Number(text);
  throw new UsageError(`--port takes a number from 0 to ${LAST_PORT}, not "${text}"`);
}
