// Numbers and times, as the dashboard writes them.

import { html, type Markup } from "./html.js";

const format = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options).format;
const cents = format({ style: "currency", currency: "USD" });
const fractions = format({ style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const whole = format({ maximumFractionDigits: 0 });
export const compact = format({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = format({ style: "percent", maximumFractionDigits: 1 });

export function money(dollars: number): string {
  return dollars !== 0 && Math.abs(dollars) < 0.1 ? fractions(dollars) : cents(dollars);
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** In UTC, until the page's script has put it in the reader's zone. */
export function time(at: number): Markup {
  const instant = new Date(at).toISOString();
  return html`<time datetime="${instant}">${instant.slice(0, 16).replace("T", " ")} UTC</time>`;
}
