//! What a replay found. Every share is a percentage, and a loss is a negative cut.

use std::ops::AddAssign;

use serde::Serialize;

use super::judge::Difference;
use crate::conversation::Usage;
use crate::fold::{CachePrices, Model};
use crate::meter::ledger::InputTokens;

/// Tokenizers differ by less than this. A smaller request had been shortened.
const LEAST_REPORTED_SHARE: f64 = 0.7;

/// The figures under each of the settings.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Under the first.
    #[serde(flatten)]
    pub first: Run,
    /// Under the others.
    pub alternatives: Vec<Run>,
    /// Each way in which a run fails the [`Gate`], or could not be judged.
    pub failures: Vec<String>,
}

/// Every conversation under one set of settings.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    /// Their label.
    pub settings: String,
    /// The conversations together, each weighed by its size.
    pub total: Figures,
    /// The conversations one by one.
    pub conversations: Vec<Replayed>,
}

/// One conversation under one set of settings.
#[derive(Clone, Debug, Serialize)]
pub struct Replayed {
    /// Its source's name, and its number there if the source has several.
    pub name: String,
    /// The model for which its last turn was priced.
    pub model: String,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
    /// What was assumed, or could not be read.
    pub notes: Vec<String>,
    /// The judge's questions that the compressed context answered differently.
    pub differences: Vec<Difference>,
    #[serde(skip)]
    pub(super) judge_failure: Option<String>,
    #[serde(skip)]
    tally: Tally,
}

/// A share is `None` where there was nothing to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    /// Model calls.
    pub calls: u32,
    /// The o200k tokens of the messages as recorded, summed over the calls.
    pub tokens_before: f64,
    /// The same with TokenRanger, its recall tool and its recalls.
    pub tokens_after: f64,
    /// The share saved.
    pub token_cut: Option<f64>,
    /// What `tokens_before` cost at cache prices, in plain input tokens.
    pub bill_before: f64,
    /// What `tokens_after` cost.
    pub bill_after: f64,
    /// The share saved.
    pub bill_cut: Option<f64>,
    /// The share saved once the system prompt and the tools are added to both sides.
    pub whole_bill_cut: Option<f64>,
    /// What the host recorded as paid, output included, where it recorded prices.
    pub dollars_paid: Option<f64>,
    /// The estimated part of that which would have been saved.
    pub dollars_saved: Option<f64>,
    /// Steps whose calls used a name or a line from an earlier message.
    pub steps: u32,
    /// The share of them that still had it all in view.
    pub steps_grounded: Option<f64>,
    /// Steps that quoted earlier lines to edit them.
    pub edits: u32,
    /// The share of them that still had those lines in view.
    pub edits_grounded: Option<f64>,
    /// Folds made.
    pub folds: u32,
    /// Tool results reduced.
    pub reductions: u32,
    /// Summaries that a model made and that passed the checks.
    pub summaries: u32,
    /// The judge's questions that the original context answered.
    pub questions: u32,
    /// The share of them that the compressed context answered alike.
    pub same_answers: Option<f64>,
    /// The same, allowing one recall.
    pub same_answers_with_recall: Option<f64>,
}

/// The least that each run's total must reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate {
    /// For [`Figures::steps_grounded`].
    pub min_grounded: Option<f64>,
    /// For [`Figures::bill_cut`].
    pub min_saving: Option<f64>,
}

impl Report {
    pub(super) fn new(runs: Vec<Run>, gate: Gate) -> Self {
        let failures = runs.iter().flat_map(|run| run.failures(gate)).collect();
        let mut runs = runs.into_iter();
        Self { first: runs.next().unwrap_or_default(), alternatives: runs.collect(), failures }
    }
}

impl Run {
    pub(super) fn new(settings: &str, conversations: Vec<Replayed>) -> Self {
        let mut total = Tally::default();
        conversations.iter().for_each(|conversation| total += conversation.tally);
        Self { settings: settings.into(), total: total.figures(), conversations }
    }

    fn failures(&self, gate: Gate) -> Vec<String> {
        let short = |what, figure: Option<f64>, least: Option<f64>| match (figure, least?) {
            (Some(figure), least) if figure >= least => None,
            (Some(figure), least) => Some(format!("{what} is {figure}%, below {least}%")),
            (None, _) => Some(format!("{what} cannot be measured on these conversations")),
        };
        let unjudged = self.conversations.iter().find_map(|each| each.judge_failure.as_ref());
        let failures = [
            short("the share of grounded steps", self.total.steps_grounded, gate.min_grounded),
            short("the saving", self.total.bill_cut, gate.min_saving),
            unjudged.map(|cause| format!("the judge failed: {cause}")),
        ];
        failures.iter().flatten().map(|failure| format!("{}: {failure}", self.settings)).collect()
    }
}

