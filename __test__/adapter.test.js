// The parts of the plugin that translate the host's messages and config.

import assert from "node:assert/strict";
import { test } from "node:test";
import { cacheRetention } from "../dist/host/cache-retention.js";
import { loadSdk } from "../dist/host/sdk.js";
import { mask } from "../dist/plugin/mask.js";
import { archivable, stamp } from "../dist/plugin/messages.js";
import { temporaryDir } from "./support/package.js";

process.env.OPENCLAW_STATE_DIR = temporaryDir();
const sdk = await loadSdk();

const TOKEN = `ghp_${"Zk4".repeat(12)}`;
const PASSWORD = "correct7horse7battery";
const LEAKY = `pushing\n${TOKEN}\nDB_PASSWORD=${PASSWORD}\ndone`;
const text = (value) => ({ type: "text", text: value });

test("masking leaves source code as it is", () => {
  const source = [
    "const token = getToken(request);",
    "connect(token=token, secret=self.secret)",
    "TOKEN=$(cat token.txt)",
    "MAX_TOKENS=4096",
    'API_KEY="$OTHER_KEY"',
    "    API_KEY=settings.api_key,",
    "\tpassword: string;  \r",
  ].join("\n");
  assert.equal(mask(sdk, source), source);
});

test("an environment line is masked when indented, listed or holding a dollar", () => {
  for (const line of [`  - DB_PASSWORD=${PASSWORD}`, `\tDB_PASSWORD=${PASSWORD}$9`]) {
    assert.ok(!mask(sdk, line).includes(PASSWORD), line);
  }
});

test("secrets are masked however deep in JSON they lie, and the JSON stays whole", () => {
  const inner = JSON.stringify({ output: LEAKY }, null, 2);
  const json = `{"id": 12345678901234567890, "apiKey": "${PASSWORD}", "text": ${JSON.stringify(inner)}}`;
  const masked = mask(sdk, json);
  assert.ok(!masked.includes(TOKEN) && !masked.includes(PASSWORD), masked);
  assert.ok(masked.startsWith('{"id": 12345678901234567890, '));
  assert.equal(JSON.parse(JSON.parse(masked).text).output, mask(sdk, LEAKY));
  assert.match(mask(sdk, LEAKY), /^pushing\n.+\nDB_PASSWORD=.+\ndone$/);
});

test("a message is archived masked, without image data or details", () => {
  const call = { type: "toolCall", id: "c1", name: "exec", arguments: { name: [LEAKY] } };
  const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo" };
  const message = { role: "assistant", content: [call, image], errorMessage: LEAKY, details: {} };
  assert.deepEqual(JSON.parse(archivable(sdk, message)), {
    role: "assistant",
    errorMessage: mask(sdk, LEAKY),
    content: [
      { ...call, arguments: { name: [mask(sdk, LEAKY)] } },
      { type: "image", mimeType: "image/png" },
    ],
  });
});

test("a stamp survives what the host does to a message, but not a merge", () => {
  const result = { role: "toolResult", toolCallId: "c1", timestamp: 5, content: [text("long")] };
  assert.equal(stamp({ ...result, content: [text("trimmed")] }), stamp(result));
  assert.notEqual(stamp({ ...result, timestamp: 6 }), stamp(result));

  const placeholder = { ...result, content: [text("[openclaw] missing tool result in history")] };
  assert.equal(stamp({ ...placeholder, timestamp: 6 }), stamp(placeholder));

  const user = { role: "user", timestamp: 5, content: "Hello." };
  assert.equal(stamp({ ...user, content: [text("Hello.")] }), stamp(user));
  assert.notEqual(stamp({ ...user, content: [text("Hello."), text("And more.")] }), stamp(user));
});

test("the most specific cacheRetention holds", () => {
  const asking = (value) => ({ params: { cacheRetention: value } });
  const agents = {
    defaults: { ...asking("short"), models: { "anthropic/big": asking("long") } },
    entries: { alerts: asking("none") },
  };
  assert.equal(cacheRetention({ agents }, "agent:main:x", "anthropic/small"), "short");
  assert.equal(cacheRetention({ agents }, "agent:main:x", "anthropic/big"), "long");
  assert.equal(cacheRetention({ agents }, "agent:alerts:x", "anthropic/big"), "none");
  assert.equal(cacheRetention({}, "agent:main:x", "anthropic/big"), undefined);
});
