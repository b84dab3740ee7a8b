//! Chooses the tool schemas that a conversation is likely to need.
//!
//! A [`Catalog`] is the caller's tools, read once. [`select`] walks the conversation: each request
//! of the user's adds the tools that score well, and each call adds the tool that it names. The
//! walk is repeatable, so a longer conversation extends a shorter one's choice with no state kept.

mod catalog;
mod cues;
mod helpers;
mod predictor;
mod scorer;
mod slim;
mod terms;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{PartError, Result};
use crate::meter::count_tokens;
use crate::reduce::pattern::Pattern;
pub use catalog::Catalog;
use cues::{Cue, Kind};
pub use helpers::directory;
pub(crate) use helpers::is_announcement;
pub use predictor::{Descriptions, Predictor, PromptStyle};

/// How tools are chosen.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selection {
    /// Whether a tool, once offered, stays for the rest of the conversation.
    pub accumulate: bool,
    /// Where the tools go that join after the first turn. The plugin always uses schema.
    pub placement: Placement,
    /// Tools that are always offered, by name or pattern.
    pub always: Vec<String>,
    /// Whether schemas lose what does not change their meaning. The plugin cannot change them.
    pub slim: bool,
    /// Whether the model gets a tool with which to ask for those left out. The plugin's always does.
    pub loader: bool,
    /// A model that scores the tools instead of the embedded scorer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predictor: Option<Predictor>,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            accumulate: true,
            placement: Placement::Schema,
            always: Vec::new(),
            slim: true,
            loader: true,
            predictor: None,
        }
    }
}

/// Where the tools go that join after the first turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// At the end of the request's tools.
    Schema,
    /// In a user message, so that all before it stays cached.
    UserInlineDelta,
}

/// A tool that a conversation has been offered.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    /// The tool's name.
    pub name: String,
    /// The fingerprint of the message that brought it into its place, unless it was there from the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
}

/// A message to add to the conversation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Insertion {
    /// It goes before the given message of this position, or last if there is none.
    pub index: usize,
    /// A user message.
    pub message: Value,
}

/// What to send.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selected {
    /// The request's tools, in the form in which they came.
    pub tools: Vec<Value>,
    /// With [`Placement::UserInlineDelta`], the messages that bring the other tools, in order.
    pub insertions: Vec<Insertion>,
    /// The names of the tools left out.
    pub omitted: Vec<String>,
    /// What a caller who will drop or rewrite messages gives back, so that the set still only grows.
    pub offered: Vec<Offer>,
    /// The o200k tokens of the JSON of all the tools given.
    pub tokens_before: usize,
    /// The same of `tools` and `insertions`.
    pub tokens_after: usize,
    /// `embedded` or `predictor`.
    pub scorer: &'static str,
    /// The predictor's failure, because of which every tool is offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
    /// The position of the first message that was, or will be, answered with these very `tools`.
    pub changed_at: usize,
}

impl Selected {
    /// All of `tools`, from which `catalog` was read, as they are.
    pub fn all(tools: Vec<Value>, catalog: &Catalog) -> Self {
        Self {
            tools,
            insertions: Vec::new(),
            omitted: Vec::new(),
            offered: Vec::new(),
            tokens_before: catalog.tokens(),
            tokens_after: catalog.tokens(),
            scorer: "embedded",
            fallback_reason: None,
            changed_at: 0,
        }
    }
}

/// Tools or options that cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum ToolError {
    #[error("{0}. Give an array of OpenAI, Anthropic or MCP tool schemas")]
    Unreadable(String),

    #[error("two tools are named \"{0}\". Rename one")]
    Duplicate(String),

    #[error("there are more than {0} tools. Give fewer")]
    TooMany(usize),

    #[error("the placement user_inline_delta keeps earlier tools in view. Turn accumulate on")]
    InlineWithoutAccumulate,
}

impl PartError for ToolError {}

