//! What a summary must pass before anything uses it. A doubt rejects it, since the rules' digest
//! is always there to serve.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::language::Language;
use super::polarity;
use crate::fold::Source;
use crate::meter::estimate_tokens;
use crate::names::names;
use crate::text::{is_filler, is_unspaced, sentences, stem, words};

/// The largest share of its source's tokens at which a summary is still one.
const LONGEST_SHARE: f32 = 0.8;
/// The least share of a summary's words that its source must have. A refusal or an echo of the
/// instruction has fewer.
const RELATED_SHARE: f32 = 0.4;
/// Words that agree in this many letters count as forms of one word.
const ROOT_CHARS: usize = 5;

const NUMBER_WORDS: [&str; 11] =
    ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
/// Words that a summary capitalises though they name nothing. Fillers may open a sentence too.
const NOT_NAMES: &str = "assistant user ai although however instead later next no none not overall \
                         key several since still therefore thus yet first second finally meanwhile";

/// Why a summary is not used. `status` counts them by these words, which quote no conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("too little to summarise")]
    TooShort,
    #[error("too long for the model's window")]
    DoesNotFit,
    #[error("unfinished")]
    Unfinished,
    #[error("empty")]
    Empty,
    #[error("reasoning tags")]
    Reasoning,
    #[error("not shorter than the source")]
    NotShorter,
    #[error("in another language")]
    OtherLanguage,
    #[error("in the first person")]
    FirstPerson,
    #[error("a number that the source lacks")]
    NewNumber,
    #[error("a name or path that the source lacks")]
    NewName,
    #[error("affirms what the source denies")]
    Contradicts,
    #[error("not about the source")]
    Unrelated,
    #[error("not a choice among the source's sentences")]
    Untraceable,
}

pub(super) fn has_no_reasoning(reply: &str) -> Result<(), Rejection> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)[<\[]/?(?:think|thinking|thought|reasoning|analysis|scratchpad)[>\]]|<[|｜]",
        )
        .expect("the pattern is valid")
    });
    require(!TAG.is_match(reply), Rejection::Reasoning)
}

pub(super) fn is_shorter(summary: &str, source: &Source) -> Result<(), Rejection> {
    require(!summary.is_empty(), Rejection::Empty)?;
    let longest = LONGEST_SHARE * estimate_tokens(&source.text()) as f32;
    require(estimate_tokens(summary) as f32 <= longest, Rejection::NotShorter)
}

/// The checks on a summary in the model's own words.
pub(super) fn is_faithful(summary: &str, source: &Source) -> Result<(), Rejection> {
    let said = source.text();
    let language = Language::of(&said);
    require(language.is_that_of(summary), Rejection::OtherLanguage)?;
    require(!language.is_first_person(summary), Rejection::FirstPerson)?;

    let known = format!("{}\n{said}", source.request_text());
    require(numbers(summary).is_subset(&numbers(&known)), Rejection::NewNumber)?;
    let known_names: FxHashSet<_> = names(&known).collect();
    let is_known = |name: &str| is_among(name, &known_names);
    let known_words: FxHashSet<_> = words(&known).map(str::to_lowercase).collect();
    let roots: FxHashSet<_> = known_words.iter().map(|word| root(word)).collect();
    let is_said = |word: &str| is_form_of_any(&word.to_lowercase(), &known_words);
    let is_grounded = names(summary).all(is_known) && proper_nouns(summary, language).all(is_said);
    require(is_grounded, Rejection::NewName)?;

    require(!polarity::affirms_a_denial(summary, &said), Rejection::Contradicts)?;

    let content: Vec<_> = words(summary).filter(|word| !is_filler(word)).collect();
    let shared = content.iter().filter(|word| roots.contains(&root(word))).count();
    // Pairs of characters straddle the words, so a rewording shares fewer of them.
    let least = if summary.contains(is_unspaced) { RELATED_SHARE / 2.0 } else { RELATED_SHARE };
    require(shared > 0 && shared as f32 >= least * content.len() as f32, Rejection::Unrelated)
}

fn require(holds: bool, otherwise: Rejection) -> Result<(), Rejection> {
    holds.then_some(()).ok_or(otherwise)
}

/// Each number whole, in digits and without commas: "12" does not vouch for "1,200".
fn numbers(text: &str) -> FxHashSet<String> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d+(?:,\d{3})*(?:\.\d+)*").expect("the pattern is valid"));
    let spelled = words(text).filter_map(|word| {
        let place = NUMBER_WORDS.iter().position(|number| number.eq_ignore_ascii_case(word))?;
        Some((place + 2).to_string())
    });
    NUMBER.find_iter(text).map(|found| found.as_str().replace(',', "")).chain(spelled).collect()
}

/// Whether `name` is one of the `known`, or whole parts of one, as `run.ts` is of `src/run.ts`.
fn is_among(name: &str, known: &FxHashSet<&str>) -> bool {
    let is_edge = |c: Option<char>| c.is_none_or(|c| matches!(c, '/' | '.' | '-'));
    known.iter().any(|whole| {
        whole.match_indices(name).any(|(at, _)| {
            is_edge(whole[..at].chars().next_back())
                && is_edge(whole[at + name.len()..].chars().next())
        })
    })
}

/// The capitalised words that may name somebody or something. Only in English is it known which
/// words merely open a sentence.
fn proper_nouns(text: &str, language: Language) -> impl Iterator<Item = &str> {
    let is_ordinary = |word: &str| {
        is_filler(word) || NOT_NAMES.split(' ').any(|plain| plain.eq_ignore_ascii_case(word))
    };
    let may_open = move |word: &str| {
        let is_inflected =
            word.len() > 6 && ["ly", "ing", "ed"].iter().any(|end| word.ends_with(end));
        is_inflected || !language.may_be_english()
    };
    let placed = sentences(text, usize::MAX).into_iter().flat_map(|text| words(text).enumerate());
    placed
        .filter(move |_| language.capitalises_only_names())
        .filter(move |&(place, word)| place > 0 || !may_open(word))
        .map(|(_, word)| word)
        .filter(move |word| word.starts_with(char::is_uppercase) && !is_ordinary(word))
}

/// Whether `word` is one of the `known`, but for a plural's ending.
fn is_form_of_any(word: &str, known: &FxHashSet<String>) -> bool {
    known.contains(word.strip_suffix('s').unwrap_or(word))
        || known.contains(word)
        || known.contains(&format!("{word}s"))
}

/// What the forms of a word have in common, in any language.
pub(super) fn root(word: &str) -> String {
    stem(word).chars().take(ROOT_CHARS).collect()
}
