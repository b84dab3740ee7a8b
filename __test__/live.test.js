// The same task with compression off and on, against a paid provider. It sends about 25,000 tokens.

import assert from "node:assert/strict";
import { test } from "node:test";

const { TOKENRANGER_LIVE_KEY: key, TOKENRANGER_LIVE_URL: url } = process.env;
const { TOKENRANGER_LIVE_MODEL: model } = process.env;
const skip = !key && "set TOKENRANGER_LIVE_KEY, TOKENRANGER_LIVE_URL and TOKENRANGER_LIVE_MODEL";

test("a live provider reports fewer input tokens with compression on", { skip }, async (t) => {
  assert.ok(url && model, "TOKENRANGER_LIVE_URL and TOKENRANGER_LIVE_MODEL must be set too");
  const { compareOffAndOn } = await import("./support/ab.js");
  await compareOffAndOn(t, { url: url.replace(/\/$/, ""), model, key });
});
