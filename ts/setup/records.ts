// Two small files beside the archive, by which the gateway and the command line inform each other.

import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../addon.js";

class RecordFile<T> {
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  read(dir: string): T | undefined {
    const file = join(dir, this.#name);
    try {
      return JSON.parse(readFileSync(file, "utf8"));
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      if (code === "ENOENT" || code === "ENOTDIR") return undefined;
      throw new Error(`${file}: ${messageOf(cause)}. Repair or delete the file.`, { cause });
    }
  }

  write(dir: string, record: T): void {
    const file = join(dir, this.#name);
    const draft = `${file}.${process.pid}`;
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });
    renameSync(draft, file);
  }

  remove(dir: string): void {
    rmSync(join(dir, this.#name), { force: true });
  }
}

/** For each key that `setup` changed: what it held before, and when. */
export type Receipt = Record<string, { before?: unknown; at: number }>;
export const receiptFile = new RecordFile<Receipt>("setup.json");

/** The gateway that last loaded the plugin. */
export interface Gateway {
  pid: number;
  reducesToolOutput: boolean;
}
export const gatewayFile = new RecordFile<Gateway>("gateway.json");
