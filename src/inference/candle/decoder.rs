//! The network of Llama and Qwen3, which differ only in how attention prepares its heads.
//!
//! It is put together from candle-transformers' parts, and tested against that crate's whole
//! models. Those cannot go back to a prefix, stop between layers, or keep their embeddings
//! quantised, and its Llama ends at 4,096 tokens and ignores Llama 3's scaled rotation.

use std::io::{Read, Seek};

use candle_core::quantized::QMatMul;
use candle_core::quantized::gguf_file::{Content, Value};
use candle_core::{Context, DType, Device, Module, Result, Tensor, bail};
use candle_nn::rotary_emb::{rope, rope_i};
use candle_transformers::models::quantized_qwen3::Gguf;
use candle_transformers::quantized_nn::RmsNorm;
use candle_transformers::utils::build_additive_causal_mask;
use tokio_util::sync::CancellationToken;

use super::kernels::{gated, masked_softmax};
use super::memory::{LayerMemory, Memory};

/// Tokens read at once. More are hardly quicker, and take longer to stop.
const BATCH: usize = 64;

/// What a file's header says of its network.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    is_qwen: bool,
    layers: usize,
    heads: usize,
    key_heads: usize,
    head_width: usize,
    window: usize,
    norm_epsilon: f64,
    rotation_base: f64,
}

pub(super) struct Decoder {
    shape: Shape,
    device: Device,
    embeddings: QMatMul,
    /// Radians per token, for each pair of a head's dimensions.
    frequencies: Vec<f64>,
    layers: Vec<Layer>,
    output_norm: RmsNorm,
    output: QMatMul,
}

struct Layer {
    attention_norm: RmsNorm,
    query: Heads,
    key: Heads,
    value: Heads,
    attention_output: QMatMul,
    feed_norm: RmsNorm,
    gate: QMatMul,
    up: QMatMul,
    down: QMatMul,
}

/// A projection that is split into attention heads.
struct Heads {
    weights: QMatMul,
    norm: Option<RmsNorm>,
    width: usize,
}

/// Where a run of tokens stands in the text.
struct Positions {
    start: usize,
    cos: Tensor,
    sin: Tensor,
    /// Hides each token's successors from it.
    mask: Tensor,
    rotate: fn(&Tensor, &Tensor, &Tensor) -> Result<Tensor>,
}

impl Shape {
    pub fn of(content: &Content) -> Result<Self> {
        let family = content.metadata.get("general.architecture");
        let family = family.context("it names no architecture")?.to_string()?.as_str();
        if !["llama", "qwen3"].contains(&family) {
            bail!("only Ollama runs {family} models");
        }
        let find = |key: &str| content.metadata.get(&format!("{family}.{key}"));
        let get = |key: &str| find(key).with_context(|| format!("it has no {family}.{key}"));
        let count = |key: &str| match get(key)?.to_u64()? {
            0 => bail!("its {family}.{key} is 0"),
            count => Ok(count as usize),
        };

        let scaling = find("rope.scaling.type").map(Value::to_string).transpose()?;
        if scaling.is_some_and(|kind| kind != "none")
            || count("expert_count").is_ok()
            || content.tensor_infos.keys().any(|name| name.ends_with(".bias"))
        {
            bail!("only Ollama runs {family} models with experts, biases or a stretched window");
        }
        let heads = count("attention.head_count")?;
        Ok(Self {
            is_qwen: family == "qwen3",
            layers: count("block_count")?,
            heads,
            key_heads: count("attention.head_count_kv").unwrap_or(heads),
            head_width: count("attention.key_length").unwrap_or(count("embedding_length")? / heads),
            window: count("context_length")?,
            norm_epsilon: get("attention.layer_norm_rms_epsilon")?.to_f32()?.into(),
            rotation_base: find("rope.freq_base").map_or(Ok(10_000.0), Value::to_f32)?.into(),
        })
    }
}

impl Decoder {
    pub fn load(
        shape: Shape,
        content: Content,
        file: impl Read + Seek,
        device: Device,
    ) -> Result<Self> {
        let has_own_output = content.tensor_infos.contains_key("output.weight");
        let has_scaled_rotation = content.tensor_infos.contains_key("rope_freqs.weight");
        let mut file = Gguf::new(content, file, device.clone());

        let layers = (0..shape.layers).map(|index| Layer::load(&mut file, index, &shape));
        let layers = layers.collect::<Result<_>>()?;
        let embeddings = matrix(&mut file, "token_embd")?;
        let output = if has_own_output { matrix(&mut file, "output")? } else { embeddings.clone() };
        let output_norm = file.rms_norm("output_norm.weight", shape.norm_epsilon)?;

        let pairs = shape.head_width / 2;
        let divisors: Vec<f32> = if has_scaled_rotation {
            file.tensor("rope_freqs.weight")?.dequantize(&Device::Cpu)?.to_vec1()?
        } else {
            vec![1.0; pairs]
        };
        let frequency = |(pair, divisor): (usize, f32)| {
            shape.rotation_base.powf(-(pair as f64) / pairs as f64) / f64::from(divisor)
        };
        let frequencies = divisors.into_iter().enumerate().map(frequency).collect();
        Ok(Self { shape, device, embeddings, frequencies, layers, output_norm, output })
    }

    pub fn window(&self) -> usize {
        self.shape.window
    }

    pub fn new_memory(&self) -> Memory {
        Memory::new(self.layers.len())
    }

