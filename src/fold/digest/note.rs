//! What one message offers the digest, whatever comes after it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::facts::{Fact, Word, code_words, content_words};
use crate::code::{self, Block};
use crate::meter::estimate_tokens;
use crate::names::names;
use crate::reduce::signal::{Severity, severity};
use crate::reference::Tag;
use crate::text::{Mood, range_of, sentences, slices};

const TAG_TOKENS: usize = 9;
/// Paths are compared by each of their starts and ends.
const LONGEST_PATH: usize = 1_024;
const SENTENCE_BYTES: usize = 500;
/// Longer lines of output are mostly JSON, of which a part can be enough.
const OUTPUT_LINE_BYTES: usize = 240;
/// A shorter line, such as a closing brace, stands all over a file.
pub(super) const DISTINCT_LINE_BYTES: usize = 12;
/// Stands between separate stretches of a note's text, and for what a digest leaves out.
pub(super) const GAP: &str = "…";

/// One entry that the digest could have.
#[derive(Debug)]
pub(in crate::fold) struct Note {
    pub(super) tag: Tag,
    pub(super) at: Option<i64>,
    pub(super) kind: Kind,
    /// What follows the tag: who spoke, or what was called and how it ended.
    pub(super) label: String,
    /// The cost of the tag and the label.
    pub(super) heading_tokens: usize,
    /// The names in the call's arguments.
    pub(super) used: Vec<(Fact, String)>,
    pub(super) text: Arc<str>,
    pub(super) excerpts: Vec<Excerpt>,
    /// The excerpts' names and words, one excerpt after another.
    names: Vec<Name>,
    words: Vec<Word>,
}

/// What happened.
#[derive(Debug)]
pub(super) enum Kind {
    /// The user spoke.
    Prompt,
    /// The agent spoke on its way to a call.
    Remark,
    /// The agent closed a turn.
    Answer,
    /// The agent wrote down a plan.
    Plan { tool: Fact },
    /// The agent saw a file: `whole`, or some of it.
    Read { path: String, whole: bool },
    /// The agent changed a file: rewrote it `whole`, or replaced the `removed` lines.
    Change { path: String, whole: bool, removed: Vec<String> },
    /// Any other call. Equal calls have the same `call`.
    Call { call: Fact, yields: Yield, failed: bool },
}

/// What a call's result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Yield {
    /// What a command printed.
    Log,
    /// What a command printed as it changed something outside the files: a commit, a removal.
    Receipt,
    /// Search hits, a listing or a diff, which are cheap to get again.
    Lookup,
    /// Source text whose file is not known.
    Source,
    /// Data or a report from some other tool.
    Data,
}

/// A sentence or a line.
#[derive(Debug)]
pub(super) struct Excerpt {
    pub span: Range<usize>,
    pub form: Form,
    pub tokens: usize,
    pub fact: Fact,
    /// Whether a blank line or a gap comes before it.
    pub starts_paragraph: bool,
    pub mood: Mood,
    names: Range<usize>,
    words: Range<usize>,
}

impl Excerpt {
    pub fn is_distinct(&self) -> bool {
        self.span.len() >= DISTINCT_LINE_BYTES
    }
}

/// What kind of text an excerpt is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Prose,
    /// Of use only with the lines around it.
    Code,
    Output(Severity),
}

/// An identifier, a path or an id.
#[derive(Debug)]
pub(super) struct Name {
    pub tokens: usize,
    pub span: Range<usize>,
    pub fact: Fact,
}

impl Note {
    /// A note whose text is still to be divided into excerpts.
    pub(super) fn new(
        tag: Tag,
        at: Option<i64>,
        kind: Kind,
        label: String,
        text: Arc<str>,
    ) -> Self {
        let heading_tokens = TAG_TOKENS + estimate_tokens(&label);
        let used = owned_names(&label);
        Self {
            tag,
            at,
            kind,
            label,
            heading_tokens,
            used,
            text,
            excerpts: vec![],
            names: vec![],
            words: vec![],
        }
    }

    /// Takes in the names of a call that is too long for its label.
    pub(super) fn with_arguments(mut self, arguments: &Value) -> Self {
        match arguments {
            Value::String(text) => self.used.extend(owned_names(text)),
            Value::Array(items) => return items.iter().fold(self, Self::with_arguments),
            Value::Object(fields) => return fields.values().fold(self, Self::with_arguments),
            _ => {}
        }
        self
    }

