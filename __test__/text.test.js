// `compress --text` and `--download` with no model installed, against a stand-in for the hub.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { compressText } from "tokenranger";
import { ROOT, temporaryDir } from "./support/package.js";

const WEIGHTS = "w".repeat(300_000);

/** A hub with one model, and a command line that knows no other. `fault` may answer instead. */
async function withHub(t, fault = () => false) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    if (fault(request, response)) return;
    if (request.url.includes("missing")) return response.writeHead(404).end();
    const isInfo = request.url.startsWith("/api/");
    response.end(isInfo ? JSON.stringify({ sha: "abc123", siblings: [] }) : WEIGHTS);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const env = { HOME: temporaryDir(), HF_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
  const compress = (args, input = "") =>
    new Promise((resolve) => {
      const command = [join(ROOT, "dist", "cli", "bin.js"), "compress", ...args];
      const child = execFile(process.execPath, command, { env }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });
  return { requests, env, compress };
}

test("nothing is downloaded unless that is asked for", async (t) => {
  const { compress, requests } = await withHub(t);
  const { status, stderr } = await compress(["--text"], "Some words.");
  assert.equal(status, 1);
  assert.match(stderr, /not downloaded\. Run: tokenranger compress --download\n/);
  assert.equal(requests.length, 0);
});

test("a model is downloaded once, even by two commands at a time", async (t) => {
  const { compress, requests, env } = await withHub(t);
  env.HF_TOKEN = "hf_example";
  const download = () => compress(["--download", "--json"]);
  for (const { stdout } of [...(await Promise.all([download(), download()])), await download()]) {
    const { folder } = JSON.parse(stdout);
    assert.equal(readFileSync(join(folder, "model.safetensors"), "utf8"), WEIGHTS);
  }
  const fetched = requests.filter(({ url }) => url.endsWith("/abc123/model.safetensors"));
  assert.deepEqual(
    fetched.map(({ headers }) => headers.authorization),
    ["Bearer hf_example"],
  );
});

test("a download that breaks off installs nothing, and the next one succeeds", async (t) => {
  let breaks = true;
  const { compress } = await withHub(t, ({ url }, response) => {
    if (!breaks || !url.endsWith(".safetensors")) return false;
    response.writeHead(200, { "content-length": WEIGHTS.length });
    response.write("half", () => response.destroy());
    return true;
  });
  assert.match((await compress(["--download"])).stderr, /model\.safetensors.*try again/);
  assert.match((await compress(["--text"], "Some words.")).stderr, /not downloaded/);
  breaks = false;
  const { folder } = JSON.parse((await compress(["--download", "--json"])).stdout);
  assert.equal(readFileSync(join(folder, "model.safetensors"), "utf8"), WEIGHTS);
});

test("the hub's refusals name their remedy", async (t) => {
  const { compress } = await withHub(
    t,
    ({ url }, response) => url.includes("gated") && response.writeHead(401).end(),
  );
  for (const [model, message] of [
    ["acme/missing", /no such model or file\. Check the name/],
    ["acme/gated", /set HF_TOKEN/],
    ["./my-model", /neither a folder nor a hub name/],
  ]) {
    assert.match((await compress(["--download", "--model", model])).stderr, message);
  }
});

test("a mistake in the arguments gets the usage, and bad input its cause", async (t) => {
  const { compress } = await withHub(t);
  for (const args of [
    ...["0", "50", "0,5", "half", ""].map((rate) => ["--text", "--rate", rate]),
    ["chat.json", "--rate", "0.5"],
    ["chat.json", "--model", "a/b"],
    ["chat.json", "--download"],
  ]) {
    assert.equal((await compress(args)).status, 2, args.join(" "));
  }
  assert.match((await compress(["--text", "absent.txt"])).stderr, /absent\.txt: .*no such file/);
  assert.match((await compress(["--text"], Buffer.from("café au", "latin1"))).stderr, /as UTF-8/);
  assert.match((await compress(["--text"], "a ".repeat(2 ** 21))).stderr, /limit of 2 MB/);
});

test("compressText names the argument that is wrong", async () => {
  await assert.rejects(compressText(["text"]), /takes a string/);
  await assert.rejects(compressText("text", 0.5), /options such as/);
  await assert.rejects(compressText("text", { ratio: 0.5 }), /no option "ratio"/);
  await assert.rejects(compressText("text", { rate: "0.5" }), /"rate".*must be a number/);
  await assert.rejects(compressText("text", { rate: 50 }), /above 0 and at most 1/);
  await assert.rejects(compressText("text", { device: "tpu" }), /Give auto, cpu or gpu/);
  await assert.rejects(compressText("text", { signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
});
