import type { Command } from "./command.js";

export const replay: Command = {
  summary: "replay",
  run: () => Promise.reject(new Error("not built yet")),
};
