// A chat whose answers are long enough to summarise.

const TOPICS = ["queue", "cache", "index", "router", "mailer", "scheduler", "exporter", "gateway"];

/** One turn about a topic that `n` picks. */
export function adviceTurn(n, timestamp = Date.now()) {
  const topic = TOPICS[n % TOPICS.length];
  const answer = [
    `The ${topic} is slow because every request rebuilds its table from the disk.`,
    `Profiling shows that the rebuild of the ${topic} takes ${400 + n} ms of each request.`,
    `The best remedy is to keep the table of the ${topic} in memory between requests.`,
    `A second choice is to split the ${topic} table by customer, which needs a migration.`,
    `That migration would lock the ${topic} for about ${20 + n} minutes during the night.`,
    `Adding more machines would hide the trouble with the ${topic} without curing it.`,
    `The logs of the ${topic} also hold many harmless warnings about an old certificate.`,
    `Once the table is in memory, the ${topic} should be measured again under real load.`,
    `Nothing else in the ${topic} stands out, and its tests pass on every platform.`,
  ].join(" ");
  return [
    { role: "user", content: `Why is our ${topic} so slow in region ${n}?`, timestamp },
    { role: "assistant", content: [{ type: "text", text: answer }], timestamp: timestamp + 1 },
  ];
}

/** `turns` such turns. They end an hour ago, so the provider's cache is cold. */
export function advice(turns) {
  const start = Date.now() - 3_600_000;
  return Array.from({ length: turns }, (_, n) => adviceTurn(n, start + n * 10)).flat();
}

export const NEXT_QUESTION = { role: "user", content: "Thanks. Where do we begin?" };

/** A summary that passes every check, of the turn in a request to the model. */
export function goodSummary({ messages }) {
  const [, topic] = messages.at(-1).content.match(/The (\w+) is slow/);
  return `The assistant advised keeping the ${topic} table in memory.`;
}
