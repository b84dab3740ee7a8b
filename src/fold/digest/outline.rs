//! Lists, under the entry that had them, the names that no chosen excerpt shows.
//!
//! A name is a few tokens, and tells the agent that a function or a file exists and where to look.

use rustc_hash::FxHashMap;

use super::draft::Draft;
use super::facts::Fact;
use super::note::{Kind, Yield};
use super::worth::Worth;
use crate::meter::estimate_tokens;

/// More names than this under one entry are a heap that nobody reads. Recall has the rest.
fn most_names(kind: &Kind) -> usize {
    match kind {
        Kind::Call { yields: Yield::Log | Yield::Receipt, .. } => 20,
        Kind::Call { yields: Yield::Lookup | Yield::Data, .. } => 100,
        _ => 250,
    }
}

struct Listing<'a> {
    name: &'a str,
    cost: usize,
    /// The entry that it would be listed under.
    home: usize,
}

pub(super) fn add_names(draft: &mut Draft, worth: &Worth) {
    let rate = |fact: Fact, listing: &Listing| worth.of_name(fact) / listing.cost as f32;
    let rated =
        listings(draft).into_iter().map(|(fact, listing)| (rate(fact, &listing), fact, listing));
    let mut ranked: Vec<_> = rated.filter(|(rate, ..)| *rate >= 1.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

    let mut counts = vec![0; draft.entries.len()];
    let mut surplus = vec![0.0; draft.entries.len()];
    ranked.retain(|(_, _, listing)| {
        counts[listing.home] += 1;
        counts[listing.home] <= most_names(&draft.entries[listing.home].note.kind)
    });
    for (rate, _, Listing { cost, home, .. }) in &ranked {
        surplus[*home] += (rate - 1.0) * *cost as f32;
    }
    for (_, fact, Listing { name, cost, home }) in ranked {
        let pays_for_heading = surplus[home] >= draft.entries[home].note.heading_tokens as f32;
        if pays_for_heading && !draft.shows(fact) {
            draft.take(home, 0..0);
        }
        draft.list_name(home, fact, name, cost);
    }
}

/// A name goes under the latest entry that had it, or rather one whose heading is already paid
/// for. All of a file's names go under one entry.
fn listings<'a>(draft: &Draft<'_, 'a>) -> FxHashMap<Fact, Listing<'a>> {
    let work =
        || draft.entries.iter().enumerate().filter(|(_, entry)| entry.is_folded && entry.is_work);
    let headed = work().filter(|(at, _)| draft.has_heading(*at));
    let mut file_homes: FxHashMap<_, _> =
        headed.filter_map(|(at, entry)| Some((entry.file()?, at))).collect();
    let mut listings = FxHashMap::default();
    for (at, entry) in work().rev() {
        let note = entry.note;
        let home = entry.file().map_or(at, |file| *file_homes.entry(file).or_insert(at));
        let used =
            note.used.iter().map(|(fact, name)| (*fact, name.as_str(), estimate_tokens(name)));
        let seen = entry.excerpts().flat_map(|(_, excerpt)| note.names_in(excerpt));
        let seen = seen.map(|name| (name.fact, &note.text[name.span.clone()], name.tokens));
        for (fact, name, cost) in used.chain(seen).filter(|(fact, ..)| !draft.shows(*fact)) {
            let listing = listings.entry(fact).or_insert(Listing { name, cost, home });
            if !draft.has_heading(listing.home) && draft.has_heading(home) {
                *listing = Listing { name, cost, home };
            }
        }
    }
    listings
}
