import type { Command } from "./command.js";

export const prompt: Command = {
  summary: "prompt",
  run: () => Promise.reject(new Error("not built yet")),
};
