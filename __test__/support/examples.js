// Finds and runs the examples in the docs.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as api from "tokenranger";
import { unusedUrl } from "./mock-ollama.js";
import { ROOT } from "./package.js";

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

export const blocksIn = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(
    ([, code]) => code,
  );

/** Runs `example` with the package's exports and the `given` variables, and gives `result`'s value. */
export async function runExample(example, given, result = "") {
  const scope = { api, ...api, ...given, console: { log() {}, warn() {} } };
  const code = example
    .replace(/^import (\{.*\}) from "tokenranger";$/m, "const $1 = api;")
    .replaceAll("http://127.0.0.1:11434", await unusedUrl());
  const AsyncFunction = (async () => {}).constructor;
  return new AsyncFunction(...Object.keys(scope), `{${code}; return ${result}}`)(
    ...Object.values(scope),
  );
}
