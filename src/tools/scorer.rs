//! The embedded scorer: BM25 over names, descriptions and arguments, with no model.
//!
//! People seldom use a tool's own words, so a request is widened by related terms, and a tool also
//! gains from its siblings' scores: one who needs a server often needs several of its tools.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::catalog::Tool;
use super::cues::Request;
use super::terms::{related, stems, suggested};
use crate::language::{has_english, has_foreign};

// How much a term counts in each part of a tool.
const IN_NAME: f32 = 3.0;
const IN_DESCRIPTION: f32 = 1.0;
const IN_ARGUMENTS: f32 = 0.4;
/// BM25's k1.
const SATURATION: f32 = 1.5;
/// A longer description counts for less per word.
const USUAL_DESCRIPTION_TERMS: f32 = 15.0;

// How much a term counts in a request, beside the user's own words.
const RELATED: f32 = 0.6;
const FROM_LAST_REPLY: f32 = 0.4;
/// A request of more terms than this is not just the answer to a question.
const SHORT_REQUEST_TERMS: usize = 4;
/// Of a long message, only so much at each end is read. Between lies what was pasted.
const END_BYTES: usize = 2_000;

/// What a tool gains of its best sibling's score.
const FROM_SIBLINGS: f32 = 0.35;
/// A tool that scores under this share of the best is not offered.
const FLOOR: f32 = 0.15;
/// The share of all schema tokens that one request may add.
const BUDGET: f32 = 0.27;
/// So many are offered whatever they cost, which matters in a short list.
const FEWEST: usize = 5;

pub struct Scorer {
    /// For each term, the tools that have it, and its weight in each.
    postings: FxHashMap<String, Vec<(usize, f32)>>,
    /// For each tool, the number of its server.
    families: Vec<usize>,
    costs: Vec<f32>,
    /// The tools that search the web, which can serve a request on any subject.
    generalists: Vec<usize>,
}

impl Scorer {
    pub fn new(tools: &[Tool]) -> Self {
        let mut postings = FxHashMap::<_, Vec<_>>::default();
        for (position, tool) in tools.iter().enumerate() {
            for (term, count) in term_counts(tool) {
                postings.entry(term).or_default().push((position, count / (count + SATURATION)));
            }
        }
        for holders in postings.values_mut() {
            let rarity = (1.0 + tools.len() as f32 / holders.len() as f32).ln();
            holders.iter_mut().for_each(|(_, weight)| *weight *= rarity);
        }
        let mut first_of_family = FxHashMap::default();
        let families = tools
            .iter()
            .enumerate()
            .map(|(position, tool)| *first_of_family.entry(family(&tool.name)).or_insert(position));
        let searches_the_web = |tool: &Tool| {
            let about = format!("{} {}", tool.name, crate::text::clip(&tool.description, 60));
            let has = |wanted: &[&str]| stems(&about).any(|term| wanted.contains(&term.as_str()));
            has(&["search"]) && has(&["web", "internet", "onlin"])
        };
        Self {
            postings,
            families: families.collect(),
            costs: tools.iter().map(|tool| tool.schema(true).tokens as f32).collect(),
            generalists: (0..tools.len()).filter(|&at| searches_the_web(&tools[at])).collect(),
        }
    }

    /// The positions of the tools to offer, in order.
    pub fn choose(&self, request: &Request) -> Vec<usize> {
        let text = ends(&request.text);
        let own: Vec<_> = stems(&text).collect();
        let known = own.iter().filter(|term| self.knows(term)).count();
        let everything = || (0..self.costs.len()).collect();
        // Low scores prove nothing of a request in a language in which the tools are not described.
        if known * 2 < own.len() && has_foreign(&text) {
            return everything();
        }

        let mut query = FxHashMap::default();
        widen(&mut query, &text, 1.0);
        if own.len() <= SHORT_REQUEST_TERMS && request.reply_to.contains('?') {
            widen(&mut query, &ends(&request.reply_to), FROM_LAST_REPLY);
        }
        let mut chosen = self.best(&self.scores(&query));
        if (chosen.is_empty() || known * 3 < own.len()) && own.len() > 1 && !has_english(&text) {
            return everything();
        }
        if known < own.len() && (own.len() > 1 || text.contains('?')) {
            chosen.extend(&self.generalists);
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    fn knows(&self, term: &str) -> bool {
        self.postings.contains_key(term) || !related(term).is_empty()
    }

    fn scores(&self, query: &FxHashMap<String, f32>) -> Vec<f32> {
        let mut scores = vec![0.0; self.costs.len()];
        for (term, emphasis) in query {
            for &(tool, weight) in self.postings.get(term).into_iter().flatten() {
                scores[tool] += emphasis * weight;
            }
        }
        let mut family_best = vec![0.0_f32; scores.len()];
        for (&family, &score) in self.families.iter().zip(&scores) {
            family_best[family] = family_best[family].max(score);
        }
        for (score, &family) in scores.iter_mut().zip(&self.families) {
            *score += FROM_SIBLINGS * family_best[family];
        }
        scores
    }

    fn best(&self, scores: &[f32]) -> Vec<usize> {
        let floor = FLOOR * scores.iter().copied().fold(0.0, f32::max);
        let mut ranked: Vec<_> = (0..scores.len()).filter(|&tool| scores[tool] > floor).collect();
        // Of two tools that score alike, the smaller is the cheaper guess.
        let worth = |tool: usize| scores[tool] / self.costs[tool].powf(0.25);
        ranked.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
        let mut left = BUDGET * self.costs.iter().sum::<f32>();
        let affordable = ranked.into_iter().enumerate().take_while(|&(rank, tool)| {
            left -= self.costs[tool];
            rank < FEWEST || left >= 0.0
        });
        affordable.map(|(_, tool)| tool).collect()
    }
}

/// The server of a tool such as `github__get_issue`, or the first word of one such as `git_log`.
fn family(name: &str) -> &str {
    name.rsplit_once("__").or(name.split_once(['_', '.', '-'])).map_or(name, |(family, _)| family)
}

fn term_counts(tool: &Tool) -> FxHashMap<String, f32> {
    let mut counts = FxHashMap::default();
    let mut count = |text: &str, weight: f32| {
        stems(text).for_each(|term| *counts.entry(term).or_default() += weight);
    };
    count(&tool.name, IN_NAME);
    let length = stems(&tool.description).count() as f32;
    count(&tool.description, IN_DESCRIPTION * (USUAL_DESCRIPTION_TERMS / length).sqrt().min(1.0));
    for (name, argument) in tool.arguments()["properties"].as_object().into_iter().flatten() {
        let choices = argument["enum"].as_array().into_iter().flatten();
        let texts = choices.chain([&argument["description"]]).filter_map(Value::as_str);
        texts.for_each(|text| count(text, IN_ARGUMENTS / 2.0));
        count(name, IN_ARGUMENTS);
    }
    counts
}

/// Adds the terms of `text` to `query`, with those that they suggest.
fn widen(query: &mut FxHashMap<String, f32>, text: &str, emphasis: f32) {
    let mut raise = |term: &str, weight: f32| {
        let held = query.entry(term.to_owned()).or_default();
        *held = held.max(emphasis * weight);
    };
    for term in stems(text) {
        raise(&term, 1.0);
        related(&term).iter().for_each(|other| raise(other, RELATED));
    }
    suggested(text).iter().for_each(|term| raise(term, RELATED));
}

pub fn ends(text: &str) -> String {
    if text.len() <= 2 * END_BYTES {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(END_BYTES)];
    format!("{head}\n{}", &text[text.ceil_char_boundary(text.len() - END_BYTES)..])
}