impl Replayed {
    pub(super) fn new(name: &str, model: &Model, mut tally: Tally, notes: Vec<String>) -> Self {
        tally.settle();
        Self {
            name: name.into(),
            model: model.name.clone(),
            figures: tally.figures(),
            notes,
            differences: Vec::new(),
            judge_failure: None,
            tally,
        }
    }

    /// Counts one of the judge's questions, with the difference in its answers if there was one.
    pub(super) fn count_question(&mut self, difference: Option<Difference>) {
        let is_recalled = difference.as_ref().is_none_or(|found| found.is_same_with_recall);
        self.tally.answers.count(Some(difference.is_none()));
        self.tally.answers_with_recall.count(Some(is_recalled));
        self.differences.extend(difference);
        self.figures = self.tally.figures();
    }
}

/// The sums from which [`Figures`] are worked out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub calls: u32,
    pub folds: u32,
    pub reductions: u32,
    pub summaries: u32,
    pub before: Spent,
    pub after: Spent,
    /// On the system prompt and the tools.
    pub prompt: Spent,
    pub steps: Score,
    pub edits: Score,
    answers: Score,
    answers_with_recall: Score,
    invoice: Invoice,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spent {
    tokens: f64,
    bill: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    tried: u32,
    passed: u32,
}

/// The calls whose usage was recorded.
#[derive(Clone, Copy, Debug, Default)]
struct Invoice {
    reported_tokens: usize,
    counted_tokens: usize,
    input_dollars: f64,
    dollars: f64,
    dollars_saved: f64,
}

impl Tally {
    /// `reported` and `counted` are the provider's and our size of the call's messages.
    pub fn note_usage(&mut self, usage: &Usage, reported: usize, counted: usize) {
        let input_dollars = usage.input().cost;
        self.invoice.reported_tokens = self.invoice.reported_tokens.saturating_add(reported);
        self.invoice.counted_tokens += counted;
        self.invoice.input_dollars += input_dollars;
        self.invoice.dollars += input_dollars + usage.output.cost;
    }

    /// Whether something had already shortened the requests, as TokenRanger itself does.
    pub fn was_sent_less(&self) -> bool {
        let Invoice { reported_tokens, counted_tokens, .. } = self.invoice;
        (reported_tokens as f64) < LEAST_REPORTED_SHARE * counted_tokens as f64
    }

    /// Applies one conversation's cut to what it cost, unless that is not the cost of its text.
    fn settle(&mut self) {
        if self.was_sent_less() {
            self.invoice = Invoice::default();
        }
        let share = (self.before.bill - self.after.bill) / self.whole_bill().max(1.0);
        self.invoice.dollars_saved = share * self.invoice.input_dollars;
    }

    fn whole_bill(&self) -> f64 {
        self.before.bill + self.prompt.bill
    }

    fn figures(&self) -> Figures {
        let Self { before, after, invoice, .. } = self;
        let dollars = |amount: f64| (invoice.dollars > 0.0).then(|| (amount * 1e4).round() / 1e4);
        Figures {
            calls: self.calls,
            tokens_before: before.tokens,
            tokens_after: after.tokens,
            token_cut: percent(before.tokens - after.tokens, before.tokens),
            bill_before: before.bill.round(),
            bill_after: after.bill.round(),
            bill_cut: percent(before.bill - after.bill, before.bill),
            whole_bill_cut: percent(before.bill - after.bill, self.whole_bill()),
            dollars_paid: dollars(invoice.dollars),
            dollars_saved: dollars(invoice.dollars_saved),
            steps: self.steps.tried,
            steps_grounded: self.steps.share(),
            edits: self.edits.tried,
            edits_grounded: self.edits.share(),
            folds: self.folds,
            reductions: self.reductions,
            summaries: self.summaries,
            questions: self.answers.tried,
            same_answers: self.answers.share(),
            same_answers_with_recall: self.answers_with_recall.share(),
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.folds += other.folds;
        self.reductions += other.reductions;
        self.summaries += other.summaries;
        self.before += other.before;
        self.after += other.after;
        self.prompt += other.prompt;
        self.steps += other.steps;
        self.edits += other.edits;
        self.answers += other.answers;
        self.answers_with_recall += other.answers_with_recall;
        self.invoice.dollars += other.invoice.dollars;
        self.invoice.dollars_saved += other.invoice.dollars_saved;
    }
}

impl Spent {
    pub fn add(&mut self, tokens: InputTokens, prices: &CachePrices) {
        *self += Self { tokens: tokens.total(), bill: prices.cost(tokens) };
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.bill += other.bill;
    }
}

impl Score {
    pub fn count(&mut self, passed: Option<bool>) {
        *self += Self { tried: passed.is_some().into(), passed: (passed == Some(true)).into() };
    }

    fn share(self) -> Option<f64> {
        percent(self.passed.into(), self.tried.into())
    }
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        self.tried += other.tried;
        self.passed += other.passed;
    }
}

/// Rounded down to a tenth, so that 100 means all and no figure flatters.
fn percent(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (1_000.0 * part / whole).floor() / 10.0)
}
