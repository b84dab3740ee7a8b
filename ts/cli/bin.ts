#!/usr/bin/env node
// The `tokenranger` executable.

import { homedir } from "node:os";
import { join } from "node:path";
import { PLUGIN_ID } from "../package.js";
import { main } from "./main.js";

/** Where OpenClaw keeps its state, found without loading OpenClaw. */
function stateDir(): string {
  const { OPENCLAW_STATE_DIR, OPENCLAW_HOME, OPENCLAW_PROFILE } = process.env;
  const suffix = OPENCLAW_PROFILE && OPENCLAW_PROFILE !== "default" ? `-${OPENCLAW_PROFILE}` : "";
  return OPENCLAW_STATE_DIR || join(OPENCLAW_HOME || homedir(), `.openclaw${suffix}`);
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const environment = { dir: join(stateDir(), PLUGIN_ID), settings: {} };
process.exitCode = await main(process.argv.slice(2), environment);
