// The parts of the engine's reports that the dashboard shows, and the choice of what to show.

export interface Bill {
  input: { plain: number; read: number; written: number };
  weighted: number;
  dollars: number | null;
}

export interface Totals {
  calls: number;
  unpricedCalls: number;
  folds: number;
  reductions: number;
  recalls: number;
  cacheHitRate: number | null;
  reported: Bill;
  estimatedWithout: Bill;
  estimatedSaving: {
    tokens: number;
    tokenShare: number | null;
    weightedShare: number | null;
    dollars: number | null;
    dollarShare: number | null;
  };
}

export interface Stats {
  firstCallAt: number | null;
  total: Totals;
  sessions: { session: string }[];
  periods: (Totals & { lastCallAt: number })[];
  latestCalls: (Totals & { at: number; model: string })[];
}

interface Comparison {
  reference: string;
  title: string;
  charsBefore: number;
  charsAfter: number;
}

export interface SideBySide extends Comparison {
  original: string;
  compressed: string;
  keptLines: number[];
}

export interface Comparisons {
  page: number;
  pages: number;
  items: Comparison[];
  chosen: SideBySide | null;
}

/** What the address asks for. */
export type Choice = Partial<Record<"since" | "session" | "page" | "ref", string>>;

/** The address of the page with `changes` made to `choice`. */
export function address(choice: Choice, changes: Choice): string {
  const entries = Object.entries({ ...choice, ...changes }).filter(([, value]) => value);
  return `?${new URLSearchParams(entries)}`;
}

export function inputTokens({ input }: Bill): number {
  return input.plain + input.read + input.written;
}
