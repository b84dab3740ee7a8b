// The `--settings` option.

import { existsSync, readFileSync } from "node:fs";
import { addon, toJson } from "../addon.js";
import { type Option, UsageError } from "./command.js";
import { fileError } from "./input.js";

type Settings = Record<string, unknown>;

export const SETTINGS: Option = {
  type: "string",
  about: "Settings over the current ones: KEY=VALUE,..., JSON, or a JSON file",
};

export function readSettings(given: string | undefined): Settings {
  if (given === undefined) return {};
  const isFile = existsSync(given) || /^[^=]*\.json$/.test(given);
  return isFile ? settingsIn(given) : parseSettings(given);
}

function settingsIn(file: string): Settings {
  try {
    const settings = JSON.parse(addon().decodeText(readFileSync(file)));
    addon().resolveSettings(toJson(settings));
    return settings;
  } catch (cause) {
    throw fileError(file, cause);
  }
}

function parseSettings(text: string): Settings {
  const mistake = new UsageError(`--settings takes KEY=VALUE,..., JSON or a file, not "${text}"`);
  if (text.trimStart().startsWith("{")) {
    const settings = jsonOrText(text);
    if (typeof settings !== "object" || !settings) throw mistake;
    return settings as Settings;
  }
  const pairs = text.split(/[,\s]\s*(?=\w+\s*=)/).map((pair) => {
    const [, key, value] = pair.match(/^\s*(\w+)\s*=(.+)$/s) ?? [];
    if (!key || !value) throw mistake;
    return [key, jsonOrText(value.trim())];
  });
  return Object.fromEntries(pairs);
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
