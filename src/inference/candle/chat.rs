//! Turns a prompt into a model's tokens, in the form of chat that the model was taught.

use candle_core::quantized::gguf_file::{Content, Value};
use candle_core::quantized::tokenizer::TokenizerFromGguf;
use candle_core::{Context, Error, Result, bail};
use tokenizers::Tokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence;

use Part::{Control, Input, Instruction, Text};

const SPLITTING: &str = "tokenizer.ggml.pre";

#[derive(Clone, Copy)]
enum Part {
    Control(&'static str),
    Text(&'static str),
    Instruction,
    Input,
}

struct Form {
    parts: &'static [Part],
    end_of_turn: &'static str,
}

#[rustfmt::skip]
const FORMS: [Form; 2] = [
    Form {
        parts: &[
            Control("<|im_start|>"), Text("system\n"), Instruction, Control("<|im_end|>"), Text("\n"),
            Control("<|im_start|>"), Text("user\n"), Input, Control("<|im_end|>"), Text("\n"),
            Control("<|im_start|>"), Text("assistant\n"),
        ],
        end_of_turn: "<|im_end|>",
    },
    Form {
        parts: &[
            Control("<|begin_of_text|>"),
            Control("<|start_header_id|>"), Text("system"), Control("<|end_header_id|>"),
            Text("\n\n"), Instruction, Control("<|eot_id|>"),
            Control("<|start_header_id|>"), Text("user"), Control("<|end_header_id|>"),
            Text("\n\n"), Input, Control("<|eot_id|>"),
            Control("<|start_header_id|>"), Text("assistant"), Control("<|end_header_id|>"),
            Text("\n\n"),
        ],
        end_of_turn: "<|eot_id|>",
    },
];

/// A model that is shown its thoughts finished goes straight to the answer.
const NO_THOUGHTS: [Part; 4] =
    [Control("<think>"), Text("\n\n"), Control("</think>"), Text("\n\n")];

pub(super) struct Chat {
    tokenizer: Tokenizer,
    parts: Vec<Part>,
    endings: Vec<u32>,
}

impl Chat {
    pub fn of(content: &mut Content) -> Result<Self> {
        let tokenizer = read_tokenizer(content)?;
        let known = |form: &'static Form| Some((form, tokenizer.token_to_id(form.end_of_turn)?));
        let (form, end_of_turn) =
            FORMS.iter().find_map(known).context("it chats neither in ChatML nor as Llama 3")?;
        let end_of_text = content.metadata.get("tokenizer.ggml.eos_token_id").map(Value::to_u32);
        let endings = [end_of_turn].into_iter().chain(end_of_text.transpose()?).collect();

        let mut parts = form.parts.to_vec();
        // Some models have the tokens for thinking and were never taught to use them.
        let template = text(content, "tokenizer.chat_template");
        if tokenizer.token_to_id("<think>").is_some()
            && template.is_none_or(|template| template.contains("<think>"))
        {
            parts.extend(NO_THOUGHTS);
        }
        Ok(Self { tokenizer, parts, endings })
    }

    /// A control token that is spelled out in the instruction or the input stays text.
    pub fn encode(&self, instruction: &str, input: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        let mut run = String::new();
        for part in &self.parts {
            match *part {
                Text(text) => run += text,
                Instruction => run += instruction,
                Input => run += input,
                Control(name) => {
                    tokens.extend(self.encode_text(&std::mem::take(&mut run))?);
                    let token = self.tokenizer.token_to_id(name);
                    tokens.push(token.with_context(|| format!("it has no token {name}"))?);
                }
            }
        }
        tokens.extend(self.encode_text(&run)?);
        Ok(tokens)
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.tokenizer.decode(tokens, false).map_err(Error::wrap)
    }

    pub fn ends_turn(&self, token: u32) -> bool {
        self.endings.contains(&token)
    }

    fn encode_text(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false).map_err(Error::wrap)?.get_ids().to_vec())
    }
}

/// candle knows Llama 3's way of splitting text by another name than files use, and where it knows
/// none it adds a space before every text.
fn read_tokenizer(content: &mut Content) -> Result<Tokenizer> {
    if text(content, "tokenizer.ggml.model") != Some("gpt2") {
        bail!("only Ollama reads its kind of vocabulary");
    }
    if matches!(text(content, SPLITTING), Some("llama-bpe" | "llama-v3")) {
        content.metadata.insert(SPLITTING.into(), Value::String("llama3".into()));
        content.metadata.insert("tokenizer.ggml.ignore_merges".into(), Value::Bool(true));
    }
    let mut tokenizer = Tokenizer::from_gguf(content)?;
    if !matches!(text(content, SPLITTING), Some("qwen2" | "llama3" | "smaug-bpe")) {
        let words = ByteLevel::default().add_prefix_space(false);
        // SmolLM's way, which also serves where the file does not say.
        let splitting = Sequence::new(vec![Digits::new(true).into(), words.into()]);
        tokenizer.with_pre_tokenizer(Some(splitting));
    }
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

fn text<'a>(content: &'a Content, key: &str) -> Option<&'a str> {
    Some(content.metadata.get(key)?.to_string().ok()?)
}