    /// Divides the text into sentences, and lines where it is fenced as code.
    pub(super) fn with_prose(mut self) -> Self {
        let text = Arc::clone(&self.text);
        for (span, block) in code::lines(&text) {
            match &text[span] {
                line if line.trim() == GAP => {}
                line if block == Block::Fenced => self.add(line, Form::Code),
                line => sentences(line, SENTENCE_BYTES)
                    .into_iter()
                    .for_each(|sentence| self.add(sentence, Form::Prose)),
            }
        }
        self
    }

    pub(super) fn with_code(self) -> Self {
        self.divide(|note, line| note.add(line, Form::Code))
    }

    pub(super) fn with_output(self) -> Self {
        self.divide(|note, line| {
            slices(line, OUTPUT_LINE_BYTES)
                .for_each(|text| note.add(text, Form::Output(severity(text))));
        })
    }

    /// The cost of showing all of it.
    pub(super) fn tokens(&self) -> usize {
        self.heading_tokens + self.excerpts.iter().map(|excerpt| excerpt.tokens).sum::<usize>()
    }

    pub(super) fn excerpt(&self, index: usize) -> &str {
        &self.text[self.excerpts[index].span.clone()]
    }

    pub(super) fn is_the_agents_speech(&self) -> bool {
        matches!(self.kind, Kind::Remark | Kind::Answer)
    }

    pub(super) fn is_failure(&self) -> bool {
        matches!(self.kind, Kind::Call { failed: true, .. }) || self.first_error().is_some()
    }

    /// Where a command reported an error. Through a pipe, that is all that shows of its failure.
    pub(super) fn first_error(&self) -> Option<usize> {
        let is_error = |line: &Excerpt| line.form == Form::Output(Severity::Error);
        let is_run = matches!(
            self.kind,
            Kind::Call { yields: Yield::Log, .. } | Kind::Call { failed: true, .. }
        );
        self.excerpts.iter().position(is_error).filter(|_| is_run)
    }

    pub(super) fn names_in(&self, excerpt: &Excerpt) -> &[Name] {
        &self.names[excerpt.names.clone()]
    }

    pub(super) fn words_in(&self, excerpt: &Excerpt) -> &[Word] {
        &self.words[excerpt.words.clone()]
    }

    /// The file that the note is about.
    pub(super) fn path(&self) -> Option<&str> {
        match &self.kind {
            Kind::Read { path, .. } | Kind::Change { path, .. } if path.len() <= LONGEST_PATH => {
                Some(path)
            }
            _ => None,
        }
    }

    fn divide(mut self, mut add_line: impl FnMut(&mut Self, &str)) -> Self {
        let text = Arc::clone(&self.text);
        for line in text.lines().filter(|line| !matches!(line.trim(), "" | GAP)) {
            add_line(&mut self, line);
        }
        self
    }

    /// `text` is a slice of the note's own.
    fn add(&mut self, text: &str, form: Form) {
        let span = range_of(text, &self.text);
        let (first_name, first_word) = (self.names.len(), self.words.len());
        let found = names(text).map(|name| Name {
            span: range_of(name, &self.text),
            fact: Fact::of_name(name),
            tokens: estimate_tokens(name),
        });
        self.names.extend(found);
        match form {
            Form::Prose => self.words.extend(content_words(text)),
            Form::Code => self.words.extend(code_words(text)),
            Form::Output(_) => {}
        }
        let since_last =
            &self.text[self.excerpts.last().map_or(0, |last| last.span.end)..span.start];
        self.excerpts.push(Excerpt {
            form,
            tokens: 1 + estimate_tokens(text),
            fact: Fact::of(text),
            starts_paragraph: since_last.matches('\n').count() > 1,
            mood: if form == Form::Prose { Mood::of(text) } else { Mood::Plain },
            names: first_name..self.names.len(),
            words: first_word..self.words.len(),
            span,
        });
    }
}

fn owned_names(text: &str) -> Vec<(Fact, String)> {
    names(text).map(|name| (Fact::of_name(name), name.to_owned())).collect()
}
