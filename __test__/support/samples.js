// Generated text of known content, for tests and benchmarks.

export const FAILURE = "src/parser.rs:17: expected 0 items, found 1";

export function numbered(count, line) {
  return Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");
}

/** A test run of about 33 bytes a case, with one failure in the middle. */
export function testLog(cases) {
  const result = (n) =>
    n === Math.floor(cases / 2)
      ? `test parser::empty_input ... FAILED\n${FAILURE}`
      : `test parser::case_${String(n).padStart(6, "0")} ... ok`;
  return `${numbered(cases, result)}test result: FAILED. ${cases - 1} passed; 1 failed\n`;
}

/** Source code of about 55 bytes a line. Each line of each `name` is unique. */
export function sourceFile(name, lines) {
  return numbered(
    lines,
    (n) => `  total += weigh(row.${name}_${n}, ${(n * 7919) % 1000}, "${name} ${n}");`,
  );
}

/** One turn in OpenClaw's form: a request, a file read, and an answer. */
export function readingTurn(n, timestamp, lines = 200) {
  const id = `call${n}`;
  const call = { type: "toolCall", id, name: "read", arguments: { path: `src/part${n}.js` } };
  const text = (value) => [{ type: "text", text: value }];
  return [
    { role: "user", content: `Please review part ${n} of the importer.`, timestamp },
    { role: "assistant", content: [call], stopReason: "toolUse", timestamp: timestamp + 1 },
    {
      role: "toolResult",
      toolCallId: id,
      toolName: "read",
      content: text(sourceFile(`part${n}`, lines)),
      isError: false,
      timestamp: timestamp + 2,
    },
    {
      role: "assistant",
      content: text(`Part ${n} adds up its weights correctly.`),
      stopReason: "stop",
      timestamp: timestamp + 3,
    },
  ];
}

/** `turns` such turns, a second apart and ending now. */
export function conversation(turns, lines) {
  const start = Date.now() - turns * 1000;
  return Array.from({ length: turns }, (_, n) =>
    readingTurn(n + 1, start + n * 1000, lines),
  ).flat();
}

/** The workspace files `part1.js`, `part2.js`… */
export function partFiles(count, lines) {
  const part = (n) => [`part${n}.js`, sourceFile(`part${n}`, lines)];
  return Object.fromEntries(Array.from({ length: count }, (_, index) => part(index + 1)));
}
