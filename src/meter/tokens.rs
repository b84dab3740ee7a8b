//! An exact token count for reports, and a quick estimate for planning.
//!
//! OpenAI's vocabularies are built in, and each is loaded by the first count that needs it.

mod counter;
mod estimate;

use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use regex::Regex;
use tokenizers::Tokenizer;

use counter::Counter;
pub use estimate::estimate_tokens;

static O200K: LazyLock<Counter> = LazyLock::new(|| Counter::new(bpe_openai::o200k_base()));
static CL100K: LazyLock<Counter> = LazyLock::new(|| Counter::new(bpe_openai::cl100k_base()));

/// The exact number of o200k tokens in `text`. The first call loads a 32 MB table.
pub fn count_tokens(text: &str) -> usize {
    O200K.count(text)
}

/// A way to count tokens exactly. Cloning is cheap. The default is o200k.
#[derive(Clone, Default)]
pub struct Encoding(Vocabulary);

#[derive(Clone, Default)]
enum Vocabulary {
    #[default]
    O200k,
    Cl100k,
    File(Arc<TokenizerFile>),
}

struct TokenizerFile {
    path: String,
    modified: SystemTime,
    tokenizer: Tokenizer,
}

/// A name that is neither a built-in encoding nor a tokenizer that can be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot count with {name:?}: {cause}. Give o200k, cl100k or the path of a tokenizer.json")]
pub struct EncodingError {
    name: String,
    cause: tokenizers::Error,
}

impl crate::PartError for EncodingError {}

impl Encoding {
    /// `o200k`, `cl100k`, or the path of a `tokenizer.json`, which is read now.
    pub fn named(name: &str) -> Result<Self, EncodingError> {
        match name {
            "o200k" | "o200k_base" => Ok(Self(Vocabulary::O200k)),
            "cl100k" | "cl100k_base" => Ok(Self(Vocabulary::Cl100k)),
            path => Self::read(path).map_err(|cause| EncodingError { name: path.into(), cause }),
        }
    }

    /// The encoding of a model such as `gpt-5.5` or `openai/gpt-4o`, if it is known to be built in.
    pub fn of_model(model: &str) -> Option<Self> {
        static FAMILY: LazyLock<Regex> = LazyLock::new(|| {
            let o200k = r"(?:chat)?gpt-(?:4o|4\.[15]|5|oss)|o[134]\b";
            Regex::new(&format!(r"(?i)(?:^|[/:.])(?:(?<o200k>{o200k})|gpt-(?:4|3\.?5)\b)"))
                .expect("the pattern is valid")
        });
        let is_o200k = FAMILY.captures(model)?.name("o200k").is_some();
        Some(Self(if is_o200k { Vocabulary::O200k } else { Vocabulary::Cl100k }))
    }

    /// What [`Encoding::named`] knows it by.
    pub fn name(&self) -> &str {
        match &self.0 {
            Vocabulary::O200k => "o200k",
            Vocabulary::Cl100k => "cl100k",
            Vocabulary::File(file) => &file.path,
        }
    }

    /// The tokens in `text`, with none added around it.
    pub fn count(&self, text: &str) -> usize {
        match &self.0 {
            Vocabulary::O200k => O200K.count(text),
            Vocabulary::Cl100k => CL100K.count(text),
            // A vocabulary with no token for the unknown refuses a word that it lacks.
            Vocabulary::File(file) => file
                .tokenizer
                .encode_fast(text, false)
                .map_or_else(|_| estimate_tokens(text), |tokens| tokens.len()),
        }
    }

    fn read(path: &str) -> tokenizers::Result<Self> {
        // Every turn asks for it, and it takes a good part of a second to build.
        static LATEST: Mutex<Option<Arc<TokenizerFile>>> = Mutex::new(None);
        let modified = std::fs::metadata(path)?.modified()?;
        let mut latest = LATEST.lock();
        if let Some(file) = latest.clone().filter(|it| it.path == path && it.modified == modified) {
            return Ok(Self(Vocabulary::File(file)));
        }
        let mut tokenizer = Tokenizer::from_file(path)?;
        // A file may ask that every text be cut or padded to its model's window.
        tokenizer.with_truncation(None)?.with_padding(None);
        let file = Arc::new(TokenizerFile { path: path.into(), modified, tokenizer });
        Ok(Self(Vocabulary::File(Arc::clone(latest.insert(file)))))
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Encoding").field(&self.name()).finish()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each text with what tiktoken 0.14 counts in it, in o200k and in cl100k.
    const COUNTED_BY_TIKTOKEN: &[(&str, usize, usize)] = &[
        ("", 0, 0),
        ("I'm sure they'LL say it's O'Brien's, not HTTPServer's.", 16, 18),
        ("fn main() {\r\n\tlet x = 1_000_000.25;\r\n}\r\n// end\n/* x */  \n  ", 24, 25),
        ("请不要删除迁移目录。明日の会議は午前十時からです。", 19, 24),
        ("Не удаляйте каталог! لا تحذف ٣٤٥٦ नमस्ते café", 18, 34),
        ("👩\u{200d}👩\u{200d}👧 <|endoftext|> 12345678 a1b2c3 https://example.org/a?b=c", 33, 37),
    ];

    #[test]
    fn counts_are_tiktokens() {
        let [o200k, cl100k] = ["o200k", "cl100k"].map(|name| Encoding::named(name).unwrap());
        for &(text, in_o200k, in_cl100k) in COUNTED_BY_TIKTOKEN {
            assert_eq!((o200k.count(text), cl100k.count(text)), (in_o200k, in_cl100k), "{text:?}");
        }
    }

    #[test]
    fn a_model_has_an_encoding_only_if_its_own_is_built_in() {
        let name = |model| Encoding::of_model(model).map(|encoding| encoding.name().to_owned());
        for model in ["gpt-5.5", "openai/gpt-4o-mini", "GPT-4.1", "o3", "gpt-oss:20b"] {
            assert_eq!(name(model).as_deref(), Some("o200k"), "{model}");
        }
        for model in ["gpt-4", "gpt-4-turbo", "ft:gpt-3.5-turbo:acme", "azure/gpt-35-turbo"] {
            assert_eq!(name(model).as_deref(), Some("cl100k"), "{model}");
        }
        for model in ["claude-sonnet-4-6", "qwen3:1.7b", "olmo3", "marco-o1", "gpt-2", ""] {
            assert_eq!(name(model), None, "{model}");
        }
    }

    #[test]
    fn a_tokenizer_file_counts_past_its_own_limit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let tokenizer = json!({
            "truncation": { "max_length": 4, "strategy": "LongestFirst", "stride": 0 },
            "pre_tokenizer": { "type": "Whitespace" },
            "model": { "type": "WordLevel", "vocab": { "?": 0, "go": 1 }, "unk_token": "?" },
        });
        std::fs::write(&file, tokenizer.to_string()).unwrap();
        let encoding = Encoding::named(file.path().to_str().unwrap()).unwrap();
        assert_eq!(encoding.count(&"go on ".repeat(10)), 20);
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_choices() {
        let error = Encoding::named("p50k").unwrap_err().to_string();
        assert!(error.contains("\"p50k\"") && error.contains("o200k, cl100k or"), "{error}");
    }
}
