// `npm run bench [-- SUITE… --json]`: times the built package, by default with every suite.
// Ratios come from one run on one machine, so they carry over to others better than times do.

import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";

const SUITES = readdirSync(join(import.meta.dirname, "suites")).map((file) =>
  basename(file, ".js"),
);
const { values: flags, positionals: wanted } = parseArgs({
  options: { json: { type: "boolean" } },
  allowPositionals: true,
});
const unknown = wanted.find((suite) => !SUITES.includes(suite));
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: ${SUITES.join(", ")}`);
  process.exit(2);
}

const print = flags.json ? () => {} : console.log;
const machine = `${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}`;
const results = { machine };
print(machine);

async function runSuite(suite) {
  results[suite] = {};
  for (const [name, title, run] of (await import(`./suites/${suite}.js`)).default) {
    const figures = Object.entries(await run()).map(([key, value]) => [
      key,
      Number(value.toPrecision(3)),
    ]);
    results[suite][name] = Object.fromEntries(figures);
    print(`\n${title}`);
    for (const [key, value] of figures) print(`  ${key.padEnd(24)}${value}`);
  }
}

for (const suite of wanted.length > 0 ? wanted : SUITES) {
  // Some need a peer or a model that this machine may be unable to fetch.
  await runSuite(suite).catch((error) => {
    console.error(`\nThe suite "${suite}" failed:`, error);
    process.exitCode = 1;
  });
}
if (flags.json) console.log(JSON.stringify(results, null, 2));
