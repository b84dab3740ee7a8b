//! The start and the end of a turn: which conversation this is, and what view of it to send.

use super::folding::latest_call_at;
use super::memory::{Fresh, Memory, has_summary};
use super::{Engine, Session, Standing};
use crate::archive::{Conversation, Identity, LastCall, Retention};
use crate::conversation::View;
use crate::error::{Error, Result};
use crate::fold::{self, Model};

const DAY_MS: i64 = 86_400_000;

/// The start of a turn.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// For each earlier message, a string that is the same on every turn.
    pub stamps: Vec<String>,
    /// The position and the masked JSON of each message that [`Engine::unseen`] asked for.
    pub fresh: Vec<(usize, String)>,
    /// The user's new message.
    pub prompt: String,
    /// Milliseconds since the Unix epoch.
    pub now: i64,
    /// The model that will answer.
    pub model: Model,
    /// The tokens that the host allows the history.
    pub token_budget: Option<usize>,
    /// Whether the agent has the recall tool. Without it nothing is cut.
    pub can_recall: bool,
    /// Whether the user has turned compression off for this session.
    pub paused: bool,
    /// Whether the caller gave up on the last turn's view, and sent one of its own.
    pub follows_fault: bool,
}

/// What to send of the earlier messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    /// `None` sends them as they are.
    pub view: Option<View>,
    /// The size of what is sent, or 0 when compression is off and nothing was read.
    pub estimated_tokens: usize,
}

impl Engine {
    /// The positions of the messages that [`Engine::assemble`] needs in full.
    pub fn unseen(&self, session: &Session, stamps: &[String], now: i64) -> Result<Vec<usize>> {
        self.guard_start(session, now, || {
            let store = self.store(session);
            let Some(conversation) = store.archive()?.open_conversation(&session.id)? else {
                return Ok((0..stamps.len()).collect());
            };
            let slot = store.slot(&session.id);
            let mut slot = slot.lock();
            let memory = Memory::of(&conversation, store, &mut slot)?;
            let history = Identity::of_each(stamps);
            Ok((0..history.len()).filter(|&index| !memory.has(&history[index])).collect())
        })
    }

    /// Whether the session's last view had a digest. If so, even a paused turn needs the unseen.
    pub fn is_folded(&self, session: &Session, now: i64) -> Result<bool> {
        self.guard_start(session, now, || {
            let archive = self.store(session).archive()?;
            let Some(open) = archive.open_conversation(&session.id)? else { return Ok(false) };
            Ok(archive.fold(open.id)?.is_some_and(|fold| !fold.is_lifted()))
        })
    }

    /// Archives the new messages, and folds if that pays. Otherwise the view extends the last one.
    pub fn assemble(&self, session: &Session, turn: &Turn) -> Result<Assembly> {
        self.monitor.update(|health| health.note_turn(turn.now));
        if self.health().turns == 1 {
            // `status` must see the first turn, even if the host never commits it.
            self.monitor.save();
        }
        let standing = match (self.settings().enabled && !turn.paused, turn.can_recall) {
            (false, _) => Standing::Off,
            (true, false) => Standing::NoRecallTool,
            (true, true) => Standing::Active,
        };
        let previous = self.standings.lock().put(session.id.clone(), standing);
        self.guard_start(session, turn.now, || {
            let store = self.store(session);
            let identities = Identity::of_each(&turn.stamps);
            let fresh = turn.fresh.iter().map(|(index, json)| {
                Fresh::read(*identities.get(*index).ok_or(Error::MissingMessage(*index))?, json)
            });
            let fresh = fresh.collect::<Result<Vec<_>>>()?;

            let slot = store.slot(&session.id);
            let mut slot = slot.lock();
            let conversation =
                self.conversation_of(session, &mut slot, &identities, &fresh, turn.now)?;
            let memory = Memory::of(&conversation, store, &mut slot)?;

            let this_call =
                LastCall { model: Some(turn.model.name.clone()), ..conversation.last_call };
            store.archive()?.note_activity(memory.id, &this_call, turn.now)?;
            if let Some(reason) = Standing::reason_to_skip(Some(standing)) {
                self.monitor.note_skip(reason);
            }
            if standing == Standing::Off {
                self.accounts.skip_turn(session);
                if memory.is_folded() {
                    memory.read(store, &identities, fresh, turn.now)?;
                    memory.lift_fold(store)?;
                }
                return Ok(Assembly { view: memory.unfolded(&identities), estimated_tokens: 0 });
            }

            let left_a_fold = match identities.first() {
                Some(first) if memory.is_empty() => store.archive()?.was_folded_with(first)?,
                _ => standing == Standing::NoRecallTool && memory.is_folded(),
            };
            let history = memory.read(store, &identities, fresh, turn.now)?;
            if left_a_fold {
                memory.lift_fold(store)?;
            }
            let mut assembly = if standing == Standing::NoRecallTool {
                Assembly { view: None, estimated_tokens: fold::tokens_of(&history) }
            } else {
                let follows_fault = turn.follows_fault || previous == Some(Standing::Failed);
                let last_call = (!follows_fault && !left_a_fold).then_some(conversation.last_call);
                self.plan_view(session, memory, &history, turn, last_call.as_ref())?
            };
            assembly.view = assembly.view.or_else(|| memory.unfolded(&identities));
            self.accounts.begin_turn(session, turn, history, &assembly);
            Ok(assembly)
        })
    }

