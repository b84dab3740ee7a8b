//! Sets originals beside what the model was shown of them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Engine;
use crate::archive::{ConversationId, Lookup, ReducedResult};
use crate::error::Result;
use crate::fold::{Fold, entries_of, is_whole_entry};
use crate::json::first_string;
use crate::reference::Reference;
use crate::text::clip;

const PAGE_LENGTH: usize = 40;
const TITLE_BYTES: usize = 100;

/// A page of what has been compressed in a session's latest conversation: its reduced results and
/// then its digest's entries, each the latest first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparisons {
    /// The page's number, from 1.
    pub page: usize,
    /// How many pages there are.
    pub pages: usize,
    /// Those on this page.
    pub items: Vec<Comparison>,
    /// The one that was asked for, or else the page's first.
    pub chosen: Option<SideBySide>,
}

/// One thing that was compressed.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// Such as `R2` or `T7`.
    pub reference: String,
    /// The call that it answers, or its first words.
    pub title: String,
    /// The original's length.
    pub chars_before: usize,
    /// The compressed form's.
    pub chars_after: usize,
}

/// A [`Comparison`] with its two texts.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SideBySide {
    /// What it is.
    #[serde(flatten)]
    pub about: Comparison,
    /// As the archive has it.
    pub original: String,
    /// As the model saw it.
    pub compressed: String,
    /// The original's lines that the model saw whole, counted from 0.
    pub kept_lines: Vec<usize>,
}

impl Engine {
    /// That page of the session's comparisons, and the texts of the one with that `reference`.
    pub fn comparisons(
        &self,
        session_key: &str,
        page: usize,
        reference: Option<&str>,
    ) -> Result<Comparisons> {
        let Some(id) = self.on_disk.archive()?.latest_conversation(session_key)? else {
            return Ok(Comparisons::default());
        };
        let fold = self.on_disk.archive()?.fold(id)?;
        let entries: Vec<_> = fold.iter().flat_map(Fold::digests).flat_map(entries_of).collect();
        let reduced = self.on_disk.archive()?.reduced_numbers(id)?.into_iter();
        let mut all: Vec<_> = reduced.map(Reference::Result).collect();
        all.extend(
            entries
                .iter()
                .rev()
                .filter(|(_, text)| !is_whole_entry(text))
                .map(|(reference, _)| *reference),
        );
        all.dedup();

        let pages = all.len().div_ceil(PAGE_LENGTH);
        let page = page.min(pages).max(1);
        let mut listed = Vec::new();
        for &reference in all.iter().skip((page - 1) * PAGE_LENGTH).take(PAGE_LENGTH) {
            listed.extend(self.side_by_side(id, reference, &entries)?);
        }
        let wanted = reference.and_then(|name| name.parse().ok());
        let wanted = wanted.map(|reference| self.side_by_side(id, reference, &entries));
        let chosen = wanted.transpose()?.flatten().or_else(|| listed.first().cloned());
        let chosen = chosen.map(|chosen| SideBySide {
            kept_lines: kept_lines(&chosen.original, &chosen.compressed),
            ..chosen
        });
        let items = listed.into_iter().map(|item| item.about).collect();
        Ok(Comparisons { page, pages, items, chosen })
    }

    /// The archive is locked for one original at a time, so that no turn waits for a page.
    fn side_by_side(
        &self,
        id: ConversationId,
        reference: Reference,
        entries: &[(Reference, &str)],
    ) -> Result<Option<SideBySide>> {
        let archive = self.on_disk.archive()?;
        let Lookup::Found(original) = archive.original(id, reference)? else { return Ok(None) };
        let compressed = match reference {
            Reference::Result(number) => archive.reduced_result(id, number)?.map(titled),
            Reference::Message(_) => {
                let own = entries.iter().filter(|(source, _)| *source == reference);
                let text = own.map(|(_, text)| *text).collect::<Vec<_>>().join("\n");
                text.split_once(']').map(|(_, words)| words.to_owned()).map(|words| (words, text))
            }
        };
        Ok(compressed.map(|(title, compressed)| SideBySide {
            about: Comparison {
                reference: reference.to_string(),
                title: clip(title.trim().lines().next().unwrap_or_default(), TITLE_BYTES)
                    .into_owned(),
                chars_before: original.tag.chars,
                chars_after: compressed.chars().count(),
            },
            original: original.text,
            compressed,
            kept_lines: Vec::new(),
        }))
    }
}

/// The title of a reduced result, and its text.
fn titled(ReducedResult { call, shown }: ReducedResult) -> (String, String) {
    let title = call.map(|call| {
        let subject = first_string(&call.arguments, &["command", "path", "url", "query", "id"]);
        format!("{} {}", call.name, subject.unwrap_or_default())
    });
    (title.unwrap_or_else(|| shown.clone()), shown)
}

/// What is shown keeps the original's order, so each line is the next of its kind.
fn kept_lines(original: &str, compressed: &str) -> Vec<usize> {
    let mut places = FxHashMap::<&str, Vec<usize>>::default();
    for (index, line) in original.lines().enumerate() {
        places.entry(line.trim()).or_default().push(index);
    }
    let mut kept = Vec::new();
    for line in compressed.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let places = places.get(line).map_or(&[][..], Vec::as_slice);
        let next = places.partition_point(|place| Some(place) <= kept.last());
        kept.extend(places.get(next));
    }
    kept
}
