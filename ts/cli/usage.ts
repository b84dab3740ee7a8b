import type { Command } from "./command.js";

export const usage: Command = {
  summary: "usage",
  run: () => Promise.reject(new Error("not built yet")),
};
