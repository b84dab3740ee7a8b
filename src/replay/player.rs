//! Stands in for the host: hands a recording to an engine, turn by turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::runtime::Handle;

use super::Options;
use super::context::{Context, Passage};
use super::judge::Scene;
use super::recording::{Recorded, Recording};
use super::report::{Replayed, Tally};
use super::saved::Origin;
use crate::conversation::{Call, Message, Part, Role, result_texts_mut};
use crate::engine::{Background, CallSite, Engine, Session, Turn};
use crate::error::Result;
use crate::fold::{CachePrices, Model, RECALL_TOKENS};
use crate::meter::count_tokens;
use crate::reduce::{MARKER_OPENING, ToolOutput};
use crate::settings::Settings;

/// The share of the window that the host keeps free for the answer.
const RESERVE: f64 = 0.1;

/// It blocks, and must run on a thread of tokio's blocking pool.
pub(super) struct Player {
    recording: Arc<Recording>,
    engine: Arc<Engine>,
    settings: Settings,
    session: Session,
    recall_tool_tokens: usize,
    history: Vec<Stored>,
    original: Context,
    compressed: Context,
    /// The system prompt and the tools, which cost the same on both sides.
    prompt: Context,
    model: Model,
    tally: Tally,
    notes: Vec<String>,
    requests: Vec<(usize, usize)>,
}

pub(super) struct Played {
    pub replayed: Replayed,
    /// The position of each answer, and the size of the original request for it.
    pub requests: Vec<(usize, usize)>,
}

/// A message as the host would have stored it: a result is stored reduced.
struct Stored {
    position: usize,
    json: String,
    passage: Arc<Passage>,
}

impl Player {
    pub fn new(recording: Arc<Recording>, settings: Settings, options: &Options) -> Self {
        Self {
            engine: Arc::new(Engine::rehearsing(options.folder.clone(), settings.clone())),
            session: Session { id: "replay".into(), key: "replay".into(), incognito: true },
            recall_tool_tokens: count_tokens(&options.recall_tool),
            history: Vec::new(),
            original: Context::default(),
            compressed: Context::default(),
            prompt: Context::default(),
            model: Model::default(),
            tally: Tally::default(),
            notes: recording.notes.clone(),
            requests: Vec::new(),
            recording,
            settings,
        }
    }

    /// Plays the whole recording, and adds its calls to `progress` as it goes.
    pub fn play(mut self, progress: &AtomicU32) -> Result<Played> {
        let recording = Arc::clone(&self.recording);
        for turn in recording.turns() {
            let calls_before = self.tally.calls;
            self.play_turn(turn)?;
            progress.fetch_add(self.tally.calls - calls_before, Ordering::Relaxed);
        }
        let health = self.engine.health();
        (self.tally.folds, self.tally.reductions) = (health.folds, health.reductions);
        self.tally.summaries = health.summaries;
        if self.tally.was_sent_less() {
            self.note("less was sent than recorded, so part of this saving was already made");
        }
        let replayed = Replayed::new(&recording.name, &self.model, self.tally, self.notes);
        Ok(Played { replayed, requests: self.requests })
    }

    /// Plays the messages before `position`, so that the engine knows nothing of what came later.
    pub fn stop_before(mut self, position: usize) -> Result<Scene> {
        let recording = Arc::clone(&self.recording);
        for turn in recording.turns().take_while(|turn| turn[0].position <= position) {
            self.play_turn(&turn[..turn.partition_point(|it| it.position < position)])?;
        }
        let Self { original, compressed, engine, session, .. } = self;
        Ok(Scene { original, compressed, engine, session })
    }

    fn play_turn(&mut self, turn: &[Recorded]) -> Result<()> {
        let Some((first, last)) = turn.first().zip(turn.last()) else { return Ok(()) };
        let turn = self.make_room(turn);
        if let Some(model) = self.recording.model_of(turn) {
            self.use_model(model);
        }
        self.assemble(first)?;
        let earlier = self.history.iter().map(|stored| &self.recorded(stored).message);
        let prices = CachePrices::after(earlier, &self.model, &self.settings.cache_prices);

        let start = self.history.len();
        let (mut now, mut calls) = (first.at, &[][..]);
        for recorded in turn {
            if recorded.message.role == Role::Assistant {
                let so_far = self.tally;
                self.call_model(recorded, &prices, now);
                // A call that another session paid for has warmed the cache all the same.
                if !recorded.is_billed {
                    self.tally = so_far;
                }
                calls = &recorded.message.calls;
            }
            let stored = self.store(recorded, calls)?;
            self.original.push(Arc::clone(&recorded.passage));
            self.compressed.push(Arc::clone(&stored.passage));
            self.history.push(stored);
            now = recorded.at;
        }

        let added = &self.history[start..];
        let messages: Vec<_> = added.iter().map(|stored| stored.json.clone()).collect();
        self.engine.commit(&self.session, &stamps(added), &messages, now)?;
        // Every summary is taken to be ready by the next turn.
        let background = Background::new(Arc::clone(&self.engine));
        Handle::current().block_on(background.summarise(&self.session))?;
        if is_idle_heartbeat(&first.message, &last.message) {
            self.history.truncate(start);
        }
        Ok(())
    }

    fn use_model(&mut self, model: Model) {
        if model.name != self.model.name {
            let contexts = [&mut self.original, &mut self.compressed, &mut self.prompt];
            contexts.into_iter().for_each(Context::change_model);
            if !CachePrices::are_known(&model, &self.settings.cache_prices) {
                let name = &model.name;
                self.note(&format!(
                    "{name} has no known cache prices, and got Claude's. Set cachePrices"
                ));
            }
        }
        self.model = model;
    }

