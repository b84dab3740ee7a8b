//! Finds the conversations in a file, whichever program saved them.

use jiff::tz::TimeZone;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::log;
use crate::conversation::{Message, is_system};
use crate::error::Result;

/// Anything less counts seconds: as milliseconds it would be in 1973 or before.
const LEAST_MILLISECONDS: f64 = 1e11;

/// One conversation, as it was saved.
#[derive(Default)]
pub(super) struct Saved {
    pub entries: Vec<Entry>,
    /// The system prompt and the tools, as far as they were saved.
    pub prompt: String,
    /// The model of the answers that do not name their own.
    pub model: Option<String>,
    /// What is older than this was copied from another session, which paid for it.
    pub copied_at: Option<i64>,
}

/// One message, in a form that [`Message::read`] knows.
pub(super) struct Entry {
    pub json: Value,
    pub at: Option<i64>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The user, the model or a tool.
    Conversation,
    /// The host, in the user's name. It starts no turn.
    Host,
    /// The host's summary, which replaced the entries before the one at this position.
    Compaction { first_kept: usize },
}

impl Saved {
    /// A list of messages and a request are each a conversation. All other records form a log.
    pub fn all(records: Vec<Value>) -> Result<Vec<Self>> {
        let (mut all, mut loose) = (Vec::new(), Vec::new());
        for mut record in records {
            match record {
                Value::Array(items) => all.extend(Self::all(items)?),
                _ => match take_messages(&mut record) {
                    Some(messages) => {
                        let found = log::read(messages)?.into_iter();
                        all.extend(found.map(|saved| saved.within(&record)));
                    }
                    None => loose.push(record),
                },
            }
        }
        if all.len() > 1 {
            all = without_earlier_requests(all);
        }
        all.extend(log::read(loose)?);
        Ok(all)
    }

    /// Adds a message, or more of the system prompt if nothing has been said yet.
    pub fn push(&mut self, json: Value, at: Option<i64>, origin: Origin) {
        if self.entries.is_empty() && is_system(&json) {
            self.prompt.push_str(&Message::read(&json).text);
        } else {
            self.entries.push(Entry { json, at, origin });
        }
    }

    fn within(mut self, request: &Value) -> Self {
        for part in ["system", "instructions", "tools"].iter().filter_map(|key| request.get(key)) {
            self.prompt.push_str(&part.as_str().map_or_else(|| part.to_string(), str::to_owned));
        }
        if let Some(last) = self.entries.last_mut() {
            last.at = last.at.or_else(|| time_of(request));
        }
        Self { model: request["model"].as_str().map(str::to_owned), ..self }
    }
}

/// A proxy logs each request, and the next repeats it. Only the last stays, with the others' times.
fn without_earlier_requests(requests: Vec<Saved>) -> Vec<Saved> {
    let hashes: Vec<_> = requests.iter().map(hash_of_each_start).collect();
    let continued: FxHashSet<_> =
        hashes.iter().flat_map(|each| each.iter().rev().skip(1)).collect();
    let ends = requests.iter().zip(&hashes);
    let times: FxHashMap<_, _> =
        ends.filter_map(|(saved, each)| each.last().zip(saved.entries.last()?.at)).collect();
    let (mut latest, mut seen) = (Vec::new(), FxHashSet::default());
    for (mut saved, each) in requests.into_iter().zip(&hashes) {
        if each.last().is_some_and(|whole| !continued.contains(whole) && seen.insert(whole)) {
            for (entry, start) in saved.entries.iter_mut().zip(each) {
                entry.at = entry.at.or(times.get(start).copied());
            }
            latest.push(saved);
        }
    }
    latest
}

/// Only the text counts, since a client moves its cache markers from one request to the next.
fn hash_of_each_start(saved: &Saved) -> Vec<u64> {
    let extend = |hash: &mut u64, entry: &Entry| {
        *hash = xxh3_64_with_seed(Message::read(&entry.json).full_text().as_bytes(), *hash);
        Some(*hash)
    };
    saved.entries.iter().scan(0, extend).collect()
}

fn take_messages(request: &mut Value) -> Option<Vec<Value>> {
    let key = ["messages", "input"].into_iter().find(|&key| request[key].is_array())?;
    request[key].as_array_mut().map(std::mem::take)
}

/// A record's time in milliseconds, from seconds, milliseconds or ISO 8601.
pub(super) fn time_of(record: &Value) -> Option<i64> {
    let time = match ["timestamp", "created_at", "created"]
        .iter()
        .find_map(|key| record.get(key))?
    {
        Value::String(text) => text.parse().or_else(|_| TimeZone::UTC.to_timestamp(text.parse()?)),
        number => {
            let count = number.as_f64()?;
            let scale = if count < LEAST_MILLISECONDS { 1e3 } else { 1.0 };
            jiff::Timestamp::from_millisecond((count * scale) as i64)
        }
    };
    Some(time.ok()?.as_millisecond())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_time_is_the_same_however_it_is_written() {
        for time in [
            json!(1_775_120_464_500_i64),
            json!(1_775_120_464.5),
            json!("2026-04-02T09:01:04.500Z"),
            json!("2026-04-02T11:01:04.5+02:00"),
            json!("2026-04-02 09:01:04.5"),
        ] {
            assert_eq!(time_of(&json!({ "timestamp": time })), Some(1_775_120_464_500), "{time}");
        }
        assert_eq!(time_of(&json!({ "timestamp": 1e300 })), None);
    }
}
