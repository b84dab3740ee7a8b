// Finds the secrets that only their key gives away, as in JSON, YAML or a connection string.
//
// OpenClaw shows these to the model. Its masking for logs would find them, but garbles source code.

export const MASK = "***";
export const JSON_STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g;

/** The end of a key. A token that only marks a place in a list is no secret. */
const KEY =
  /passw(?:or)?d|secret|authorization|(?:api|access|private|secret)[_-]?key|token(?<!(?:page|next|continuation|sync)[_-]?token)/
    .source;
const VALUE = `${JSON_STRING.source}|${/'[^'\n]*'|[^\s;,&"'`]+/.source}`;
const KEYED_VALUE = new RegExp(
  `((?:${KEY})["']?[ \\t]*(?:=|:(?=[ \\t"']))[ \\t]*)(${VALUE})`,
  "gi",
);
const WHOLE_KEY = new RegExp(`(?:${KEY})$`, "i");
const LAST_JSON_KEY = new RegExp(`(?:${KEY})"\\s*:\\s*$`, "i");
const KEY_ROOM = 100;
const SHORTEST = 8;

export function maskKeyed(text: string): string {
  return text.replace(KEYED_VALUE, (whole, key: string, value: string) => {
    const quote = value.match(/^["']/)?.[0] ?? "";
    const isSecret = quote ? isSecretString(value.slice(1, -1)) : isSecretWord(value);
    return isSecret ? key + quote + MASK + quote : whole;
  });
}

export function isKeyedSecret(key: string, value: unknown): boolean {
  return typeof value === "string" && WHOLE_KEY.test(key) && isSecretString(value);
}

/** Whether the JSON value that comes next is a secret. */
export function endsInSecretKey(json: string): boolean {
  return LAST_JSON_KEY.test(json.slice(-KEY_ROOM));
}

/** Not a phrase, a placeholder, a variable, or what is masked already. */
function isSecretString(value: string): boolean {
  const isMixed = /\d/.test(value) && /[a-z]/i.test(value);
  return value.length >= SHORTEST && isMixed && !/\s|…|^[$<]|\$\{/.test(value);
}

/** With no quotes it may be code, whose names have one run of digits at most. */
function isSecretWord(value: string): boolean {
  return isSecretString(value) && !/[[\](){}.:]/.test(value) && /\d\D{1,99}\d/.test(value);
}
