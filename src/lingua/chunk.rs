//! Runs of units that fit the model's window.

use super::unit::Unit;

pub(super) struct Chunk<'a>(&'a mut [Unit]);

impl<'a> Chunk<'a> {
    /// Chunks of at most `window` tokens, each ending with a sentence if it holds the end of one.
    pub fn split(mut units: &'a mut [Unit], window: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let mut tokens = 0;
            let overflows = |unit: &Unit| {
                tokens += unit.ids.len();
                tokens > window
            };
            let end = units.iter().position(overflows).map_or(units.len(), |full| {
                units[..full].iter().rposition(|unit| unit.ends_sentence).map_or(full, |at| at + 1)
            });
            units.split_off_mut(..end).filter(|chunk| !chunk.is_empty()).map(Self)
        })
    }

    /// Whether the model has anything to decide.
    pub fn has_choices(&self) -> bool {
        self.0.iter().any(|unit| unit.role.is_up_to_the_model())
    }

    pub fn ids(&self) -> Vec<u32> {
        self.0.iter().flat_map(|unit| &unit.ids).copied().collect()
    }

    /// The units, each with the mean score of its tokens.
    pub fn scored(&mut self, scores: &[f32]) -> &mut [Unit] {
        let mut scores = scores.iter();
        for unit in self.0.iter_mut().filter(|unit| !unit.ids.is_empty()) {
            unit.score = scores.by_ref().take(unit.ids.len()).sum::<f32>() / unit.ids.len() as f32;
        }
        self.0
    }
}
