//! The keys and values of the tokens that a model has read, which spare it reading them again.

use candle_core::{Result, Tensor};

/// Room is made for so many tokens at a time.
const GROWTH: usize = 512;

pub(super) struct Memory {
    /// The tokens that every layer has read. What a layer holds beyond them is stale.
    pub tokens: Vec<u32>,
    pub layers: Vec<LayerMemory>,
}

#[derive(Default)]
pub(super) struct LayerMemory {
    pub keys: Rows,
    pub values: Rows,
}

/// A row for each head and token. Unlike candle's caches, it can be written again from any token.
#[derive(Default)]
pub(super) struct Rows(Option<Tensor>);

impl Memory {
    pub fn new(layers: usize) -> Self {
        Self { tokens: Vec::new(), layers: (0..layers).map(|_| LayerMemory::default()).collect() }
    }

    /// Forgets all that `prompt` does not start with, and gives what is left to read of it. That is
    /// at least its last token, whose prediction is not kept.
    pub fn rewind_for<'a>(&mut self, prompt: &'a [u32]) -> &'a [u32] {
        let shared = self.tokens.iter().zip(prompt).take_while(|(old, new)| old == new).count();
        self.tokens.truncate(shared.min(prompt.len().saturating_sub(1)));
        &prompt[self.tokens.len()..]
    }
}

impl Rows {
    /// Puts `new` at `position`, and gives all rows up to its end. Both are heads × tokens × width.
    pub fn write(&mut self, position: usize, new: &Tensor) -> Result<Tensor> {
        let (heads, count, width) = new.dims3()?;
        let end = position + count;
        let rows = match &self.0 {
            Some(rows) if rows.dim(1)? >= end => rows,
            old => {
                let shape = (heads, end.next_multiple_of(GROWTH), width);
                let grown = Tensor::zeros(shape, new.dtype(), new.device())?;
                if let Some(old) = old {
                    grown.slice_set(old, 1, 0)?;
                }
                self.0.insert(grown)
            }
        };
        rows.slice_set(new, 1, position)?;
        rows.narrow(1, 0, end)
    }
}
