// Masks secrets in whatever is handed to the engine, so that none reaches the archive.
//
// The host masks a result only after middleware has seen it. Its own masking comes first here, so
// the archive never holds more than the model would have been shown.

import type { Sdk } from "../host/sdk.js";
import { endsInSecretKey, isKeyedSecret, JSON_STRING, MASK, maskKeyed } from "./keyed-secrets.js";

/** `NAME=value`, as from `env` or in a YAML list. A value that is computed is no secret. */
const ENVIRONMENT_LINE = /^[ \t]*(?:export |- )?[A-Z][A-Z0-9_]*=(?!["']?\$)[^\s`(]*[^\s`(,]$/gm;
const JSON_OPENING = /^\s*[{[]/;
/** A JSON string that holds a text of its own: several lines, or more JSON. */
const NESTED_TEXT = /^"[{[]|\\n/;
/** The engine reads JSON up to 128 levels deep. */
const DEEPEST = 100;

/** `text` with its secrets masked, and every other byte as it was. */
export function mask(sdk: Sdk, text: string): string {
  return isJson(text) ? maskJson(sdk, text) : maskPlain(sdk, text);
}

/** What masks some lines of `whole`, which may be JSON but is too long to parse. */
export function maskPart(sdk: Sdk, whole: string): (lines: string) => string {
  const maskLines = JSON_OPENING.test(whole) ? maskJson : maskPlain;
  return (lines) => maskLines(sdk, lines);
}

/** A copy of `value` in which every string is masked. What is nested too deeply becomes a string. */
export function maskStrings(sdk: Sdk, value: unknown, depth = 0): unknown {
  if (typeof value === "string") return mask(sdk, value);
  if (value === null || typeof value !== "object") return value;
  if (depth === DEEPEST) return mask(sdk, JSON.stringify(value));
  const masked = (item: unknown) => maskStrings(sdk, item, depth + 1);
  if (Array.isArray(value)) return value.map(masked);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      isKeyedSecret(key, item) ? MASK : masked(item),
    ]),
  );
}

function maskPlain(sdk: Sdk, text: string): string {
  return maskKeyed(
    sdk.maskForModel(text).replace(ENVIRONMENT_LINE, (line) => sdk.maskForLogs(line)),
  );
}

/** Escapes hide a secret's boundaries from the patterns, so nested texts are masked decoded. */
function maskJson(sdk: Sdk, json: string): string {
  let masked = "";
  let pending = "";
  let position = 0;
  for (const { 0: literal, index } of json.matchAll(JSON_STRING)) {
    const nested = NESTED_TEXT.test(literal) && parsed(literal);
    if (typeof nested !== "string") continue;
    const maskedNested = mask(sdk, nested);
    const maskedLiteral = maskedNested === nested ? literal : JSON.stringify(maskedNested);
    pending += json.slice(position, index);
    position = index + literal.length;
    // A value that is secret only by its key has to be masked together with it.
    if (endsInSecretKey(pending)) {
      pending += maskedLiteral;
    } else {
      masked += maskPlain(sdk, pending) + maskedLiteral;
      pending = "";
    }
  }
  return masked + maskPlain(sdk, pending + json.slice(position));
}

function isJson(text: string): boolean {
  return JSON_OPENING.test(text) && parsed(text) !== undefined;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
