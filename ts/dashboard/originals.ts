// The list of what was compressed in a session, and one original beside its compressed form.

import { address, type Choice, type Comparisons, type SideBySide } from "./data.js";
import { compact, whole } from "./format.js";
import { html, type Markup } from "./html.js";

export function originals({ page, pages, items, chosen }: Comparisons, choice: Choice): Markup {
  if (!chosen) {
    return html`<p class="note">The archive holds nothing that was cut or folded in this session.
      Long tool results are reduced as they arrive, and old turns are folded once that pays.</p>`;
  }
  const link = (changes: Choice) => `${address(choice, changes)}#originals`;
  const rows = items.map(
    ({ reference, title, charsBefore, charsAfter }) => html`
      <a href="${link({ ref: reference })}" aria-current="${String(reference === chosen.reference)}">
        <b>${reference}</b><span>${title}</span>
        <small>${compact(charsBefore)} → ${compact(charsAfter)}</small>
      </a>`,
  );
  const turnTo = (other: number, label: string) =>
    other >= 1 &&
    other <= pages &&
    html`<a href="${link({ page: String(other), ref: "" })}">${label}</a>`;
  const paging = html`<p>
    ${turnTo(page - 1, "Previous")} Page ${page} of ${pages} ${turnTo(page + 1, "Next")}</p>`;

  // A parser drops the line end that follows `<pre>`, so it must not be the text's own.
  return html`<div class="originals">
    <nav aria-label="Originals">${rows}${pages > 1 && paging}</nav>
    <figure>
      <figcaption>${chosen.reference}, the original: ${whole(chosen.charsBefore)} characters</figcaption>
      <pre id="original" tabindex="0">\n${withKeptLinesMarked(chosen)}</pre>
    </figure>
    <figure>
      <figcaption>What the model saw: ${whole(chosen.charsAfter)} characters</figcaption>
      <pre id="compressed" tabindex="0">\n${chosen.compressed}</pre>
    </figure>
  </div>`;
}

function withKeptLinesMarked({ original, keptLines }: SideBySide): (Markup | string)[] {
  const kept = new Set(keptLines);
  const lines = original.split(/(?<=\n)/);
  return lines.map((line, index) => (kept.has(index) ? html`<mark>${line}</mark>` : line));
}
