// The ledger against the provider's bills, and the reports of it, in real OpenClaw and Chromium.
// Needs: chromium

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { FAILURE } from "../support/samples.js";
import { dollarsOf, privateTokenizer, twoGateways } from "../support/two-bills.js";

const MAIN = "agent:main:main";

/** Opens the Control UI as its user does, and gives the frame of the plugin's tab. */
async function openTab(browser, gateway) {
  const { port, auth } = gateway.config.gateway;
  const page = await browser.newPage({ viewport: { width: 1440, height: 1180 } });
  page.setDefaultTimeout(90_000);
  await page.goto(`http://127.0.0.1:${port}/tokenranger#token=${auth.token}`);
  const frame = page.frameLocator(".plugin-tab-embed__frame");
  await frame.getByRole("heading", { name: "TokenRanger" }).waitFor();
  const photograph = (name) =>
    process.env.SCREENSHOTS &&
    frame.owner().screenshot({ path: join(process.env.SCREENSHOTS, name) });
  return { page, frame, photograph };
}

test("30 turns, with the plugin and without it", async (t) => {
  const { gateway, compare } = await twoGateways(t);
  const { calls, stats, billedPercent, ledgerPercent } = await compare(MAIN);

  await t.test("the ledger's saving is within 3 points of the billed one", (t) => {
    t.diagnostic(`billed ${billedPercent.toFixed(2)}%, ledger ${ledgerPercent.toFixed(2)}%`);
    assert.ok(stats.total.folds >= 2 && billedPercent > 10);
    assert.ok(Math.abs(ledgerPercent - billedPercent) < 3);
  });

  await t.test("what it reports as paid is what the provider billed", () => {
    const { total } = stats;
    assert.deepEqual([total.calls, total.reductions, total.recalls], [calls.length, 6, 3]);
    assert.ok(Math.abs(total.reported.dollars - dollarsOf(calls)) < 1e-6);
  });

  await t.test("the window's make-up is that of the last request", async (t) => {
    const usage = JSON.parse(await gateway.tokenranger("usage", "--json"));
    const last = calls.at(-1);
    const tokensOf = (pattern) =>
      usage.components.reduce((sum, it) => sum + (pattern.test(it.name) ? it.tokens : 0), 0);
    const onTheWire = (part) => privateTokenizer(JSON.stringify(part));
    const ratios = [
      usage.total / last.tokens,
      tokensOf(/^(systemPrompt|file:)/) / onTheWire(last.system),
      tokensOf(/^toolSchemas$/) / onTheWire(last.tools),
      tokensOf(/^(digest|history|results:)/) / onTheWire(last.messages),
    ];
    t.diagnostic(`ratios ${ratios.map((ratio) => ratio.toFixed(2))}`);
    assert.ok(ratios.every((ratio) => Math.abs(ratio - 1) < 0.3));
    assert.deepEqual([usage.session, usage.window, usage.history.length], [MAIN, 200_000, 30]);
    assert.ok(tokensOf(/^file:AGENTS.md$/) > 0 && tokensOf(/^digest$/) > 0);
  });

  await t.test("the chat shows both, and no fault was met", async () => {
    const share = `${ledgerPercent.toFixed(1)}% of the bill`;
    assert.ok((await gateway.send(MAIN, "/tokenranger stats")).includes(share));
    assert.match(await gateway.send(MAIN, "/tokenranger usage"), /of the window of 200,000/);
    assert.match(await gateway.send(MAIN, "/tokenranger"), /^(?!.*last fault)/is);
  });

  await t.test("the dashboard needs the gateway's token", async () => {
    const { port, auth } = gateway.config.gateway;
    const get = (headers) =>
      fetch(`http://127.0.0.1:${port}/plugins/tokenranger/dashboard`, { headers });
    assert.equal((await get({})).status, 401);
    assert.equal((await get({ authorization: `Bearer ${auth.token}` })).status, 200);
  });

  await t.test("its tab follows the Control UI's theme, and its links work there", async (t) => {
    const { page, frame, photograph } = await openTab(await launchBrowser(t), gateway);
    assert.match(await frame.locator("dl").innerText(), RegExp(`${+ledgerPercent.toFixed(1)}% of`));
    assert.equal(await frame.locator("text.fold").count(), stats.total.folds);
    assert.equal(await frame.locator("text.recall").count(), 3);
    await frame.locator('html[style*="color-scheme: light"]').waitFor();
    await photograph("light.png");

    await page.emulateMedia({ colorScheme: "dark" });
    await frame.locator('html[style*="color-scheme: dark"]').waitFor();
    await photograph("dark.png");

    await frame.getByRole("link", { name: /^R2 .*all-tests\.log/ }).click();
    await frame.getByText("R2, the original").waitFor();
    await frame.locator('html[style*="color-scheme: dark"]').waitFor();
    assert.match(await frame.locator("#original").textContent(), /case_002000/);
    const compressed = await frame.locator("#compressed").textContent();
    assert.ok(compressed.includes(FAILURE) && !compressed.includes("case_002000"));
  });
});
