// Reads a command's input whole, and gives up early on one that is too large or has no end.

import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { messageOf } from "../addon.js";

const LIMIT_MB = 200;
const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file. Check its name",
  EISDIR: "it is a folder. Name a file in it",
};

export async function readInput(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LIMIT_MB * 2 ** 20) {
      throw new Error(`the input is larger than the limit of ${LIMIT_MB} MB. Split it`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** What `use` makes of a file's bytes. An error names the file. */
export async function fromFile<T>(
  file: string,
  use: (bytes: Buffer) => T | Promise<T>,
): Promise<T> {
  try {
    return await use(await readInput(file === "-" ? process.stdin : createReadStream(file)));
  } catch (cause) {
    throw fileError(file === "-" ? "standard input" : file, cause);
  }
}

export function fileError(file: string, cause: unknown): Error {
  const known = FILE_FAULTS[(cause as NodeJS.ErrnoException).code ?? ""];
  return new Error(`${file}: ${known ?? messageOf(cause)}`, { cause });
}
