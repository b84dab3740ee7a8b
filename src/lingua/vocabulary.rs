//! The model's own tokens.

use std::ops::Range;
use std::path::Path;

use tokenizers::{Result, Tokenizer};

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    opening: u32,
    closing: u32,
    unknown: u32,
}

impl Vocabulary {
    pub fn new(mut tokenizer: Tokenizer) -> Result<Self> {
        tokenizer.with_truncation(None)?.with_padding(None);
        // A "[SEP]" in the text is text.
        tokenizer.set_encode_special_tokens(true);
        let id = |token| tokenizer.token_to_id(token).ok_or(format!("it has no token {token}"));
        Ok(Self { opening: id("[CLS]")?, closing: id("[SEP]")?, unknown: id("[UNK]")?, tokenizer })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::new(Tokenizer::from_file(path)?)
    }

    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false)?.get_ids().into())
    }

    /// The place and ids of each word. To BERT, every mark and every Han character is one.
    pub fn words(&self, text: &str) -> Result<Vec<(Range<usize>, Vec<u32>)>> {
        let encoding = self.tokenizer.encode(text, false)?;
        let (ids, offsets) = (encoding.get_ids(), encoding.get_offsets());
        let mut end = 0;
        let word = |tokens: &[Option<u32>]| {
            let start = end;
            end += tokens.len();
            (offsets[start].0..offsets[end - 1].1, ids[start..end].into())
        };
        Ok(encoding.get_word_ids().chunk_by(PartialEq::eq).map(word).collect())
    }

    pub fn knows(&self, ids: &[u32]) -> bool {
        !ids.is_empty() && !ids.contains(&self.unknown)
    }

    /// `ids` between the two tokens that the model expects around a sequence.
    pub fn framed(&self, ids: &[u32]) -> Vec<u32> {
        [&[self.opening], ids, &[self.closing]].concat()
    }
}
