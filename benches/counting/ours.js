// Counts a JSON array of texts once, in a process that has seen none of them: ours.js TEXTS ENCODING.

import { readFileSync } from "node:fs";
import { countTokens } from "tokenranger";

const [file, encoding] = process.argv.slice(2);
const texts = JSON.parse(readFileSync(file, "utf8"));
countTokens("load", encoding);

const start = performance.now();
const counts = texts.map((text) => countTokens(text, encoding));
console.log(JSON.stringify({ ms: performance.now() - start, counts }));
