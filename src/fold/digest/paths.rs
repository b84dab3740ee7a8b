//! Names the project's folder once, instead of in every path.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::timeline::Timeline;

/// What stands for the folder. A model would not mistake it for a path that works.
pub(super) const MARK: &str = "^/";
/// Explaining the mark costs about this many bytes.
const LEAST_BYTES_SAVED: usize = 120;

/// The folder, with its closing slash, whose abbreviation saves most.
pub(super) struct Root<'a>(pub Option<&'a str>);

impl<'a> Root<'a> {
    pub fn of(timeline: &Timeline<'a>) -> Self {
        let mut saved = FxHashMap::<&str, usize>::default();
        for path in timeline.entries.iter().filter_map(|entry| entry.note.path()) {
            let slashes = path.rmatch_indices('/').skip(1).filter(|_| path.starts_with('/'));
            for (slash, _) in slashes {
                *saved.entry(&path[..=slash]).or_default() += slash;
            }
        }
        let best = saved.into_iter().max_by_key(|&(folder, bytes)| (bytes, folder));
        Self(
            best.filter(|&(folder, bytes)| bytes > folder.len() + LEAST_BYTES_SAVED)
                .map(|(folder, _)| folder),
        )
    }

    /// Shortens the paths in a label or a name. A file always keeps its own folder.
    pub fn shorten<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(root) = self.0.filter(|root| text.contains(root)) else {
            return text.into();
        };
        let shorten = |word: &'t str| match word.strip_prefix(root) {
            Some(rest) if rest.contains('/') => [MARK, rest],
            _ => ["", word],
        };
        text.split_inclusive([' ', '"', '=']).flat_map(shorten).collect::<String>().into()
    }
}
