//! The choice of what to count a model's tokens with.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Component, divide};
use crate::conversation::Message;
use crate::error::Result;
use crate::meter::{Encoding, estimate_tokens};

/// Counts the tokens of one model, exactly where its encoding is public. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Counter {
    model: String,
    method: Method,
}

#[derive(Clone, Debug)]
enum Method {
    Own(Encoding),
    O200k,
    Estimate,
}

impl Default for Counter {
    /// For a model that is not known: o200k stands in.
    fn default() -> Self {
        Self { model: String::new(), method: Method::O200k }
    }
}

impl Counter {
    /// Counts with `tokenizer` if it is given, or with the model's encoding, or else with o200k.
    pub fn new(model: &str, tokenizer: Option<&str>) -> Result<Self> {
        Self::with_stand_in(model, tokenizer, Method::O200k)
    }

    /// The same, but with the quick estimate in place of o200k, whose table is then never loaded.
    pub fn or_estimate(model: &str, tokenizer: Option<&str>) -> Result<Self> {
        Self::with_stand_in(model, tokenizer, Method::Estimate)
    }

    /// The tokens in `text`.
    pub fn count(&self, text: &str) -> usize {
        match &self.method {
            Method::Own(encoding) => encoding.count(text),
            Method::O200k => Encoding::default().count(text),
            Method::Estimate => estimate_tokens(text),
        }
    }

    /// The tokens of each component that `messages` make up.
    pub fn divide<'a>(
        &self,
        messages: impl IntoIterator<Item = &'a Value>,
    ) -> BTreeMap<Component, usize> {
        let read: Vec<_> = messages.into_iter().map(Message::read).collect();
        divide(read.iter().map(|message| (message, message.tokens(|text| self.count(text)))))
    }

    /// Whether it counts as the model does.
    pub fn is_exact(&self) -> bool {
        matches!(self.method, Method::Own(_))
    }

    pub(super) fn model(&self) -> &str {
        &self.model
    }

    pub(super) fn encoding(&self) -> &str {
        match &self.method {
            Method::Own(encoding) => encoding.name(),
            Method::O200k => "o200k",
            Method::Estimate => "character classes",
        }
    }

    fn with_stand_in(model: &str, tokenizer: Option<&str>, stand_in: Method) -> Result<Self> {
        let own = tokenizer.map(Encoding::named).transpose()?.or_else(|| Encoding::of_model(model));
        Ok(Self { model: model.to_owned(), method: own.map_or(stand_in, Method::Own) })
    }
}
