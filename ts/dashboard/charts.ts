// The charts, in SVG. They stretch to their box, so their labels are HTML.

import { type Bill, inputTokens, type Stats } from "./data.js";
import { compact, counted, time, whole } from "./format.js";
import { html, type Markup } from "./html.js";

/** A few calls are drawn no wider than this many would be. */
const LEAST_SLOTS = 24;

/** The running total of `amount`, as it was and as it would have been. */
export function runningTotals(
  { firstCallAt, periods }: Stats,
  amount: (bill: Bill) => number,
  label: (amount: number) => string,
): Markup {
  const start = firstCallAt ?? 0;
  const end = periods.at(-1)?.lastCallAt ?? start;
  const running = (side: "reported" | "estimatedWithout") => {
    let sum = 0;
    return periods.map((period) => {
      sum += amount(period[side]);
      return { x: end > start ? (period.lastCallAt - start) / (end - start) : 1, sum };
    });
  };
  const [actual, without] = [running("reported"), running("estimatedWithout")];
  const [actualSum = 0, withoutSum = 0] = [actual.at(-1)?.sum, without.at(-1)?.sum];
  const top = roundedUp(Math.max(actualSum, withoutSum));
  const points = (line: typeof actual) =>
    [{ x: 0, sum: 0 }, ...line].map(({ x, sum }) => `${scaled(x)},${scaled(1 - sum / top)}`);

  const gap = [...points(without), ...points(actual).reverse()];
  const shapes = html`
    <polygon class="${withoutSum < actualSum ? "loss" : "gain"}" points="${gap.join(" ")}"/>
    <polyline class="without" points="${points(without).join(" ")}"/>
    <polyline class="actual" points="${points(actual).join(" ")}"/>`;
  const summary = `${label(actualSum)}, and an estimated ${label(withoutSum)} without TokenRanger`;
  return html`
    ${plot(summary, stretched(shapes), [top, top / 2, 0].map(label), [start, end])}
    ${legend({ actual: "As reported", without: "Without TokenRanger, estimated" })}`;
}

/** Each of the latest calls: its size, its use of the cache, and its fold or recall. */
export function timeline({ latestCalls: calls }: Stats): Markup {
  const sizes = calls.flatMap((call) => [call.reported, call.estimatedWithout].map(inputTokens));
  const top = roundedUp(Math.max(...sizes));
  const slot = 1 / Math.max(calls.length, LEAST_SLOTS);

  const columns = calls.map((call, index) => {
    const [sent, without] = [inputTokens(call.reported), inputTokens(call.estimatedWithout)];
    const { read } = call.reported.input;
    const bar = (kind: string, tokens: number) =>
      html`<rect class="${kind}" x="${scaled((index + 0.1) * slot)}%" width="${scaled(0.8 * slot)}%"
        y="${scaled(1 - tokens / top)}%" height="${scaled(tokens / top)}%"/>`;
    const mark = (kind: string, y: number) =>
      html`<text class="${kind}" x="${scaled((index + 0.5) * slot)}%" y="${y}"
        >${kind === "fold" ? "▼" : "●"}</text>`;
    const facts = [
      `${call.model}: ${whole(sent)} tokens, ${whole(read)} from the cache`,
      `Without TokenRanger: about ${whole(without)}`,
      call.folds > 0 && "The first call after a fold",
      call.reductions > 0 && counted(call.reductions, "reduced result"),
      call.recalls > 0 && counted(call.recalls, "recall"),
    ];
    return html`<g><title>${facts.filter(Boolean).join("\n")}</title>
      ${bar("unaided", without)}${bar("miss", sent)}${bar("hit", read)}
      ${call.folds > 0 && mark("fold", -3)}${call.recalls > 0 && mark("recall", call.folds ? 9 : -3)}</g>`;
  });

  const span = [calls[0]?.at ?? 0, calls.at(-1)?.at ?? 0];
  const summary = `The input tokens of ${counted(calls.length, "call")}`;
  return html`
    ${plot(summary, html`${columns}`, [top, top / 2, 0].map(compact), span)}
    ${legend({
      hit: "Cache hit",
      miss: "Not cached",
      unaided: "Without TokenRanger, estimated",
      fold: "Fold",
      recall: "Recall",
    })}`;
}

/** A bar that is `share` full. */
export function gauge(share: number, kind = ""): Markup {
  return html`<svg class="gauge ${kind}" aria-hidden="true"
    ><rect width="${scaled(Math.min(share, 1))}%" height="100%"/></svg>`;
}

function plot(summary: string, shapes: Markup, levels: string[], span: number[]): Markup {
  return html`<div class="plot">
    <div class="levels">${levels.map((level) => html`<span>${level}</span>`)}</div>
    <svg role="img" aria-label="${summary}">
      ${[0, 50, 100].map((y) => html`<line x2="100%" y1="${y}%" y2="${y}%"/>`)}${shapes}
    </svg>
    <div class="span">${span.map(time)}</div>
  </div>`;
}

function stretched(shapes: Markup): Markup {
  return html`<svg viewBox="0 0 100 100" preserveAspectRatio="none">${shapes}</svg>`;
}

function legend(names: Record<string, string>): Markup {
  const keys = Object.entries(names).map(([kind, name]) => html`<li class="${kind}">${name}</li>`);
  return html`<ul class="legend">${keys}</ul>`;
}

function scaled(share: number): string {
  return (100 * share).toFixed(2);
}

/** The next number whose half is round too. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= value) ?? 10);
}
