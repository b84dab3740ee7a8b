//! Keeps the ledger, the metrics and the budget monitor.
//!
//! A turn only leaves notes in memory, and its commit works on them. Nothing is noted of an
//! incognito session, or in a rehearsal.

mod open_turn;
mod settle;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;

use super::{Assembly, Engine, Session, Turn};
use crate::error::Result;
use crate::fold::Record;
use crate::meter::budget;
use crate::meter::ledger::{Bulk, Cut, Filter, HostPrompt, Ledger, Stats, Trim};
use crate::meter::metrics::{self, Sample, Source};
use open_turn::OpenTurn;

const LEDGER_FILE: &str = "ledger.sqlite";
const SESSIONS_IN_MID_TURN: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// A turn that was stopped or retried is never committed, and is booked with the next that is.
const OPEN_TURNS_KEPT: usize = 4;

pub(super) struct Accounts {
    /// `None` in a rehearsal.
    ledger: Option<Ledger>,
    /// By session key.
    notes: Mutex<LruCache<String, Notes>>,
}

#[derive(Default)]
struct Notes {
    prompt: HostPrompt,
    trims: Trims,
    open_turns: Vec<OpenTurn>,
}

/// What was taken from the rest of a turn's prompt, each with the time that it took.
#[derive(Default)]
struct Trims {
    workspace: (Vec<Trim>, Duration),
    schemas: Option<([usize; 2], Duration)>,
}

impl Accounts {
    pub fn new(folder: Option<&Path>) -> Self {
        Self {
            ledger: folder.map(|folder| Ledger::new(folder.join(LEDGER_FILE))),
            notes: Mutex::new(LruCache::sparse(SESSIONS_IN_MID_TURN)),
        }
    }

    pub fn begin_turn(
        &self,
        session: &Session,
        turn: &Turn,
        history: Vec<Arc<Record>>,
        assembly: &Assembly,
    ) {
        self.note(session, |notes| {
            notes.open_turns.drain(..notes.open_turns.len().saturating_sub(OPEN_TURNS_KEPT));
            notes.open_turns.push(OpenTurn {
                history,
                assembly: assembly.clone(),
                model: turn.model.clone(),
                began_at: turn.now,
                budget: turn.token_budget,
                can_recall: turn.can_recall,
                cuts: Vec::new(),
            });
        });
    }

    /// For a turn in which the host sends a view of its own, which cannot be booked.
    pub fn skip_turn(&self, session: &Session) {
        self.notes.lock().pop(&session.key);
    }

    pub fn note_fold(&self, session: &Session, turn: &Turn, tokens: [usize; 2], took: Duration) {
        if self.ledger_for(session).is_some() {
            record(Source::Fold, &request_id(&session.key, turn.now), tokens, took);
        }
    }

    pub fn note_cut(&self, session: &Session, call_id: &str, texts: [&str; 2], took: Duration) {
        if self.ledger_for(session).is_some() {
            let [before, after] = texts.map(Bulk::of);
            let cut = (call_id.into(), Cut { before, after }, took);
            self.note(session, |notes| notes.open_turns.last_mut().map(|turn| turn.cuts.push(cut)));
        }
    }

    pub fn forget(&self, session: &Session) -> Result<()> {
        self.skip_turn(session);
        Ok(self.ledger_for(session).map_or(Ok(()), |ledger| ledger.forget(&session.key))?)
    }

    fn ledger_for(&self, session: &Session) -> Option<&Ledger> {
        self.ledger.as_ref().filter(|_| !session.incognito)
    }

    fn note<T>(&self, session: &Session, work: impl FnOnce(&mut Notes) -> T) -> Option<T> {
        self.ledger_for(session)?;
        Some(work(self.notes.lock().get_or_insert_mut_ref(&session.key, Notes::default)))
    }
}

impl Engine {
    /// Tells of this turn's workspace files, and of the time that it took to shorten them.
    pub fn note_workspace(&self, session: &Session, files: Vec<Trim>, took: Duration) {
        self.accounts.note(session, |notes| notes.trims.workspace = (files, took));
    }

    /// Tells of the estimated tokens of this turn's tool schemas, before and after the selection.
    pub fn note_tools(&self, session: &Session, tokens: [usize; 2], took: Duration) {
        self.accounts.note(session, |notes| notes.trims.schemas = Some((tokens, took)));
    }

    /// Tells what the host has said of the prompt of the turn that is about to be committed.
    pub fn note_prompt(&self, session: &Session, prompt: HostPrompt) {
        self.accounts.note(session, |notes| notes.prompt = prompt);
    }

    /// What the model calls cost, and what they would have cost without TokenRanger.
    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let stats = self.accounts.ledger.as_ref().map(|ledger| ledger.stats(filter));
        Ok(stats.transpose()?.unwrap_or_default())
    }

    /// What filled the window in the latest request of the session with that key, or else of the
    /// session that was active last. The key comes with it.
    pub fn usage(&self, session: Option<&str>) -> Result<Option<(String, budget::Report)>> {
        let Some(ledger) = &self.accounts.ledger else { return Ok(None) };
        Ok(ledger.account(session)?.and_then(|(session, account)| Some((session, account.usage?))))
    }
}

/// The id under which the metrics count all that is done for one turn as one request.
pub(super) fn request_id(session_key: &str, began_at: i64) -> String {
    format!("{session_key}@{began_at}")
}

fn record(source: Source, request: &str, [input, output]: [usize; 2], duration: Duration) {
    metrics::record(source, Sample { request: Some(request), input, output, duration });
}
