// Prose for LLMLingua-2 to work on.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./package.js";

export const MEETING = `So I think that what we really need to do this week is to go over the plan for the \
migration once more, because there are quite a few people on the team who have told me that they are \
still a little bit unsure about the order of the steps. The database will be moved on Tuesday, and the \
workers are going to follow as soon as the replica has caught up. If anything at all looks wrong, then \
Maria is the person who decides whether we roll back.`;

export const OTHER_LANGUAGES = {
  chinese:
    "我们昨天下午在会议室里讨论了新版本的发布计划，大家都觉得现在的测试还不够充分，所以决定把发布时间推迟到下个星期三。在那之前，请不要删除旧的数据库。",
  japanese:
    "昨日の会議では新しいバージョンの公開計画について話し合いました。テストがまだ十分ではないので、公開は来週の水曜日に延期することになりました。",
  german:
    "Wir haben gestern lange über den Plan gesprochen und sind zu dem Schluss gekommen, dass die Tests noch nicht ausreichen. Deshalb wird die neue Version erst am nächsten Mittwoch veröffentlicht.",
  russian:
    "Вчера мы долго обсуждали план выпуска и пришли к выводу, что тестов пока недостаточно. Поэтому новая версия выйдет только в следующую среду.",
};

/** What the user and the assistant said in a JSON Lines transcript. */
export function saidIn(file = join(ROOT, "examples", "conversation.jsonl")) {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines
    .map((line) => JSON.parse(line))
    .filter(({ role }) => role === "user" || role === "assistant")
    .flatMap(({ content }) => (Array.isArray(content) ? content.map(({ text }) => text) : content))
    .filter((text) => /\p{L}/u.test(text ?? ""));
}
