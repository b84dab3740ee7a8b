// The dashboard: one page that fetches nothing, and whose controls are plain links.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { addon, type Native } from "../addon.js";
import type { UsageSummary } from "../api/metrics.js";
import { gauge, runningTotals, timeline } from "./charts.js";
import { address, type Choice, inputTokens, type Stats, type Totals } from "./data.js";
import { compact, counted, money, percent, whole } from "./format.js";
import { html, Markup } from "./html.js";
import { originals } from "./originals.js";

const PERIODS = { "24h": "24 hours", "7d": "7 days", "30d": "30 days", "": "All time" };
const COMPONENTS_SHOWN = 7;

const asset = (name: string) =>
  readFileSync(new URL(`../../assets/${name}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");
const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const STYLE = asset("dashboard.css");
const SCRIPT = asset("dashboard.js");

export const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "cache-control": "no-store",
  "content-security-policy": [
    "default-src 'none'",
    `style-src ${hash(STYLE)}`,
    `script-src ${hash(SCRIPT)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
  ].join("; "),
};

export async function dashboard(engine: Native.Engine, query: URLSearchParams): Promise<string> {
  const { since = "", session, page, ref } = Object.fromEntries(query);
  const choice: Choice = { since: Object.hasOwn(PERIODS, since) ? since : "", session, page, ref };
  const start = choice.since ? addon().startOfPeriod(choice.since, Date.now()) : null;

  const all: Stats = JSON.parse((await engine.stats(null, start)).json);
  const stats: Stats = session ? JSON.parse((await engine.stats(session, start)).json) : all;
  const top = header(all, choice);
  if (stats.total.calls === 0) return document(html`${top}${nothingYet(choice)}`);

  // The window and the originals are of one session: the chosen one, or else the latest.
  const key = session || (all.sessions[0]?.session ?? "");
  const usage: UsageSummary | null = JSON.parse((await engine.usage(key)).json);
  const pageNumber = /^\d{1,9}$/.test(page ?? "") ? Number(page) : 1;
  const comparisons = JSON.parse(await engine.comparisons(key, pageNumber, ref));
  const { total } = stats;
  const cost =
    total.reported.dollars === null
      ? runningTotals(stats, (bill) => bill.weighted, compact)
      : runningTotals(stats, (bill) => bill.dollars ?? 0, money);
  const unit = total.reported.dollars === null ? "in plain input tokens" : "running total";

  return document(html`${top}${figures(total)}
    <div class="panels">
      ${panel("cost", "Cost", unit, cost)}
      ${panel("tokens", "Input tokens", "running total", runningTotals(stats, inputTokens, compact))}
      ${panel("calls", "Model calls", `the latest ${stats.latestCalls.length}`, timeline(stats))}
      ${panel("window", "Context window", key, makeUp(usage))}
      ${panel("originals", "Originals", key, originals(comparisons, { ...choice, session: key }))}
    </div>`);
}

export function failure(cause: string): string {
  return document(
    html`<div class="empty"><h2>The figures cannot be read</h2><p>${cause}</p></div>`,
  );
}

function document(body: Markup): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>TokenRanger</title>
<style>${new Markup(STYLE)}</style>
<script type="module">${new Markup(SCRIPT)}</script>
<main>${body}</main>
</html>`.source;
}

function header({ sessions }: Stats, { since, session = "" }: Choice): Markup {
  const option = (label: string, changes: Choice, isCurrent: boolean) =>
    html`<a href="${address({ since, session }, changes)}" aria-current="${String(isCurrent)}">${label}</a>`;
  const keys = ["", ...sessions.map((totals) => totals.session)];
  return html`<header>
    <h1>TokenRanger</h1>
    <details>
      <summary>${session || "All sessions"}</summary>
      <nav aria-label="Session">
        ${keys.map((key) => option(key || "All sessions", { session: key }, key === session))}
      </nav>
    </details>
    <nav aria-label="Period">
      ${Object.entries(PERIODS).map(([key, label]) => option(label, { since: key }, key === since))}
    </nav>
  </header>`;
}

function figures(total: Totals): Markup {
  const { reported, estimatedWithout, estimatedSaving: saving, unpricedCalls } = total;
  const figure = (name: string, value: string, detail: string, kind = "") =>
    html`<div><dt>${name}</dt><dd class="${kind}">${value}</dd><dd>${detail}</dd></div>`;

  const share = saving.dollarShare ?? saving.weightedShare ?? 0;
  const [verb, kind] = share < 0 ? ["Lost", "loss"] : ["Saved", "gain"];
  const size = percent(Math.abs(share));
  const [saved, savedDetail] =
    saving.dollars === null
      ? [size, "of the input's cost, at cache prices"]
      : [money(Math.abs(saving.dollars)), `${size} of ${money(estimatedWithout.dollars ?? 0)}`];
  const unpriced = unpricedCalls > 0 ? `, ${whole(unpricedCalls)} with no price` : "";
  return html`<dl>
    ${figure(`${verb}, estimated`, saved, savedDetail, kind)}
    ${figure(
      "Paid, as reported",
      reported.dollars === null ? "No price" : money(reported.dollars),
      counted(total.calls, "model call") + unpriced,
    )}
    ${figure(
      "Tokens saved, estimated",
      compact(saving.tokens),
      `${percent(saving.tokenShare ?? 0)} of ${compact(inputTokens(estimatedWithout))}`,
    )}
    ${figure(
      "Read from the cache",
      percent(total.cacheHitRate ?? 0),
      `${counted(total.folds, "fold")}, ${counted(total.recalls, "recall")}`,
    )}
  </dl>`;
}

function makeUp(usage: UsageSummary | null): Markup {
  if (!usage) return html`<p class="note">It is measured when this session's next turn ends.</p>`;
  const { total, window, components, warnings, hint } = usage;
  const row = (name: string, tokens: number) =>
    html`<tr><th title="${name}">${name}</th><td>${gauge(tokens / total)}</td>
      <td>${whole(tokens)}</td><td>${percent(tokens / total)}</td></tr>`;
  const rest = components.slice(COMPONENTS_SHOWN);
  const restTokens = rest.reduce((sum, { tokens }) => sum + tokens, 0);
  const isFilling = warnings.some(({ limit }) => limit === "window");
  return html`
    <p><b>${whole(total)}</b> tokens${window ? `, ${percent(total / window)} of ${whole(window)}` : ""}</p>
    ${!!window && gauge(total / window, isFilling ? "filling" : "")}
    <table>
      ${components.slice(0, COMPONENTS_SHOWN).map(({ name, tokens }) => row(name, tokens))}
      ${rest.length > 0 && row(`${rest.length} more`, restTokens)}
    </table>
    ${warnings.map(({ message }) => html`<p class="warning">${message}</p>`)}
    <p class="note">${hint}</p>`;
}

function panel(id: string, title: string, subtitle: string, content: Markup): Markup {
  return html`<section id="${id}"><h2>${title} <small>${subtitle}</small></h2>${content}</section>`;
}

function nothingYet({ since, session }: Choice): Markup {
  if (since || session) {
    return html`<div class="empty"><h2>No model call matches</h2>
      <p><a href="?">Show all sessions, for all time</a></p></div>`;
  }
  return html`<div class="empty">
    <h2>No model call has been recorded yet</h2>
    <p>Send your agent a message, and come back. Each call shows here with what it cost, beside an
      estimate of what it would have cost without TokenRanger.</p>
    <p>Still empty after a turn? This says why:<br><code>openclaw tokenranger status</code></p>
    <p>To see what your past conversations would have saved:<br><code>openclaw tokenranger replay</code></p>
  </div>`;
}