/// Chooses among the `catalog` for the next reply to `messages`. `offered` is from the last answer
/// for this conversation, if the caller has kept it.
pub async fn select(
    catalog: &Catalog,
    messages: &[Value],
    offered: Option<&[Offer]>,
    selection: &Selection,
) -> Result<Selected> {
    if selection.placement == Placement::UserInlineDelta && !selection.accumulate {
        return Err(ToolError::InlineWithoutAccumulate.into());
    }
    crate::check_messages(messages)?;
    let cues = cues::read(messages);
    let latest = cues.iter().rposition(|cue| matches!(cue.kind, Kind::Request(_)));
    let offered = offered.filter(|_| selection.accumulate);
    let from = if selection.accumulate && offered.is_none() { 0 } else { latest.unwrap_or(0) };

    let mut choice = Choice { catalog, offers: Vec::new(), taken: FxHashSet::default() };
    for Offer { name, since } in offered.into_iter().flatten() {
        choice.add(catalog.position(name), since.as_deref());
    }
    let always: Vec<_> = selection.always.iter().map(|name| Pattern::new(name)).collect();
    choice.add(
        catalog.matching(|tool| tool.is_built_in || always.iter().any(|p| p.matches(&tool.name))),
        None,
    );
    if latest.is_none() {
        choice.add(0..catalog.tools.len(), None);
    }

    let mut fallback_reason = None;
    for (index, cue) in cues.iter().enumerate().skip(from) {
        let is_start = offered.is_none() && index == from;
        let since = (!is_start).then_some(cue.fingerprint.as_str());
        let wanted = match (&cue.kind, &selection.predictor) {
            (Kind::Calls { used, asked_for }, _) => {
                choice.add(used.iter().filter_map(|name| catalog.position(name)), since);
                choice.add(asked_for.iter().flat_map(|name| catalog.named(name)), since);
                continue;
            }
            (Kind::Request(request), None) => catalog.scorer.choose(request),
            (Kind::Request(request), Some(predictor)) => {
                let question = predictor.question(catalog, &messages[..cue.index], request);
                let verdict = match predictor.remembered(&question) {
                    // Within a turn even a failure holds, or the set would shrink again.
                    Some(Err(_)) if cue.index + 1 == messages.len() => {
                        predictor.ask(catalog, &question).await
                    }
                    Some(verdict) => verdict,
                    None if Some(index) == latest => predictor.ask(catalog, &question).await,
                    None => Ok(catalog.scorer.choose(request)),
                };
                verdict.unwrap_or_else(|failure| {
                    fallback_reason = Some(failure);
                    (0..catalog.tools.len()).collect()
                })
            }
        };
        choice.add(wanted, since);
    }
    let mut selected = choice.place(messages, &cues, selection);
    // The loader can cost more than the few tools that it stands for.
    if selected.tokens_after > selected.tokens_before {
        let last_joined = choice.offers.last().and_then(|&(_, since)| since);
        choice.add(0..catalog.tools.len(), None);
        choice.offers.iter_mut().for_each(|(_, since)| *since = last_joined);
        selected = choice.place(messages, &cues, selection);
    }
    // With no memory, each request starts from a set of its own.
    let started_at = cues.get(from).filter(|_| !selection.accumulate).map_or(0, |cue| cue.index);
    let changed_at = selected.changed_at.max(started_at);
    Ok(Selected { fallback_reason, changed_at, ..selected })
}

/// The tools offered so far, in the order in which they joined.
struct Choice<'a> {
    catalog: &'a Catalog,
    /// Each one's position in the catalog, and its [`Offer::since`].
    offers: Vec<(usize, Option<&'a str>)>,
    taken: FxHashSet<usize>,
}

impl<'a> Choice<'a> {
    fn add(&mut self, tools: impl IntoIterator<Item = usize>, since: Option<&'a str>) {
        let new = tools.into_iter().filter(|&tool| self.taken.insert(tool));
        self.offers.extend(new.map(|tool| (tool, since)));
    }

    fn place(&self, messages: &[Value], cues: &[Cue], selection: &Selection) -> Selected {
        let Self { catalog, offers, taken } = self;
        let came_at_once = offers.len() == catalog.tools.len()
            && offers.windows(2).all(|pair| pair[0].1 == pair[1].1);
        let is_inline = selection.placement == Placement::UserInlineDelta && !came_at_once;
        let schema = |&(tool, _): &(usize, _)| catalog.tools[tool].schema(selection.slim);
        let cue_of = |&(_, since): &(_, Option<&str>)| {
            cues.iter().find(|cue| Some(cue.fingerprint.as_str()) == since)
        };

        let mut block = Vec::new();
        let mut insertions = Vec::new();
        let (mut tokens_after, mut changed_at) = (0, 0);
        if !came_at_once {
            block.extend(selection.loader.then(|| catalog.loader()));
            block.extend(is_inline.then(|| catalog.caller()));
        }
        for joined in offers.chunk_by(|a, b| a.1 == b.1) {
            let cue = cue_of(&joined[0]);
            let Some(cue) = cue.filter(|_| is_inline) else {
                changed_at = changed_at.max(cue.map_or(0, |cue| cue.index));
                block.extend(joined.iter().map(schema));
                continue;
            };
            let text = helpers::announce(joined.iter().map(|offer| &schema(offer).json));
            tokens_after += count_tokens(&text);
            // The caller may have kept the message in its history.
            if !messages.iter().any(|message| message["content"] == text) {
                let message = serde_json::json!({ "role": "user", "content": text });
                insertions.push(Insertion { index: cue.index, message });
            }
        }
        insertions.sort_by_key(|insertion| insertion.index);
        tokens_after += block.iter().map(|schema| schema.tokens).sum::<usize>();

        let name = |tool: usize| catalog.tools[tool].name.clone();
        let offer = |&(tool, since): &(_, Option<&str>)| Offer {
            name: name(tool),
            since: since.map(Into::into),
        };
        Selected {
            tools: catalog
                .with_cache_marker(block.into_iter().map(|schema| schema.json.clone()).collect()),
            insertions,
            omitted: (0..catalog.tools.len())
                .filter(|tool| !taken.contains(tool))
                .map(name)
                .collect(),
            offered: offers.iter().map(offer).collect(),
            tokens_before: catalog.tokens(),
            tokens_after,
            scorer: if selection.predictor.is_some() { "predictor" } else { "embedded" },
            fallback_reason: None,
            changed_at,
        }
    }
}
