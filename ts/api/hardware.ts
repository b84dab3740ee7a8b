// What this machine can run.

import { addon } from "../addon.js";

export interface Gpu {
  name: string;
  api: "cuda" | "metal";
  /** Null if the GPU does not say. */
  totalBytes: number | null;
  freeBytes: number | null;
  /** Whether its memory is the machine's RAM. */
  unifiedMemory: boolean;
}

export interface Hardware {
  /** The GPUs that this process may use. With no driver, there are none. */
  gpus: Gpu[];
  totalRamBytes: number;
  freeRamBytes: number;
  cores: number;
}

/** The GPUs, memory and cores. An answer serves for five seconds, unless `refresh` is given. */
export async function detectGpu({
  refresh = false,
}: {
  refresh?: boolean;
} = {}): Promise<Hardware> {
  return JSON.parse(await addon().detectHardware(refresh));
}
