// The metrics of this process, and the token budget monitor.

import type { Settings } from "../../native/settings.js";
import { addon, type Native, toJson } from "../addon.js";

/** A compressor. */
export type MetricsSource = "toolOutput" | "fold" | "summary" | "harness" | "tools";

/** What one or more compressors have done. Sizes are in tokens. */
export interface Metrics {
  calls: number;
  /** A request that passed through several compressors counts once. */
  requests: number;
  totalInput: number;
  totalOutput: number;
  /** A loss is negative. */
  totalSaved: number;
  totalDurationMs: number;
  /** Output over input. */
  compressionRatio: number;
  avgInputPerCall: number;
  avgOutputPerCall: number;
  avgSavedPerCall: number;
  avgDurationMsPerCall: number;
  avgInputPerRequest: number;
  avgOutputPerRequest: number;
  avgSavedPerRequest: number;
  avgDurationMsPerRequest: number;
}

/** The metrics of one source, of several together, or of all. */
export function getMetrics(sources?: MetricsSource | readonly MetricsSource[]): Metrics {
  const chosen = sources === undefined ? undefined : toJson([sources].flat());
  return JSON.parse(addon().metricsSnapshot(chosen));
}

/** The metrics of all sources together and of each alone. */
export function getMetricsReport(): { all: Metrics; sources: Record<MetricsSource, Metrics> } {
  return JSON.parse(addon().metricsJson());
}

/** All the metrics, in Prometheus's text format. */
export function getPrometheusMetrics(): string {
  return addon().metricsPrometheus();
}

/** What a prompt is measured with, and against. */
export interface TokenBudgetOptions extends Pick<Settings, "budgets" | "tokenizer"> {
  /** The model's context window, in tokens. */
  window?: number;
  /** The model's name, which picks the encoding. */
  model?: string;
  /** Called once each time that the window passes 80%, or a budget is exceeded. */
  onWarning?: (warning: BudgetWarning) => void;
}

/** A limit that the prompt has passed. */
export interface BudgetWarning {
  /** `window`, or the budget's key. */
  limit: string;
  tokens: number;
  allowed: number;
  message: string;
}

/** The size of one part of a prompt. */
export interface ComponentUsage {
  name: string;
  /** After calibration. */
  tokens: number;
  /** Before calibration. */
  counted: number;
  /** Its tokens over the total. */
  share: number;
}

/** The make-up of a prompt. */
export interface UsageSummary {
  total: number;
  window: number | null;
  windowShare: number | null;
  model: string;
  encoding: string;
  /** Whether the encoding is the model's own. */
  exact: boolean;
  calibration: { scale: number; untracked: number; samples: number };
  /** The largest first. */
  components: ComponentUsage[];
  /** The limits that are passed now. */
  warnings: BudgetWarning[];
  /** What to trim first, and how. */
  hint: string | null;
  /** The totals that were marked, the oldest first. */
  history: { at: number; total: number }[];
}

const TOP = 10;

/** Follows what fills a model's context window. */
export class TokenBudget {
  readonly #monitor: Native.BudgetMonitor;
  readonly #onWarning: TokenBudgetOptions["onWarning"];

  constructor({ onWarning, ...options }: TokenBudgetOptions = {}) {
    this.#monitor = new (addon().BudgetMonitor)(toJson(options));
    this.#onWarning = onWarning;
  }

  /** Sets a component's text, in place of any that it had, and gives its tokens. */
  track(component: string, text: string): number {
    if (typeof component !== "string" || typeof text !== "string") {
      throw new TypeError("track() takes a component's name and its text");
    }
    const tokens = this.#monitor.track(component, text);
    this.#warn();
    return tokens;
  }

  /** Sets the system prompt, digest, history and each tool's results from a request's messages. */
  trackMessages(messages: readonly unknown[]): void {
    if (!Array.isArray(messages)) throw new TypeError("trackMessages() takes an array of messages");
    this.#monitor.trackMessages(toJson(messages));
    this.#warn();
  }

  /** Learns from the input tokens, cached ones included, that the provider reported. */
  calibrate(reportedTokens: number): void {
    this.#monitor.calibrate(wholeNumber("calibrate", reportedTokens));
    this.#warn();
  }

  /** Adds the present total to the history. */
  mark(now: number = Date.now()): void {
    this.#monitor.mark(now);
  }

  /** Every component, the largest first. */
  breakdown(): ComponentUsage[] {
    return this.summary().components;
  }

  /** The largest components. */
  top(count: number = TOP): ComponentUsage[] {
    return this.breakdown().slice(0, wholeNumber("top", count));
  }

  summary(): UsageSummary {
    return JSON.parse(this.#monitor.report());
  }

  /** The summary as lines of text. */
  toString(): string {
    return this.#monitor.render(TOP);
  }

  /** Forgets all that was tracked and learnt. */
  reset(): void {
    this.#monitor.reset();
  }

  #warn(): void {
    for (const warning of JSON.parse(this.#monitor.newWarnings())) this.#onWarning?.(warning);
  }
}

function wholeNumber(method: string, value: number): number {
  if (Number.isInteger(value) && value >= 0) return value;
  throw new RangeError(`${method}() takes a whole number that is not negative, not ${value}`);
}
