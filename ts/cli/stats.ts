import type { Command } from "./command.js";

export const stats: Command = {
  summary: "stats",
  run: () => Promise.reject(new Error("not built yet")),
};
