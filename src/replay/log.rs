//! Reads a run of records: plain messages, or the log of OpenClaw, Claude Code or Codex.
//!
//! Their field names do not clash, so one reader serves them all and no form has to be detected.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::responses;
use super::saved::{Origin, Saved, time_of};
use crate::conversation::Message;
use crate::error::{Error, Result};
use crate::json::first_string;

/// What hosts give as the model of an answer that they wrote themselves.
const NO_MODEL: [&str; 3] = ["delivery-mirror", "gateway-injected", "<synthetic>"];

/// The conversations in `records`. A reset starts a new one.
pub(super) fn read(records: Vec<Value>) -> Result<Vec<Saved>> {
    let is_known = |record: &Value| {
        first_string(record, &["role", "type"]).is_some() || record["message"]["role"].is_string()
    };
    let stray = records.iter().position(|record| !is_known(record));
    let mut reader = Reader::default();
    latest_branch(records).into_iter().for_each(|record| reader.take(record));
    reader.start_afresh();
    match stray {
        Some(index) if !reader.finished.is_empty() => {
            Err(Error::Message { number: index + 1, cause: "it has no \"role\"".into() })
        }
        _ => Ok(reader.finished),
    }
}

#[derive(Default)]
struct Reader {
    finished: Vec<Saved>,
    open: Saved,
    /// Where each record's message is among the entries, or else the next message.
    positions: FxHashMap<String, usize>,
    /// The provider's id for the latest answer, and the position of its entry.
    latest_answer: Option<(String, usize)>,
}

impl Reader {
    fn take(&mut self, mut record: Value) {
        let Some(fields) = record.as_object_mut() else { return };
        let payload = fields.shift_remove("payload").unwrap_or_default();
        let at = time_of(&record["message"]).or_else(|| time_of(&record));
        if opens_conversation(&record) {
            self.start_afresh();
        }
        let position = self.open.entries.len();
        self.positions.extend(id_of(&record).map(|id| (id.to_owned(), position)));

        match record["type"].as_str().unwrap_or_default() {
            "session" => self.open.copied_at = at,
            "compaction" => {
                let first_kept = record["firstKeptEntryId"].as_str();
                let first_kept = first_kept.and_then(|id| self.positions.get(id).copied());
                self.compact(record["summary"].take(), at, first_kept.unwrap_or(position));
            }
            "custom_message" | "branch_summary" => {
                let content = record.get("content").unwrap_or(&record["summary"]);
                if record["details"]["runtimeContextCarrier"] != true {
                    self.open.push(
                        json!({ "role": "custom", "content": content }),
                        at,
                        Origin::Host,
                    );
                }
            }
            "turn_context" => self.open.model = payload["model"].as_str().map(str::to_owned),
            "compacted" => self.compact(payload["message"].clone(), at, position),
            "response_item" => self.take_item(payload, at),
            _ if record["isCompactSummary"] == true => {
                self.compact(json!(&*Message::read(&record["message"]).text), at, position);
            }
            _ if record["message"]["role"].is_string() => {
                let is_meta = record["isMeta"] == true;
                let origin = if is_meta { Origin::Host } else { Origin::Conversation };
                self.take_message(record["message"].take(), at, origin);
            }
            _ => self.take_item(record, at),
        }
    }

    /// The Responses API gives an answer's text and each of its calls as items of their own.
    fn take_item(&mut self, item: Value, at: Option<i64>) {
        let is_call = responses::is_call(&item);
        let Some(message) = responses::as_message(item) else { return };
        match self.open.entries.last_mut() {
            Some(last) if is_call && last.json["role"] == "assistant" => {
                append(&mut last.json, message, "tool_calls");
            }
            _ => self.take_message(message, at, Origin::Conversation),
        }
    }

    fn take_message(&mut self, mut message: Value, at: Option<i64>, origin: Origin) {
        if !reached_the_model(&message) {
            return;
        }
        // Claude Code gives each block of an answer a line of its own.
        let is_blocks_of_answer = message["role"] == "assistant" && message["content"].is_array();
        if let Some(id) = message["id"].as_str().filter(|_| is_blocks_of_answer) {
            match &self.latest_answer {
                Some((latest, position)) if latest == id => {
                    return append(&mut self.open.entries[*position].json, message, "content");
                }
                _ => self.latest_answer = Some((id.to_owned(), self.open.entries.len())),
            }
        }
        message.as_object_mut().map(|fields| fields.shift_remove("details"));
        self.open.push(message, at, origin);
    }

    fn compact(&mut self, summary: Value, at: Option<i64>, first_kept: usize) {
        let message = json!({ "role": "compactionSummary", "summary": summary });
        self.open.push(message, at, Origin::Compaction { first_kept });
    }

    fn start_afresh(&mut self) {
        if !self.open.entries.is_empty() {
            let next = Saved { copied_at: self.open.copied_at, ..Saved::default() };
            self.finished.push(std::mem::replace(&mut self.open, next));
            (self.positions, self.latest_answer) = Default::default();
        }
    }
}

fn append(message: &mut Value, mut more: Value, key: &str) {
    match (&mut message[key], more[key].take()) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (absent @ Value::Null, more) => *absent = more,
        _ => {}
    }
}

fn reached_the_model(message: &Value) -> bool {
    message["excludeFromContext"] != true
        && message["stopReason"] != "error"
        && !NO_MODEL.iter().any(|name| message["model"] == *name)
}

fn opens_conversation(record: &Value) -> bool {
    let is_root =
        ["parentId", "parentUuid"].iter().any(|key| record.get(key) == Some(&Value::Null));
    matches!(record["type"].as_str(), Some("session" | "reset" | "session_meta"))
        || (is_root && is_prompt(record))
}

fn is_prompt(record: &Value) -> bool {
    record["message"]["role"] == "user"
        && record["message"]["content"][0]["type"] != "tool_result"
        && record["isCompactSummary"] != true
}

fn id_of(record: &Value) -> Option<&str> {
    record["uuid"].as_str().or(record.get("parentId").and(record["id"].as_str()))
}

/// A log is a tree, since the user can go back. This leaves the way to its last record.
fn latest_branch(mut records: Vec<Value>) -> Vec<Value> {
    let is_aside = |record: &Value| record["isSidechain"] == true || record["appendMode"] == "side";
    // A sub-agent's own file is all asides.
    if records.iter().any(|record| record["message"].is_object() && !is_aside(record)) {
        records.retain(|record| !is_aside(record));
    }
    let mut positions = FxHashMap::default();
    let mut parents = vec![None; records.len()];
    let mut last = None;
    for (position, record) in records.iter().enumerate() {
        let is_repeat =
            id_of(record).is_some_and(|id| *positions.entry(id).or_insert(position) != position);
        if is_repeat {
            continue;
        }
        // Claude Code also forks for parallel calls, which all stay. Only a prompt goes back.
        let parent = first_string(record, &["targetId"])
            .filter(|_| record["type"] == "leaf")
            .or(record["parentId"].as_str())
            .or(record["parentUuid"].as_str().filter(|_| is_prompt(record)));
        let parent = parent.and_then(|id| positions.get(id).copied()).filter(|&at| at < position);
        parents[position] = parent.or(last);
        last = Some(position);
    }
    let way: Vec<usize> = std::iter::successors(last, |&position| parents[position]).collect();
    way.into_iter().rev().map(|position| records[position].take()).collect()
}
