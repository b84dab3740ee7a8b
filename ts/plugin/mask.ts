// Masks secrets in whatever is handed to the engine, so that none reaches the archive.
//
// The host masks a result only after middleware has seen it. Its own masking is used here, so the
// archive never holds more than the model would have been shown.

import type { Sdk } from "../host/sdk.js";

/** `NAME=value`, as from `env` or in a YAML list. A value that is computed is no secret. */
const ENVIRONMENT_LINE = /^[ \t]*(?:export |- )?[A-Z][A-Z0-9_]*=(?!["']?\$)[^\s`(]*[^\s`(,]$/gm;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
/** A JSON string that holds a text of its own: several lines, or more JSON. */
const NESTED_TEXT = /^"[{[]|\\n/;

/** `text` with its secrets masked, and every other byte as it was. */
export function mask(sdk: Sdk, text: string): string {
  return isJson(text) ? maskJson(sdk, text) : maskPlain(sdk, text);
}

/** A copy of `value` in which every string is masked. */
export function maskStrings(sdk: Sdk, value: unknown): unknown {
  if (typeof value === "string") return mask(sdk, value);
  if (Array.isArray(value)) return value.map((item) => maskStrings(sdk, item));
  if (value === null || typeof value !== "object") return value;
  const masked = Object.entries(value).map(([key, item]) => [key, maskStrings(sdk, item)]);
  return Object.fromEntries(masked);
}

function maskPlain(sdk: Sdk, text: string): string {
  return sdk.maskForModel(text).replace(ENVIRONMENT_LINE, (line) => sdk.maskForLogs(line));
}

/** Escapes hide a secret's boundaries from the patterns, so nested texts are masked decoded. */
function maskJson(sdk: Sdk, json: string): string {
  let masked = "";
  let position = 0;
  for (const { 0: literal, index } of json.matchAll(JSON_STRING)) {
    if (!NESTED_TEXT.test(literal)) continue;
    const nested: string = JSON.parse(literal);
    const maskedNested = mask(sdk, nested);
    masked += maskPlain(sdk, json.slice(position, index));
    masked += maskedNested === nested ? literal : JSON.stringify(maskedNested);
    position = index + literal.length;
  }
  return masked + maskPlain(sdk, json.slice(position));
}

function isJson(text: string): boolean {
  if (!/^\s*[{[]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
