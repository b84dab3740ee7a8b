// Puts a prompt to a back end, with none of the summariser's checks.

import { addon, withSignal } from "../../dist/addon.js";

export async function ask(settings, input, { instruction, maxTokens = 24, signal } = {}) {
  const system = instruction ?? "You are a helpful assistant.";
  const reply = await withSignal(signal, (cancellation) =>
    addon().askModel(JSON.stringify(settings), system, input, maxTokens, cancellation),
  );
  return JSON.parse(reply);
}
