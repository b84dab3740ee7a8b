import type { Command } from "./command.js";

export const serve: Command = {
  summary: "serve",
  run: () => Promise.reject(new Error("not built yet")),
};
