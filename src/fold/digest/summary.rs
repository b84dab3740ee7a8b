//! What a model is given of a turn, and what it gives back.
//!
//! A model sees what the user and the agent said, and nothing that a tool printed. So no summary
//! can pass a tool's text off as the agent's.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::note::{Form, Kind, Note};
use crate::fold::Record;
use crate::reference::Tag;
use crate::text::clip;

/// The rules do as well with less.
const LEAST_BYTES: usize = 400;
const LEAST_SENTENCES: usize = 3;
/// The request only tells the model what the answer is about.
const REQUEST_BYTES: usize = 400;

/// Summaries of turns, by the number of each turn's last message.
pub(crate) type Summaries = FxHashMap<u32, Summary>;

/// What the agent said in one turn, in short. The archive stores it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Summary {
    /// In a model's words.
    Written(String),
    /// In its own words, without the least informative ones.
    Abridged(String),
    /// Some of its sentences, in order.
    Sentences(Vec<String>),
}

impl Summary {
    pub fn text(&self) -> String {
        match self {
            Self::Written(text) | Self::Abridged(text) => text.clone(),
            Self::Sentences(sentences) => {
                sentences.iter().map(|text| format!("- {text}")).collect::<Vec<_>>().join("\n")
            }
        }
    }
}

/// The prose of one finished turn.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// The number of the turn's last message.
    pub number: u32,
    /// The start of what the user asked.
    pub request: Option<(Tag, String)>,
    /// The sentences of each of the agent's messages.
    pub said: Vec<(Tag, Vec<String>)>,
}

impl Source {
    /// `None` if the agent has not closed `turn`, or has said too little in it.
    pub fn of(turn: &[Arc<Record>]) -> Option<Self> {
        let notes: Vec<_> = super::notes(turn).flatten().collect();
        notes.last().filter(|note| matches!(note.kind, Kind::Answer))?;
        let request = notes.iter().rfind(|note| matches!(note.kind, Kind::Prompt));
        let said = notes.iter().filter(|note| note.is_the_agents_speech());
        let source = Self {
            number: turn.last()?.number,
            request: request
                .map(|note| (note.tag.clone(), clip(&prose(note).join(" "), REQUEST_BYTES).into())),
            said: said.map(|note| (note.tag.clone(), prose(note))).collect(),
        };
        let is_long =
            source.bytes() >= LEAST_BYTES && source.sentences().count() >= LEAST_SENTENCES;
        is_long.then_some(source)
    }

    /// All of the agent's sentences, in order.
    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        self.said.iter().flat_map(|(_, sentences)| sentences).map(String::as_str)
    }

    /// The agent's sentences as one text.
    pub fn text(&self) -> String {
        self.sentences().collect::<Vec<_>>().join("\n")
    }

    /// The size of the agent's sentences.
    pub fn bytes(&self) -> usize {
        self.sentences().map(str::len).sum()
    }

    /// What the user asked, or nothing.
    pub fn request_text(&self) -> &str {
        self.request.as_ref().map_or("", |(_, text)| text)
    }
}

fn prose(note: &Note) -> Vec<String> {
    let prose = note.excerpts.iter().filter(|excerpt| excerpt.form == Form::Prose);
    prose.map(|excerpt| note.text[excerpt.span.clone()].to_owned()).collect()
}
