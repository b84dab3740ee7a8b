//! Noise in the place of the model, to test and fuzz what must hold whatever a model says.

use std::sync::LazyLock;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Abridged, Options, Vocabulary, abridge};

const WINDOW: usize = 120;

/// BERT's tokenizer, with a token for each character but the emoji.
static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let letters = ('!'..='ӿ').chain('、'..='ヿ').chain('一'..='龥').chain('！'..='？');
    let tokens = ["[UNK]", "[CLS]", "[SEP]"].map(String::from).into_iter();
    let tokens = tokens.chain(letters.flat_map(|c| [format!("{c}"), format!("##{c}")]));
    let tokenizer = json!({
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": true,
            "lowercase": false,
        },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "model": {
            "type": "WordPiece",
            "vocab": tokens.zip(0..).collect::<std::collections::HashMap<_, u32>>(),
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    });
    tokenizer.to_string().parse().and_then(Vocabulary::new).expect("the tokenizer is valid")
});

/// Abridges `text` by scores that depend only on `seed`.
pub fn with_noise(text: &str, options: Options, seed: u64) -> Abridged {
    let score = |ids: &Vec<u32>| {
        assert!((1..=WINDOW).contains(&ids.len()), "a chunk of {} tokens", ids.len());
        (0..ids.len()).map(|at| xxh3_64_with_seed(&at.to_le_bytes(), seed) as u16 as f32).collect()
    };
    let scores = |chunks: &[Vec<u32>]| Ok(chunks.iter().map(score).collect());
    abridge(&[text], &options, &VOCABULARY, WINDOW, scores).expect("any text has tokens").remove(0)
}
