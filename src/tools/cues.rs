//! The points in a conversation at which it can come to need more tools.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::helpers::{CALL_TOOL, LOAD_TOOL, is_announcement};
use crate::conversation::{Call, Message, Role};

pub struct Cue {
    pub kind: Kind,
    /// The position at which a message can bring its tools.
    pub index: usize,
    /// Identifies it, whatever its position.
    pub fingerprint: String,
}

pub enum Kind {
    Request(Request),
    /// The names of the tools that the model called, and of those that it asked to have loaded.
    Calls {
        used: Vec<String>,
        asked_for: Vec<String>,
    },
}

/// What the user asked.
pub struct Request {
    pub text: Arc<str>,
    /// What the model had just said, which a "yes, do that" refers to.
    pub reply_to: Arc<str>,
}

pub fn read(messages: &[Value]) -> Vec<Cue> {
    let messages: Vec<_> = messages.iter().map(Message::read).collect();
    let mut cues = Vec::new();
    let mut said = Arc::default();
    let mut occurrences = FxHashMap::<u64, usize>::default();
    let mut push = |kind, index, identity: &str| {
        let hash = xxh3_64(identity.as_bytes());
        let occurrence = occurrences.entry(hash).and_modify(|count| *count += 1).or_default();
        cues.push(Cue { kind, index, fingerprint: format!("{hash:x}.{occurrence}") });
    };
    for (index, message) in messages.iter().enumerate() {
        let Message { role, text, calls, results, .. } = message;
        if *role == Role::Assistant {
            said = Arc::clone(text);
        }
        // Nothing may come between a call and its results.
        if let Some(first) =
            calls.first().filter(|_| *role == Role::Assistant && results.is_empty())
        {
            let answers = messages[index + 1..].iter().take_while(|next| !next.results.is_empty());
            push(named_in(calls), index + 1 + answers.count(), &first.id);
        } else if *role == Role::User && !text.trim().is_empty() && !is_announcement(text) {
            let request = Request { text: Arc::clone(text), reply_to: std::mem::take(&mut said) };
            push(Kind::Request(request), index + usize::from(!results.is_empty()), text);
        }
    }
    cues
}

fn named_in(calls: &[Call]) -> Kind {
    let asked =
        calls.iter().flat_map(|call| match (call.name.as_str(), &call.arguments["names"]) {
            (LOAD_TOOL, Value::Array(names)) => names.as_slice(),
            (LOAD_TOOL, name) => std::slice::from_ref(name),
            (CALL_TOOL, _) => std::slice::from_ref(&call.arguments["name"]),
            _ => &[],
        });
    Kind::Calls {
        used: calls.iter().map(|call| call.name.clone()).collect(),
        asked_for: asked.filter_map(Value::as_str).map(str::to_owned).collect(),
    }
}