    /// Compacts both sides where the host did, or would have had to. Gives the rest of the turn.
    fn make_room<'t>(&mut self, turn: &'t [Recorded]) -> &'t [Recorded] {
        if let [summary @ Recorded { origin: Origin::Compaction { first_kept }, .. }, rest @ ..] =
            turn
        {
            self.history.retain(|stored| {
                let role = stored.passage.role;
                stored.position >= *first_kept && role != Role::Summary
            });
            self.history.insert(0, Stored::whole(summary));
            self.original.replace(self.original_passages());
            return rest;
        }
        if self.recording.prompt_tokens + self.original.tokens() > self.recording.window {
            self.history.clear();
            self.note("it outgrew the window, and both sides started afresh there");
        }
        self.original.replace(self.original_passages());
        turn
    }

    fn assemble(&mut self, first: &Recorded) -> Result<()> {
        let Recording { window, prompt_tokens, .. } = *self.recording;
        let stamps = stamps(&self.history);
        let unseen = self.engine.unseen(&self.session, &stamps, first.at)?.into_iter();
        let turn = Turn {
            stamps,
            fresh: unseen.map(|index| (index, self.history[index].json.clone())).collect(),
            prompt: if first.is_prompt() { first.message.text.to_string() } else { String::new() },
            now: first.at,
            model: self.model.clone(),
            token_budget: Some(
                ((window as f64 * (1.0 - RESERVE)) as usize).saturating_sub(prompt_tokens),
            ),
            can_recall: true,
            paused: false,
            follows_fault: false,
        };
        let view = self.engine.assemble(&self.session, &turn)?.view;
        let view = view.unwrap_or_else(|| (0..self.history.len()).map(Part::whole).collect());
        let passages = view.into_iter().enumerate().map(|(place, part)| match part {
            Part::Keep { index, .. } => Arc::clone(&self.history[index].passage),
            Part::Digest { text, .. } => match self.compressed.passages().get(place) {
                Some(standing) if standing.text == text => Arc::clone(standing),
                _ => Passage::of(&Message {
                    role: Role::User,
                    text: text.into(),
                    ..Message::default()
                }),
            },
        });
        let passages = passages.collect();
        self.compressed.replace(passages);
        Ok(())
    }

    /// Bills the request that `answer` answered, which was sent at `now`, on both sides.
    fn call_model(&mut self, answer: &Recorded, prices: &CachePrices, now: i64) {
        let prompt_tokens = self.recording.prompt_tokens;
        let tally = &mut self.tally;
        tally.calls += 1;
        tally.prompt.add(self.prompt.send(prompt_tokens, prices, now), prices);
        tally.before.add(self.original.send(0, prices, now), prices);
        let sent = self.compressed.send(self.recall_tool_tokens, prices, now);
        tally.after.add(sent, prices);

        let grounded = answer.needs.check(&self.original, &self.compressed);
        tally.steps.count(grounded.step);
        tally.edits.count(grounded.edit);
        if grounded.step == Some(false) {
            let reread = prompt_tokens as f64 + sent.total();
            let hidden = self.original.tokens().saturating_sub(self.compressed.tokens());
            let recalled = RECALL_TOKENS.min(hidden as f64);
            tally.after.add(prices.bill(reread + recalled, reread), prices);
        }
        if let Some((usage, reported)) = answer.message.usage.zip(answer.reported_tokens()) {
            tally.note_usage(
                &usage,
                reported.saturating_sub(prompt_tokens),
                self.original.tokens(),
            );
        }
        self.requests.push((answer.position, self.original.tokens()));
    }

    /// Passes each tool result in the message through the engine. `calls` are those it answers.
    fn store(&mut self, recorded: &Recorded, calls: &[Call]) -> Result<Stored> {
        if recorded.message.results.is_empty() {
            return Ok(Stored::whole(recorded));
        }
        let mut json = recorded.json.clone();
        let mut is_reduced = false;
        for (result, texts) in recorded.message.results.iter().zip(result_texts_mut(&mut json)) {
            let Some(call) = calls.iter().find(|call| call.id == result.call_id) else { continue };
            let site = CallSite { id: call.id.clone(), cwd: None, now: recorded.at };
            for text in texts {
                if text.contains(MARKER_OPENING) && text.contains(" ref=R") {
                    self.note("results were recorded already reduced, and that saving is left out");
                }
                let (tool, arguments) = (&call.name, &call.arguments);
                let output = ToolOutput { tool, arguments, text, failed: result.is_error };
                if let Some(reduced) = self.engine.reduce(&self.session, &output, &site)? {
                    (*text, is_reduced) = (reduced, true);
                }
            }
        }
        if !is_reduced {
            return Ok(Stored::whole(recorded));
        }
        let passage = Passage::of(&Message::read(&json));
        Ok(Stored { position: recorded.position, json: json.to_string(), passage })
    }

    fn recorded(&self, stored: &Stored) -> &Recorded {
        &self.recording.messages[stored.position]
    }

    fn original_passages(&self) -> Vec<Arc<Passage>> {
        self.history.iter().map(|stored| Arc::clone(&self.recorded(stored).passage)).collect()
    }

    fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}

impl Stored {
    fn whole(Recorded { position, json, passage, .. }: &Recorded) -> Self {
        Self { position: *position, json: json.to_string(), passage: Arc::clone(passage) }
    }
}

fn stamps(messages: &[Stored]) -> Vec<String> {
    messages.iter().map(|stored| stored.position.to_string()).collect()
}

/// OpenClaw pays for a heartbeat that found nothing to say, and then leaves it out of the history.
fn is_idle_heartbeat(first: &Message, last: &Message) -> bool {
    first.text.starts_with("[OpenClaw ") && matches!(last.text.trim(), "HEARTBEAT_OK" | "NO_REPLY")
}