    /// Archives a finished turn's messages, as masked JSON, keeps the archive in its limits, and
    /// books the turn. Nothing waits on this, so it also does the reading for the next fold.
    pub fn commit(
        &self,
        session: &Session,
        stamps: &[String],
        messages: &[String],
        now: i64,
    ) -> Result<()> {
        let committed = self.guard("commit", now, || {
            let store = self.store(session);
            let identities = Identity::of_each(&stamps[..stamps.len().min(messages.len())]);
            let fresh = identities
                .iter()
                .zip(messages)
                .map(|(&identity, json)| Fresh::read(identity, json));
            let fresh = fresh.collect::<Result<Vec<_>>>()?;

            let slot = store.slot(&session.id);
            let mut slot = slot.lock();
            let conversation =
                store.archive()?.open_or_start_conversation(&session.id, &session.key, now)?;
            let memory = Memory::of(&conversation, store, &mut slot)?;
            memory.add(store, fresh, now)?;
            let turn = memory.records(&identities)?;
            fold::study(&turn);

            // A heartbeat's call keeps the cache warm, though it will be in no history.
            let at = latest_call_at(&turn).max(conversation.last_call.at);
            let settings = self.settings();
            let limits = Retention {
                max_bytes: u64::from(settings.archive_max_mb.get()) << 20,
                cutoff: now - i64::from(settings.archive_max_days.get()) * DAY_MS,
            };
            let mut archive = store.archive()?;
            archive.note_activity(memory.id, &LastCall { at, ..conversation.last_call }, now)?;
            archive.retain(&limits, memory.id)?;
            Ok(turn)
        });
        if let Ok(turn) = &committed {
            // A fault in the ledger shows in the health, and is no failure of the commit.
            _ = self.guard("ledger", now, || self.settle(session, turn));
        }
        self.monitor.save();
        committed.map(drop)
    }

    /// The conversation that `history` belongs to, which may be a new one.
    fn conversation_of(
        &self,
        session: &Session,
        slot: &mut Option<Memory>,
        history: &[Identity],
        fresh: &[Fresh],
        now: i64,
    ) -> Result<Conversation> {
        let store = self.store(session);
        let open = store.archive()?.open_conversation(&session.id)?;
        match open {
            Some(open)
                if has_summary(fresh)
                    || Memory::of(&open, store, slot)?
                        .is_continued_by(store, history, fresh)? =>
            {
                return Ok(open);
            }
            Some(_) => store.archive()?.end_conversation(&session.id)?,
            None => store.archive()?.take_over_conversation(&session.id, &session.key, history)?,
        }
        *slot = None;
        store.archive()?.open_or_start_conversation(&session.id, &session.key, now)
    }

    /// After a failure at the start of a turn the caller sends a view of its own.
    fn guard_start<T>(
        &self,
        session: &Session,
        now: i64,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.guard("assemble", now, work).inspect_err(|_| {
            self.standings.lock().put(session.id.clone(), Standing::Failed);
            self.accounts.skip_turn(session);
        })
    }
}