    /// Reads `tokens` after those in `memory`, and scores every token as the next one.
    pub fn read(
        &self,
        tokens: &[u32],
        memory: &mut Memory,
        cancellation: &CancellationToken,
    ) -> Result<Tensor> {
        let mut last = None;
        for batch in tokens.chunks(BATCH) {
            last = Some(self.read_batch(batch, memory, cancellation)?);
        }
        let last = last.context("there is nothing to read")?;
        last.apply(&self.output_norm)?.apply(&self.output)?.squeeze(0)
    }

    /// Gives the last token's state.
    fn read_batch(
        &self,
        tokens: &[u32],
        memory: &mut Memory,
        cancellation: &CancellationToken,
    ) -> Result<Tensor> {
        let all = self.positions(memory.tokens.len(), tokens.len())?;
        let only_last = self.positions(all.start + tokens.len() - 1, 1)?;
        let mut states = self.embeddings.embedding(&Tensor::new(tokens, &self.device)?)?;
        for (index, (layer, memory)) in self.layers.iter().zip(&mut memory.layers).enumerate() {
            if cancellation.is_cancelled() {
                bail!("it was cancelled");
            }
            // Of the top layer, other tokens leave only their keys and values.
            let wanted = if index + 1 == self.layers.len() { &only_last } else { &all };
            states = layer.forward(&states, &all, wanted, memory, &self.shape)?;
        }
        memory.tokens.extend(tokens);
        Ok(states)
    }

    fn positions(&self, start: usize, count: usize) -> Result<Positions> {
        let table = |function: fn(f64) -> f64| {
            let row = |at| self.frequencies.iter().map(move |by| function(at as f64 * by) as f32);
            let cells = (start..start + count).flat_map(row).collect();
            Tensor::from_vec(cells, (count, self.frequencies.len()), &self.device)
        };
        Ok(Positions {
            start,
            cos: table(f64::cos)?,
            sin: table(f64::sin)?,
            mask: build_additive_causal_mask(count, start, None, &self.device, DType::F32)?,
            rotate: if self.shape.is_qwen { rope } else { rope_i },
        })
    }
}

impl Layer {
    fn load(file: &mut Gguf<impl Read + Seek>, index: usize, shape: &Shape) -> Result<Self> {
        let name = |part: &str| format!("blk.{index}.{part}");
        let norm = |file: &mut Gguf<_>, part: &str| {
            file.rms_norm(&format!("{}.weight", name(part)), shape.norm_epsilon)
        };
        let mut heads = |part: &str, is_normed: bool| -> Result<Heads> {
            let norm = is_normed.then(|| norm(file, &format!("{part}_norm"))).transpose()?;
            Ok(Heads { weights: matrix(file, &name(part))?, norm, width: shape.head_width })
        };
        Ok(Self {
            query: heads("attn_q", shape.is_qwen)?,
            key: heads("attn_k", shape.is_qwen)?,
            value: heads("attn_v", false)?,
            attention_norm: norm(file, "attn_norm")?,
            attention_output: matrix(file, &name("attn_output"))?,
            feed_norm: norm(file, "ffn_norm")?,
            gate: matrix(file, &name("ffn_gate"))?,
            up: matrix(file, &name("ffn_up"))?,
            down: matrix(file, &name("ffn_down"))?,
        })
    }

    /// Remembers the tokens at `all`, and gives the new states of those at `wanted`, which end them.
    fn forward(
        &self,
        states: &Tensor,
        all: &Positions,
        wanted: &Positions,
        memory: &mut LayerMemory,
        &Shape { heads, key_heads, head_width, .. }: &Shape,
    ) -> Result<Tensor> {
        let normed = states.apply(&self.attention_norm)?;
        let keys = memory.keys.write(all.start, &all.rotate(&normed.apply(&self.key)?)?)?;
        let values = memory.values.write(all.start, &normed.apply(&self.value)?)?;

        let (skipped, count) = (wanted.start - all.start, wanted.cos.dim(0)?);
        let queries = wanted.rotate(&normed.narrow(0, skipped, count)?.apply(&self.query)?)?;
        // Heads that share their keys are stacked, so that the keys need not be repeated.
        let queries =
            (queries / (head_width as f64).sqrt())?.reshape((key_heads, (), head_width))?;
        let scores = queries.matmul(&keys.t()?)?.reshape((1, heads, count, ()))?;
        let weights = masked_softmax(scores, &wanted.mask)?;
        let attended = weights.reshape((key_heads, (), keys.dim(1)?))?.matmul(&values)?;
        let attended =
            attended.reshape((heads, count, ()))?.transpose(0, 1)?.reshape((count, ()))?;
        let states =
            (states.narrow(0, skipped, count)? + attended.apply(&self.attention_output)?)?;

        let normed = states.apply(&self.feed_norm)?;
        states + gated(normed.apply(&self.gate)?, &normed.apply(&self.up)?)?.apply(&self.down)?
    }
}

impl Module for Heads {
    /// From tokens × width to heads × tokens × a head's width.
    fn forward(&self, states: &Tensor) -> Result<Tensor> {
        let heads = states.apply(&self.weights)?.reshape((states.dim(0)?, (), self.width))?;
        heads.apply(&self.norm.as_ref())?.transpose(0, 1)?.contiguous()
    }
}

impl Positions {
    fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        (self.rotate)(&heads.unsqueeze(0)?, &self.cos, &self.sin)?.squeeze(0)
    }
}

fn matrix(file: &mut Gguf<impl Read + Seek>, name: &str) -> Result<QMatMul> {
    QMatMul::from_qtensor(file.tensor(&format!("{name}.weight"))?)
}
