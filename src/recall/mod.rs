//! Answers the recall tool: an original by its reference, or the best matches for a query.
//!
//! Answers come in pages that the host will not cut, and only from one conversation.

mod hits;
mod pages;
mod ranking;
mod terms;

use std::fmt::Write;
use std::ops::Deref;

use crate::archive::{Archive, ConversationId, Lookup, Original};
use crate::error::{Error, Result};
use crate::reference::{Reference, date_of};

/// The recall tool's arguments.
#[derive(Clone, Debug, Default)]
pub struct RecallRequest {
    /// A tag such as `T7`, or a reduced result's `R7`.
    pub reference: Option<String>,
    /// Lines of that original, such as `120-180`, counted from 1.
    pub lines: Option<String>,
    /// Words to search for: in that original if there is a reference, or else everywhere.
    pub query: Option<String>,
    /// The page of a long answer, from 1.
    pub page: Option<u32>,
}

/// `archive` locks the archive, which is released before the slow work of a search.
/// `conversation` is `None` for a session of which nothing is archived.
pub(crate) fn recall<A: Deref<Target = Archive>>(
    archive: impl Fn() -> Result<A>,
    conversation: Option<ConversationId>,
    request: &RecallRequest,
) -> Result<String> {
    // Models fill the arguments that they do not need with "" and 0.
    fn given(argument: &Option<String>) -> Option<&str> {
        argument.as_deref().filter(|text| !text.trim().is_empty())
    }
    let page = request.page.unwrap_or(1).max(1) as usize;
    let original =
        given(&request.reference).map(|name| find(&*archive()?, conversation, name.parse()?));
    match (original.transpose()?, given(&request.lines), given(&request.query)) {
        (Some(original), None, Some(query)) => hits::search(&[original], None, query, page),
        (Some(original), lines, _) => pages::show(&original, lines, page),
        (None, _, Some(query)) => match conversation {
            Some(id) => {
                let originals = archive()?.originals(id)?;
                let fold = archive()?.fold(id)?;
                hits::search(&originals, fold.as_ref(), query, page)
            }
            None => hits::search(&[], None, query, page),
        },
        (None, _, None) => Err(Error::Recall("give a ref, such as T7 or R7, or a query".into())),
    }
}

fn find(
    archive: &Archive,
    conversation: Option<ConversationId>,
    reference: Reference,
) -> Result<Original> {
    let lookup = conversation.map_or(Ok(Lookup::Unknown), |id| archive.original(id, reference))?;
    let reason = match lookup {
        Lookup::Found(original) => return Ok(original),
        Lookup::Expired => "has expired from the archive. Get it from its source again",
        Lookup::Rewound => "was rewound, and is no longer part of this conversation",
        Lookup::Unknown => {
            "is not in this conversation. Check the reference, or search with a query"
        }
    };
    Err(Error::Recall(format!("{reference} {reason}")))
}

/// The tag, the date, and the sender where there is one.
fn heading(original: &Original) -> String {
    let mut heading = original.tag.to_string();
    if let Some(date) = date_of(original.at) {
        let _ = write!(heading, " {date}");
    }
    if let Some(sender) = &original.sender {
        let _ = write!(heading, " from {sender}");
    }
    heading
}

/// Picks page number `page`, from 1.
fn turn_to<T>(pages: &[T], page: usize) -> Result<&T> {
    let missing = || Error::Recall(format!("there is no page {page}: the last is {}", pages.len()));
    pages.get(page - 1).ok_or_else(missing)
}
