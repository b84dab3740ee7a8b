//! A saved conversation, read and counted once for all the settings that it is played under.

use std::sync::Arc;

use serde_json::Value;

use super::context::Passage;
use super::grounding::Needs;
use super::saved::{Entry, Origin, Saved};
use super::{Assumptions, Source};
use crate::conversation::{Message, Role, Transcript, is_system};
use crate::error::Result;
use crate::fold::Model;
use crate::meter::count_tokens;

const USUAL_MODEL: &str = "anthropic/claude-sonnet-4-6";
const USUAL_WINDOW: usize = 200_000;
const LARGE_WINDOW: usize = 1_000_000;
/// OpenClaw's system prompt and tools, in a new workspace.
const USUAL_PROMPT_TOKENS: usize = 12_500;

pub(super) struct Recording {
    pub name: String,
    pub messages: Vec<Recorded>,
    pub window: usize,
    /// The size of the system prompt and the tools.
    pub prompt_tokens: usize,
    /// What the reader of its figures should know.
    pub notes: Vec<String>,
    assumptions: Assumptions,
    /// For the answers that name no model.
    model: String,
}

pub(super) struct Recorded {
    pub position: usize,
    pub json: Value,
    pub message: Message,
    pub passage: Arc<Passage>,
    pub needs: Needs,
    pub at: i64,
    pub origin: Origin,
    /// Whether it answers a model call that this conversation paid for.
    pub is_billed: bool,
}

impl Recording {
    /// Each conversation of the transcript in which a model answered.
    pub fn all(source: &Source, Transcript { records, cut_off }: Transcript) -> Result<Vec<Self>> {
        let saved = Saved::all(records)?.into_iter();
        let mut all: Vec<_> = saved.map(|saved| Self::new(source, saved)).collect();
        all.retain(|recording| recording.messages.iter().any(|recorded| recorded.is_billed));
        if all.len() > 1 {
            (1..).zip(&mut all).for_each(|(number, each)| each.name += &format!(" #{number}"));
        }
        if let Some((last, cut_off)) = all.last_mut().zip(cut_off) {
            last.notes.push(cut_off.to_string());
        }
        Ok(all)
    }

    fn new(source: &Source, saved: Saved) -> Self {
        let mut notes = Vec::new();
        let first_time = saved.entries.iter().find_map(|entry| entry.at);
        if first_time.is_none() {
            notes.push("no times were recorded, so the cache is taken never to expire".into());
        }
        let mut clock = first_time.unwrap_or_default();
        let read = |(position, entry): (usize, Entry)| {
            clock = clock.max(entry.at.unwrap_or(clock));
            Recorded::new(position, entry, clock, saved.copied_at)
        };
        let messages: Vec<_> = saved.entries.into_iter().enumerate().map(read).collect();

        if saved.copied_at.is_some() && messages.iter().any(Recorded::is_copied_answer) {
            notes.push("calls that a fork or a rewind copied into it are left out".into());
        }
        if messages.iter().any(Recorded::is_partly_unknown) {
            notes.push(
                "it has roles or blocks of an unknown kind, on which nothing is saved".into(),
            );
        }

        let mut assumptions = source.assumptions.clone();
        if messages.iter().any(Recorded::was_cached_for_an_hour) {
            assumptions.cache_retention.get_or_insert_with(|| "long".into());
        }
        let names_a_model = assumptions.model.is_some()
            || saved.model.is_some()
            || messages.iter().any(|recorded| recorded.message.model.is_some());
        if !names_a_model {
            notes.push(format!("no model was recorded, so the prices are those of {USUAL_MODEL}"));
        }
        let largest = messages.iter().filter_map(Recorded::reported_tokens).max();
        let window = if largest > Some(USUAL_WINDOW) { LARGE_WINDOW } else { USUAL_WINDOW };
        let saved_prompt = (!saved.prompt.is_empty()).then(|| count_tokens(&saved.prompt));
        let prompt_tokens = assumptions.prompt_tokens.or_else(|| reported_prompt(&messages));
        Self {
            name: source.name.clone(),
            window: assumptions.window.unwrap_or(window),
            prompt_tokens: prompt_tokens.or(saved_prompt).unwrap_or(USUAL_PROMPT_TOKENS),
            model: saved.model.unwrap_or_else(|| USUAL_MODEL.into()),
            messages,
            notes,
            assumptions,
        }
    }

    /// The host assembles a history when the user speaks, and after it has compacted one.
    pub fn turns(&self) -> impl Iterator<Item = &[Recorded]> {
        self.messages.chunk_by(|before, next| match next.origin {
            Origin::Compaction { .. } => false,
            _ => !next.is_prompt() || before.is_prompt(),
        })
    }

    /// The model that `turn` is priced for, if it has an answer.
    pub fn model_of(&self, turn: &[Recorded]) -> Option<Model> {
        let answer = turn.iter().find(|recorded| recorded.message.role == Role::Assistant)?;
        let (provider, name) = match (&self.assumptions.model, &answer.message.model) {
            (None, Some(name)) => (answer.json["provider"].as_str().unwrap_or_default(), &**name),
            (given, _) => {
                let full_name = given.as_ref().unwrap_or(&self.model);
                full_name.split_once('/').unwrap_or(("", full_name))
            }
        };
        let cache_retention = self.assumptions.cache_retention.clone();
        Some(Model { provider: provider.into(), name: name.into(), cache_retention })
    }
}

impl Recorded {
    fn new(position: usize, entry: Entry, at: i64, copied_at: Option<i64>) -> Self {
        let Entry { mut json, origin, .. } = entry;
        json["timestamp"] = at.into();
        let message = Message::read(&json);
        Self {
            passage: Passage::of(&message),
            needs: Needs::of(&message.calls),
            is_billed: message.role == Role::Assistant && position > 0 && Some(at) >= copied_at,
            position,
            json,
            message,
            at,
            origin,
        }
    }

    pub fn is_prompt(&self) -> bool {
        self.message.role == Role::User
            && self.message.results.is_empty()
            && self.origin == Origin::Conversation
    }

    /// The size of the request that this answers, as the provider reported it.
    pub fn reported_tokens(&self) -> Option<usize> {
        let tokens = self.message.usage?.input().tokens;
        (tokens > 0.0).then_some(tokens as usize)
    }

    fn is_copied_answer(&self) -> bool {
        self.message.role == Role::Assistant && !self.is_billed
    }

    fn is_partly_unknown(&self) -> bool {
        let is_the_hosts = is_system(&self.json) || self.json["role"] == "custom";
        self.message.has_unknown_block || (self.message.role == Role::Other && !is_the_hosts)
    }

    fn was_cached_for_an_hour(&self) -> bool {
        ["/usage/cacheWrite1h", "/usage/cache_creation/ephemeral_1h_input_tokens"]
            .iter()
            .any(|place| self.json.pointer(place).and_then(Value::as_f64) > Some(0.0))
    }
}

/// What the first request held beside its messages.
fn reported_prompt(messages: &[Recorded]) -> Option<usize> {
    let answer = messages.iter().find(|recorded| recorded.message.role == Role::Assistant)?;
    let said = messages[..answer.position].iter().map(|recorded| recorded.passage.tokens).sum();
    Some(answer.reported_tokens()?.saturating_sub(said))
}
