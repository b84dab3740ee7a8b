// A config written for the Python-based TokenRanger, none of whose services is running.

import assert from "node:assert/strict";
import { test } from "node:test";
import { unusedUrl } from "../support/mock-ollama.js";
import { partFiles } from "../support/samples.js";
import { Scenario } from "../support/scenario.js";
import { SLOW } from "../support/slow.js";

const PARTS = 10;

test("all nine of its settings load, and old turns are folded", SLOW, async (t) => {
  const files = partFiles(PARTS, 400);
  const scenario = await Scenario.install(t, { contextWindow: 48_000, files });
  const config = {
    serviceUrl: await unusedUrl(),
    timeoutMs: 10_000,
    minPromptLength: 500,
    ollamaUrl: await unusedUrl(),
    preferredModel: "mistral:7b-instruct",
    compressionStrategy: "auto",
    inferenceMode: "auto",
    metricsEnabled: true,
    metricsUrl: await unusedUrl(),
  };
  scenario.gateway.editConfig(({ plugins }) =>
    Object.assign(plugins.entries.tokenranger, { config }),
  );
  await scenario.gateway.start();

  await scenario.readUntilFolded("agent:main:main", PARTS);
  const status = await scenario.status();
  assert.equal(status.active, true, JSON.stringify(status.problems));
  assert.match(JSON.stringify(status), /cannot reach Ollama/);
});
