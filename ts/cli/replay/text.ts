// A replay's report as text. docs/replay.md describes the fields.

import { asLines } from "../command.js";

type Share = number | null;

interface Figures {
  calls: number;
  tokensBefore: number;
  tokensAfter: number;
  tokenCut: Share;
  billCut: Share;
  wholeBillCut: Share;
  dollarsPaid: number | null;
  dollarsSaved: number | null;
  steps: number;
  stepsGrounded: Share;
  edits: number;
  editsGrounded: Share;
  questions: number;
  sameAnswers: Share;
  sameAnswersWithRecall: Share;
}

interface Conversation extends Figures {
  name: string;
  notes: string[];
  differences: Record<"question" | "original" | "compressed" | "withRecall", string>[];
}

interface Run {
  settings: string;
  total: Figures;
  conversations: Conversation[];
}

export interface ReplayReport extends Run {
  alternatives: Run[];
  failures: string[];
  notes: string[];
}

const HEADINGS = ["Calls", "Tokens", "Tokens cut", "Bill cut", "Whole bill cut", "Grounded"];
const NAME_WIDTH = 44;
const ANSWER_WIDTH = 200;

export function describeReplay(report: ReplayReport): string {
  const runs = [report, ...report.alternatives];
  const comparison = runs.map(({ settings, total }) => row(settings, total));
  const notes = [...report.notes, ...sharedNotes(runs.flatMap((run) => run.conversations))];
  const sections = [
    ...runs.flatMap((run) => [
      [
        ...(runs.length > 1 ? [`Settings: ${oneLine(run.settings)}`] : []),
        ...table("Conversation", [
          ...run.conversations.map((each) => row(each.name, each)),
          row("Total", run.total),
        ]),
      ],
      run.conversations.flatMap(differences),
      summary(run.total),
    ]),
    runs.length > 1 ? table("Settings", comparison) : [],
    notes.map((note) => `Note: ${oneLine(note)}`),
    report.failures.map((failure) => `Failed: ${oneLine(failure)}`),
  ];
  return sections.map(asLines).filter(Boolean).join("\n");
}

function row(name: string, figures: Figures): string[] {
  const { calls, tokensBefore, tokenCut, billCut, wholeBillCut, stepsGrounded } = figures;
  const shown = name.length > NAME_WIDTH ? `…${name.slice(1 - NAME_WIDTH)}` : name;
  const shares = [tokenCut, billCut, wholeBillCut, stepsGrounded].map(percent);
  return [oneLine(shown), number(calls), number(tokensBefore), ...shares];
}

function table(subject: string, body: string[][]): string[] {
  const headings = [subject, ...HEADINGS];
  const widths = headings.map((heading, column) =>
    body.reduce((widest, cells) => Math.max(widest, cells[column]?.length ?? 0), heading.length),
  );
  const pad = (cell: string, column: number) =>
    cell[column === 0 ? "padEnd" : "padStart"](widths[column] ?? 0);
  return [headings, ...body].map((cells) => cells.map(pad).join("  "));
}

function summary(total: Figures): string[] {
  const { billCut, wholeBillCut, dollarsPaid, dollarsSaved, steps, edits, questions } = total;
  const change = (cut: Share) =>
    `${percent(Math.abs(cut ?? 0))} ${(cut ?? 0) < 0 ? "more" : "less"}`;
  const lines = [
    `Tokens:    ${number(total.tokensBefore)} of history would have been ${number(total.tokensAfter)}`,
    `Bill:      ${change(billCut)} for the history, ${change(wholeBillCut)} for the whole input`,
  ];
  if (dollarsPaid !== null && dollarsSaved !== null) {
    const outcome = `${dollars(Math.abs(dollarsSaved))} ${dollarsSaved < 0 ? "more" : "less"}`;
    lines.push(`Money:     about ${outcome} than the ${dollars(dollarsPaid)} that was recorded`);
  }
  if (steps > 0) {
    const ofEdits = edits > 0 ? `, ${percent(total.editsGrounded)} of ${number(edits)} edits` : "";
    const ofSteps = `${percent(total.stepsGrounded)} of ${number(steps)} steps`;
    lines.push(`Grounded:  ${ofSteps}${ofEdits}. The bill includes a recall for each other step`);
  }
  if (questions > 0) {
    const same = `${percent(total.sameAnswers)} of ${number(questions)} answers the same`;
    lines.push(`Judge:     ${same}, ${percent(total.sameAnswersWithRecall)} with one recall`);
  }
  return lines;
}

function differences({ name, differences }: Conversation): string[] {
  const quote = (text: string) => oneLine(text.slice(0, ANSWER_WIDTH));
  return differences.flatMap(({ question, original, compressed, withRecall }) => [
    `${oneLine(name)}: ${quote(question)}`,
    `  original:     ${quote(original)}`,
    `  compressed:   ${quote(compressed)}`,
    `  with recall:  ${quote(withRecall)}`,
  ]);
}

/** Each note once, with the conversation that it is about, or their number. */
function sharedNotes(conversations: Conversation[]): string[] {
  const noted = conversations.flatMap(({ name, notes }) => notes.map((note) => ({ name, note })));
  return [...Map.groupBy(noted, ({ note }) => note)].map(([note, about]) => {
    const names = [...new Set(about.map(({ name }) => name))];
    return `${names.length > 1 ? `${names.length} conversations` : names[0]}: ${note}`;
  });
}

/** File names and a model's answers must not be able to steer the terminal. */
const oneLine = (text: string) => text.replace(/[\p{Cc}\s]+/gu, " ");
const number = (value: number) => value.toLocaleString("en-US");
const percent = (share: Share) => (share === null ? "-" : `${share.toFixed(1)}%`);
const dollars = (amount: number) => `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;
