//! The messages that a model is sent, as a replay changes them from call to call.

use std::sync::Arc;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::grounding::{Name, names_in};
use crate::conversation::{Message, Role};
use crate::fold::CachePrices;
use crate::meter::count_tokens;
use crate::meter::ledger::{InputTokens, PromptCache};

/// What the model reads of one message. Thinking is left out, so dropping it earns nothing.
pub(super) struct Passage {
    pub role: Role,
    pub text: String,
    pub tokens: usize,
    names: Vec<Name>,
}

impl Passage {
    pub fn of(message: &Message) -> Arc<Self> {
        let text = message.full_text();
        let tokens = count_tokens(&text) + message.tokens_beside_text();
        Arc::new(Self { role: message.role, tokens, names: names_in([&*text]), text })
    }
}

#[derive(Default)]
pub(super) struct Context {
    passages: Vec<Arc<Passage>>,
    tokens: usize,
    /// In how many of the passages each name is.
    names: FxHashMap<Name, u32>,
    /// The tokens at the start that are as they were in the last request.
    unchanged_tokens: usize,
    cache: PromptCache,
}

impl Context {
    pub fn passages(&self) -> &[Arc<Passage>] {
        &self.passages
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    pub fn push(&mut self, passage: Arc<Passage>) {
        self.tokens += passage.tokens;
        passage.names.iter().for_each(|&name| *self.names.entry(name).or_default() += 1);
        self.passages.push(passage);
    }

    /// Makes these the passages. The cache still serves those before the first that differs.
    pub fn replace(&mut self, passages: Vec<Arc<Passage>>) {
        let pairs = self.passages.iter().zip(&passages);
        let shared = pairs.take_while(|(old, new)| Arc::ptr_eq(old, new)).count();
        for gone in self.passages.drain(shared..) {
            self.tokens -= gone.tokens;
            gone.names.iter().for_each(|&name| *self.names.entry(name).or_default() -= 1);
        }
        self.unchanged_tokens = self.unchanged_tokens.min(self.tokens);
        passages.into_iter().skip(shared).for_each(|passage| self.push(passage));
    }

    /// Bills a request of `fixed` tokens that never change, followed by the passages.
    pub fn send(&mut self, fixed: usize, prices: &CachePrices, now: i64) -> InputTokens {
        let repeated = fixed + std::mem::replace(&mut self.unchanged_tokens, self.tokens);
        self.cache.request(prices, (fixed + self.tokens) as f64, repeated as f64, now)
    }

    /// Each model has a cache of its own.
    pub fn change_model(&mut self) {
        self.cache = PromptCache::default();
    }

    pub fn has_name(&self, name: Name) -> bool {
        self.names.get(&name).is_some_and(|&count| count > 0)
    }

    pub fn has_text(&self, text: &str) -> bool {
        let finder = Finder::new(text);
        self.passages.iter().rev().any(|passage| finder.find(passage.text.as_bytes()).is_some())
    }
}
