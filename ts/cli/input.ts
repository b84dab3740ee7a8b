// Reads a command's input whole, and gives up early on one that is too large or has no end.

import type { Readable } from "node:stream";

const LIMIT_MB = 200;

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
