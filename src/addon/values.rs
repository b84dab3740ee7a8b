//! The JavaScript shapes of the library's values. The library's own types document the fields.

use std::collections::HashMap;

use napi_derive::napi;

#[napi(object)]
pub struct Session {
    pub id: String,
    pub key: String,
    pub incognito: bool,
}

impl From<Session> for crate::Session {
    fn from(Session { id, key, incognito }: Session) -> Self {
        Self { id, key, incognito }
    }
}

#[napi(object)]
pub struct FreshMessage {
    pub index: u32,
    pub json: String,
}

#[napi(object)]
pub struct Turn {
    pub stamps: Vec<String>,
    pub fresh: Vec<FreshMessage>,
    pub prompt: String,
    pub now: i64,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub cache_retention: Option<String>,
    pub token_budget: Option<f64>,
    pub can_recall: bool,
    pub paused: bool,
    pub follows_fault: Option<bool>,
}

impl From<Turn> for crate::Turn {
    fn from(turn: Turn) -> Self {
        Self {
            stamps: turn.stamps,
            fresh: turn.fresh.into_iter().map(|fresh| (fresh.index as usize, fresh.json)).collect(),
            prompt: turn.prompt,
            now: turn.now,
            model: crate::Model {
                provider: turn.provider.unwrap_or_default(),
                name: turn.model.unwrap_or_default(),
                cache_retention: turn.cache_retention,
            },
            token_budget: turn.token_budget.map(|tokens| tokens as usize),
            can_recall: turn.can_recall,
            paused: turn.paused,
            follows_fault: turn.follows_fault.unwrap_or_default(),
        }
    }
}

#[napi(object)]
pub struct CommittedTurn {
    pub stamps: Vec<String>,
    pub messages: Vec<String>,
    pub now: i64,
}

/// Either one of the host's messages (`keep`, `withoutThinking`) or a digest (`digest`, `timestamp`).
#[napi(object)]
#[derive(Default)]
pub struct Part {
    pub keep: Option<u32>,
    /// Not by position, since the host may have removed some of it since it was archived.
    pub without_thinking: Option<bool>,
    pub digest: Option<String>,
    pub timestamp: Option<i64>,
}

impl From<crate::Part> for Part {
    fn from(part: crate::Part) -> Self {
        match part {
            crate::Part::Keep { index, omit_blocks } => Self {
                keep: Some(index as u32),
                without_thinking: (!omit_blocks.is_empty()).then_some(true),
                ..Self::default()
            },
            crate::Part::Digest { text, timestamp } => {
                Self { digest: Some(text), timestamp, ..Self::default() }
            }
        }
    }
}

#[napi(object)]
pub struct Assembly {
    pub parts: Option<Vec<Part>>,
    pub estimated_tokens: u32,
}

impl From<crate::Assembly> for Assembly {
    fn from(assembly: crate::Assembly) -> Self {
        let parts = assembly.view.map(|view| view.into_iter().map(Part::from).collect());
        Self { parts, estimated_tokens: assembly.estimated_tokens as u32 }
    }
}

#[napi(object)]
pub struct ToolOutput {
    pub tool: String,
    /// As JSON.
    pub arguments: String,
    pub text: String,
    pub failed: bool,
}

impl ToolOutput {
    pub fn with<T>(
        &self,
        work: impl FnOnce(&crate::reduce::ToolOutput) -> crate::Result<T>,
    ) -> crate::Result<T> {
        let arguments = &serde_json::from_str(&self.arguments)?;
        work(&crate::reduce::ToolOutput {
            tool: &self.tool,
            arguments,
            text: &self.text,
            failed: self.failed,
        })
    }
}

#[napi(object)]
pub struct Call {
    pub id: String,
    pub cwd: Option<String>,
    pub now: i64,
}

impl From<Call> for crate::CallSite {
    fn from(Call { id, cwd, now }: Call) -> Self {
        Self { id, cwd: cwd.map(Into::into), now }
    }
}

/// What became of one tool result.
#[napi(object)]
pub struct Reduced {
    /// The shorter text, or the original if it was skipped.
    pub text: String,
    pub level: String,
    /// The reducer that was used.
    pub strategy: Option<String>,
    /// The rule that applied.
    pub rule: Option<String>,
    /// Why it was left as it is.
    pub skipped: Option<String>,
    pub bytes_before: u32,
    pub bytes_after: u32,
    pub lines_before: u32,
    pub lines_after: u32,
    pub percent_saved: f64,
}

impl Reduced {
    pub fn new(reduced: crate::Reduced, original: String) -> Self {
        Self {
            percent_saved: reduced.percent_saved(),
            text: reduced.text.unwrap_or(original),
            level: reduced.level.to_string(),
            strategy: reduced.strategy.map(str::to_owned),
            rule: reduced.rule,
            skipped: reduced.skipped.map(|reason| reason.to_string()),
            bytes_before: reduced.bytes[0] as u32,
            bytes_after: reduced.bytes[1] as u32,
            lines_before: reduced.lines[0] as u32,
            lines_after: reduced.lines[1] as u32,
        }
    }
}

#[napi(object)]
pub struct RecallRequest {
    #[napi(js_name = "ref")]
    pub reference: Option<String>,
    pub lines: Option<String>,
    pub query: Option<String>,
    pub page: Option<u32>,
}

impl From<RecallRequest> for crate::RecallRequest {
    fn from(RecallRequest { reference, lines, query, page }: RecallRequest) -> Self {
        Self { reference, lines, query, page }
    }
}

#[napi(object)]
pub struct Conversation {
    pub session_id: String,
    pub session_key: String,
    pub last_active_at: i64,
    pub ended: bool,
    pub messages: u32,
}

impl From<crate::ConversationSummary> for Conversation {
    fn from(summary: crate::ConversationSummary) -> Self {
        let crate::ConversationSummary { session_id, session_key, last_active_at, ended, messages } =
            summary;
        Self { session_id, session_key, last_active_at, ended, messages }
    }
}

#[napi(object)]
pub struct ArchiveInfo {
    pub path: String,
    pub bytes: f64,
}

#[napi(object)]
pub struct Fault {
    pub at: i64,
    pub stage: String,
    pub cause: String,
}

#[napi(object)]
pub struct Health {
    pub pid: u32,
    pub started_at: i64,
    pub last_turn_at: Option<i64>,
    pub turns: u32,
    pub folds: u32,
    pub reductions: u32,
    pub recalls: u32,
    pub summaries: u32,
    pub summaries_used: u32,
    pub rejections: HashMap<String, u32>,
    pub model_failure: Option<Fault>,
    pub skips: HashMap<String, u32>,
    pub faults: u32,
    pub last_fault: Option<Fault>,
}

impl From<crate::Health> for Health {
    fn from(health: crate::Health) -> Self {
        Self {
            pid: health.pid,
            started_at: health.started_at,
            last_turn_at: health.last_turn_at,
            turns: health.turns,
            folds: health.folds,
            reductions: health.reductions,
            recalls: health.recalls,
            skips: health.skips.into_iter().collect(),
            faults: health.faults,
            last_fault: health.last_fault.map(Fault::from),
            summaries: health.summaries,
            summaries_used: health.summaries_used,
            rejections: health.rejections.into_iter().collect(),
            model_failure: health.model_failure.map(Fault::from),
        }
    }
}

impl From<crate::Fault> for Fault {
    fn from(crate::Fault { at, stage, cause }: crate::Fault) -> Self {
        Self { at, stage, cause }
    }
}
