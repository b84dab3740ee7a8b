// Keeps the agent writing long-term notes in a conversation that is never compacted.
//
// The host asks for notes (its "memory flush") once per compaction: as it nears, or once the stored
// transcript passes a size that setup lowers. Folding keeps compaction away, so that would be once
// for good. Here the host is let to ask again each day, and after each window's worth of text.

import type { AgentMessage, PluginApi } from "../host/types.js";
import { processWide } from "../package.js";
import { textLength } from "./messages.js";

/** About 125,000 tokens. */
const CHARACTERS_BETWEEN_NOTES = 500_000;

/** The text that each session has added since notes were last allowed, if that was today. */
const tally = processWide("notes", () => ({ day: "", characters: new Map<string, number>() }));

/** Counts a finished turn. The user's own flush settings still decide whether notes are asked for. */
export async function allowNotesWhenDue(
  api: PluginApi,
  sessionKey: string,
  turn: AgentMessage[],
): Promise<void> {
  const today = new Date(Date.now()).toDateString();
  if (tally.day !== today) tally.characters.clear();
  tally.day = today;

  const before = tally.characters.get(sessionKey) ?? Infinity;
  const characters = turn.reduce((sum, message) => sum + textLength(message), before);
  const isDue = characters >= CHARACTERS_BETWEEN_NOTES;
  tally.characters.set(sessionKey, isDue ? 0 : characters);
  if (!isDue) return;

  await api.runtime.agent.session.patchSessionEntry({
    sessionKey,
    preserveActivity: true,
    update: (entry) => (entry.memoryFlush ? { memoryFlush: undefined } : null),
  });
}
