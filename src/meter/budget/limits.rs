//! The limits on a prompt and on its parts, and the warnings for passing them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::grouped;
use super::{Component, Usage};

const WINDOW_WARNING_PERCENT: usize = 80;

/// The most tokens that each component should have.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Budgets {
    /// The earlier turns, digest and tool results included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<usize>,
    /// The system prompt, without the workspace files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_prompt: Option<usize>,
    /// The workspace files together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_files: Option<usize>,
    /// The tool schemas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_schemas: Option<usize>,
    /// The digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<usize>,
    /// All tools' results together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_results: Option<usize>,
    /// Single components, by a name such as file:AGENTS.md or results:exec.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_name: BTreeMap<String, usize>,
}

/// A limit that the prompt has passed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Warning {
    /// `window`, or the budget's key.
    pub limit: String,
    /// The tokens that count against it.
    pub tokens: usize,
    /// The tokens that it allows.
    pub allowed: usize,
    /// The same, for people.
    pub message: String,
}

/// Whether a component counts against a budget.
type Covers = fn(&Component) -> bool;

/// A budget that is exceeded.
struct Overrun<'a> {
    key: &'a str,
    allowed: usize,
    tokens: usize,
    largest: &'a Usage,
}

impl Budgets {
    /// A warning for each limit that `components`, the largest first, have passed.
    pub(super) fn check(&self, components: &[Usage], window: Option<usize>) -> Vec<Warning> {
        let total = components.iter().map(|usage| usage.tokens).sum();
        let filling = window.and_then(|window| window_warning(total, window));
        let overruns = self.overruns(components).map(|Overrun { key, allowed, tokens, .. }| {
            let (used, budget) = (grouped(tokens), grouped(allowed));
            let message = format!("{key} has {used} tokens, over its budget of {budget}.");
            Warning { limit: key.to_owned(), tokens, allowed, message }
        });
        filling.into_iter().chain(overruns).collect()
    }

    /// The largest component of the budget that is exceeded most, or else the largest of all.
    pub(super) fn first_to_trim<'a>(&'a self, components: &'a [Usage]) -> Option<&'a Usage> {
        let worst = self.overruns(components).max_by_key(|over| over.tokens - over.allowed);
        let largest = || components.iter().find(|usage| usage.name != Component::Untracked);
        worst.map(|over| over.largest).or_else(largest)
    }

    fn overruns<'a>(&'a self, components: &'a [Usage]) -> impl Iterator<Item = Overrun<'a>> {
        let groups: [(_, _, Covers); 6] = [
            ("history", self.history, Component::is_conversation),
            ("systemPrompt", self.system_prompt, |it| *it == Component::SystemPrompt),
            ("workspaceFiles", self.workspace_files, |it| matches!(it, Component::File(_))),
            ("toolSchemas", self.tool_schemas, |it| *it == Component::ToolSchemas),
            ("digest", self.digest, |it| *it == Component::Digest),
            ("toolResults", self.tool_results, |it| matches!(it, Component::Results(_))),
        ];
        let of_groups = groups
            .into_iter()
            .filter_map(|(key, allowed, covers)| overrun(key, allowed?, components, covers));
        let of_names = self.by_name.iter().filter_map(|(name, &allowed)| {
            overrun(name, allowed, components, |component| component.to_string() == *name)
        });
        of_groups.chain(of_names)
    }
}

fn overrun<'a>(
    key: &'a str,
    allowed: usize,
    components: &'a [Usage],
    covers: impl Fn(&Component) -> bool,
) -> Option<Overrun<'a>> {
    let covered = || components.iter().filter(|usage| covers(&usage.name));
    let tokens = covered().map(|usage| usage.tokens).sum();
    let largest = covered().next().filter(|_| tokens > allowed)?;
    Some(Overrun { key, allowed, tokens, largest })
}

fn window_warning(tokens: usize, window: usize) -> Option<Warning> {
    let percent = tokens.saturating_mul(100) / window;
    (percent >= WINDOW_WARNING_PERCENT).then(|| {
        let (used, size) = (grouped(tokens), grouped(window));
        let message = format!("The context window is {percent}% full: {used} of {size} tokens.");
        Warning { limit: "window".into(), tokens, allowed: window, message }
    })
}
