//! What fills the context window.
//!
//! A [`Monitor`] is told the text or the size of each [`Component`] of a prompt, and gives a
//! [`Report`]. The report holds no conversation text and all that the monitor knows, so it can be
//! stored and [resumed](Monitor::resume). Nothing here reads a clock.

mod calibration;
mod component;
mod counter;
mod limits;
mod report;

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;

pub use calibration::Calibration;
pub use component::Component;
pub(crate) use component::divide;
pub use counter::Counter;
pub use limits::{Budgets, Warning};
pub use report::{Point, Report, Usage};

const HISTORY_POINTS: usize = 200;

/// Follows the make-up of one conversation's prompt.
#[derive(Clone)]
pub struct Monitor {
    counter: Counter,
    window: Option<usize>,
    budgets: Budgets,
    /// As counted, before calibration.
    counts: BTreeMap<Component, usize>,
    calibration: Calibration,
    history: VecDeque<Point>,
    /// The limits that were passed when warnings were last taken.
    warned_of: Vec<String>,
}

impl Monitor {
    /// A monitor that has tracked nothing yet. `window` is the model's, in tokens.
    pub fn new(counter: Counter, window: Option<usize>, budgets: Budgets) -> Self {
        Self {
            counter,
            window,
            budgets,
            counts: BTreeMap::new(),
            calibration: Calibration::default(),
            history: VecDeque::new(),
            warned_of: Vec::new(),
        }
    }

    /// Goes on from a stored report, whose warnings are taken as given.
    pub fn resume(&mut self, report: &Report) {
        let tracked = report.components.iter().filter(|usage| usage.name != Component::Untracked);
        self.counts = tracked.map(|usage| (usage.name.clone(), usage.counted)).collect();
        self.history = report.history.iter().copied().collect();
        self.warned_of = report.warnings.iter().map(|warning| warning.limit.clone()).collect();
        if (&*report.model, &*report.encoding) == (self.counter.model(), self.counter.encoding()) {
            self.calibration = report.calibration;
        }
    }

    /// Sets the model's window.
    pub fn set_window(&mut self, window: Option<usize>) {
        self.window = window;
    }

    /// Sets a component's text, and gives its tokens as counted.
    pub fn track(&mut self, component: Component, text: &str) -> usize {
        let tokens = self.counter.count(text);
        self.track_count(component, tokens);
        tokens
    }

    /// Sets a component's size.
    pub fn track_count(&mut self, component: Component, tokens: usize) {
        self.counts.insert(component, tokens);
    }

    /// Adds to a component's size.
    pub fn add_count(&mut self, component: Component, tokens: usize) {
        *self.counts.entry(component).or_default() += tokens;
    }

    /// Sets the digest, the history and each tool's results from the messages of a request, and
    /// the system prompt if it is among them.
    pub fn track_messages(&mut self, messages: &[Value]) {
        self.forget(Component::is_conversation);
        self.counts.extend(self.counter.divide(messages));
    }

    /// Drops the components that `is_gone` picks.
    pub fn forget(&mut self, is_gone: impl Fn(&Component) -> bool) {
        self.counts.retain(|component, _| !is_gone(component));
    }

    /// Learns from the input tokens, cached ones included, that the provider reported for the
    /// prompt that is tracked now.
    pub fn calibrate(&mut self, reported: usize) {
        self.calibration.observe(self.counts.values().sum(), reported, self.counter.is_exact());
    }

    /// Adds the present total to the history. `now` is in milliseconds since the Unix epoch.
    pub fn mark(&mut self, now: i64) {
        let total = self.breakdown().iter().map(|usage| usage.tokens).sum();
        self.history.push_back(Point { at: now, total });
        self.history.drain(..self.history.len().saturating_sub(HISTORY_POINTS));
    }

    /// The limits that have been crossed since this was last asked. Each is given again only after
    /// the prompt has been back under it.
    pub fn new_warnings(&mut self) -> Vec<Warning> {
        let mut warnings = self.budgets.check(&self.breakdown(), self.window());
        let standing = warnings.iter().map(|warning| warning.limit.clone()).collect();
        warnings.retain(|warning| !self.warned_of.contains(&warning.limit));
        self.warned_of = standing;
        warnings
    }

    /// The prompt as it stands.
    pub fn report(&self) -> Report {
        let components = self.breakdown();
        let total = components.iter().map(|usage| usage.tokens).sum();
        Report {
            total,
            window: self.window(),
            window_share: self.window().map(|window| total as f64 / window as f64),
            model: self.counter.model().to_owned(),
            encoding: self.counter.encoding().to_owned(),
            exact: self.counter.is_exact(),
            calibration: self.calibration,
            warnings: self.budgets.check(&components, self.window()),
            hint: self.budgets.first_to_trim(&components).map(Usage::hint),
            history: self.history.iter().copied().collect(),
            components,
        }
    }

    /// Forgets all that was tracked and learnt.
    pub fn reset(&mut self) {
        *self = Self::new(self.counter.clone(), self.window, std::mem::take(&mut self.budgets));
    }

    /// Hosts give 0 for a window that they do not know.
    fn window(&self) -> Option<usize> {
        self.window.filter(|&tokens| tokens > 0)
    }

    /// The components that are not empty, the largest first.
    fn breakdown(&self) -> Vec<Usage> {
        let tracked = self.counts.iter().map(|(name, &counted)| Usage {
            name: name.clone(),
            tokens: self.calibration.apply(counted),
            counted,
            share: 0.0,
        });
        let untracked = Usage {
            name: Component::Untracked,
            tokens: self.calibration.untracked,
            counted: 0,
            share: 0.0,
        };
        let mut all: Vec<_> = tracked.chain([untracked]).filter(|usage| usage.tokens > 0).collect();
        let total: usize = all.iter().map(|usage| usage.tokens).sum();
        for usage in &mut all {
            usage.share = usage.tokens as f64 / total as f64;
        }
        all.sort_by_key(|usage| std::cmp::Reverse(usage.tokens));
        all
    }
}

#[cfg(test)]
mod tests;
