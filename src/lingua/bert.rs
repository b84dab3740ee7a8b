//! BERT with a keep-or-drop classifier, run on sequences that lie end to end with no padding.

use std::ops::Range;

use candle_core::{Device, IndexOp, Module, Result, Tensor, bail};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, Linear};
use candle_transformers::models::bert::{Config, HiddenAct};

use super::kernels::{Attention, Gelu, MappedLinear};
use super::weights::{Stored, Weights};

/// The classes are drop, then keep.
const CLASSES: usize = 2;

/// What does the arithmetic.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kernels {
    /// candle's own, on any device, with the weights copied to it.
    Candle,
    /// rten's, on the CPU, with the weights left in the file.
    Rten,
}

pub(super) struct Bert {
    weights: Weights,
    device: Device,
    words: Stored,
    /// For each position, its embedding plus that of the first token type.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    classifier: Dense,
}

struct Layer {
    kernels: Kernels,
    heads: usize,
    query: Dense,
    key: Dense,
    value: Dense,
    merge: Dense,
    attention_norm: LayerNorm,
    expand: Dense,
    contract: Dense,
    output_norm: LayerNorm,
}

enum Dense {
    Mapped(MappedLinear),
    Copied(Linear),
}

impl Bert {
    /// Refuses what would load, but not run as it was trained.
    pub fn check(config: &Config) -> Result<()> {
        let kind = config.model_type.as_deref().unwrap_or("bert");
        if kind != "bert" {
            bail!("it is of the type {kind}")
        }
        let is_standard = config.hidden_act == HiddenAct::Gelu
            && config.max_position_embeddings >= super::unit::MOST_IDS + 2
            && config.hidden_size > 0
            && config.hidden_size.is_multiple_of(config.num_attention_heads);
        if !is_standard {
            bail!("its activation, window or heads are not those of BERT")
        }
        Ok(())
    }

    pub fn load(weights: Weights, config: &Config, device: Device) -> Result<Self> {
        let kernels = if device.is_cpu() { Kernels::Rten } else { Kernels::Candle };
        Self::load_for(kernels, weights, config, device)
    }

    fn load_for(
        kernels: Kernels,
        weights: Weights,
        config: &Config,
        device: Device,
    ) -> Result<Self> {
        let loader = Loader { weights: &weights, config, device: &device, kernels };
        let table = |name: &str, rows: usize| {
            let name = format!("bert.embeddings.{name}_embeddings.weight");
            weights.find(&name, &[rows, config.hidden_size])
        };
        let positions = table("position", config.max_position_embeddings)?;
        let first_type = weights.rows(&table("token_type", config.type_vocab_size)?, &[0], &device);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: weights.copied(&positions, &device)?.broadcast_add(&first_type?)?,
            norm: loader.norm("bert.embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers)
                .map(|n| loader.layer(n))
                .collect::<Result<_>>()?,
            classifier: loader.dense("classifier", config.hidden_size, CLASSES)?,
            weights,
            device,
        })
    }

    /// For each token of each sequence, the probability that it should stay. `None` if `is_wanted`,
    /// which is asked before each layer, turns false.
    pub fn classify(
        &self,
        sequences: &[Vec<u32>],
        is_wanted: impl Fn() -> bool,
    ) -> Result<Option<Vec<Vec<f32>>>> {
        let mut end = 0;
        let place = |ids: &Vec<u32>| {
            end += ids.len();
            end - ids.len()..end
        };
        let places: Vec<_> = sequences.iter().map(place).collect();

        let mut state = self.embed(sequences)?;
        for layer in &self.layers {
            if !is_wanted() {
                return Ok(None);
            }
            state = layer.forward(&state, &places)?;
        }
        let keep: Vec<f32> =
            softmax_last_dim(&self.classifier.forward(&state)?)?.i((.., 1))?.to_vec1()?;
        Ok(Some(places.into_iter().map(|place| keep[place].to_vec()).collect()))
    }

    fn embed(&self, sequences: &[Vec<u32>]) -> Result<Tensor> {
        let words = self.weights.rows(&self.words, &sequences.concat(), &self.device)?;
        let positions = sequences.iter().flat_map(|ids| 0..ids.len() as u32);
        let positions = Tensor::from_iter(positions, &self.device)?;
        self.norm.forward(&(words + self.positions.index_select(&positions, 0)?)?)
    }
}

impl Layer {
    fn forward(&self, input: &Tensor, sequences: &[Range<usize>]) -> Result<Tensor> {
        let attended = self.merge.forward(&self.attend(input, sequences)?)?;
        let state = self.attention_norm.forward(&(attended + input)?)?;
        let mut expanded = self.expand.forward(&state)?;
        match self.kernels {
            Kernels::Candle => expanded = expanded.gelu_erf()?,
            Kernels::Rten => expanded.inplace_op1(&Gelu)?,
        }
        self.output_norm.forward(&(self.contract.forward(&expanded)? + state)?)
    }

    fn attend(&self, input: &Tensor, sequences: &[Range<usize>]) -> Result<Tensor> {
        let (heads, queries) = (self.heads, self.query.forward(input)?);
        let (keys, values) = (self.key.forward(input)?, self.value.forward(input)?);
        let attend_within = |rows: &Range<usize>| {
            let by_head = |all: &Tensor| {
                all.i(rows.clone())?.reshape((rows.len(), heads, ()))?.transpose(0, 1)?.contiguous()
            };
            let queries = by_head(&queries)?;
            let weights =
                (queries.matmul(&by_head(&keys)?.t()?)? / (queries.dim(2)? as f64).sqrt())?;
            softmax_last_dim(&weights)?.matmul(&by_head(&values)?)
        };
        let by_head = match self.kernels {
            Kernels::Candle => {
                Tensor::cat(&sequences.iter().map(attend_within).collect::<Result<Vec<_>>>()?, 1)?
            }
            Kernels::Rten => {
                queries.apply_op3_no_bwd(&keys, &values, &Attention { heads, sequences })?
            }
        };
        by_head.transpose(0, 1)?.reshape(input.shape())
    }
}

impl Module for Dense {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        match self {
            Self::Mapped(linear) => input.apply_op1_no_bwd(linear),
            Self::Copied(linear) => linear.forward(input),
        }
    }
}

struct Loader<'a> {
    weights: &'a Weights,
    config: &'a Config,
    device: &'a Device,
    kernels: Kernels,
}

impl Loader<'_> {
    fn layer(&self, number: usize) -> Result<Layer> {
        let (hidden, wide) = (self.config.hidden_size, self.config.intermediate_size);
        let name = |part: &str| format!("bert.encoder.layer.{number}.{part}");
        Ok(Layer {
            kernels: self.kernels,
            heads: self.config.num_attention_heads,
            query: self.dense(&name("attention.self.query"), hidden, hidden)?,
            key: self.dense(&name("attention.self.key"), hidden, hidden)?,
            value: self.dense(&name("attention.self.value"), hidden, hidden)?,
            merge: self.dense(&name("attention.output.dense"), hidden, hidden)?,
            attention_norm: self.norm(&name("attention.output.LayerNorm"))?,
            expand: self.dense(&name("intermediate.dense"), hidden, wide)?,
            contract: self.dense(&name("output.dense"), wide, hidden)?,
            output_norm: self.norm(&name("output.LayerNorm"))?,
        })
    }

    fn dense(&self, name: &str, inputs: usize, outputs: usize) -> Result<Dense> {
        let weight = self.weights.find(&format!("{name}.weight"), &[outputs, inputs])?;
        let bias = self.vector(&format!("{name}.bias"), outputs)?;
        Ok(match self.weights.mapped(&weight).filter(|_| self.kernels == Kernels::Rten) {
            Some(weight) => Dense::Mapped(MappedLinear { weight, bias: bias.to_vec1()? }),
            None => {
                Dense::Copied(Linear::new(self.weights.copied(&weight, self.device)?, Some(bias)))
            }
        })
    }

    fn norm(&self, name: &str) -> Result<LayerNorm> {
        let part = |part: &str| self.vector(&format!("{name}.{part}"), self.config.hidden_size);
        Ok(LayerNorm::new(part("weight")?, part("bias")?, self.config.layer_norm_eps))
    }

    fn vector(&self, name: &str, length: usize) -> Result<Tensor> {
        self.weights.copied(&self.weights.find(name, &[length])?, self.device)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::DType;
    use candle_nn::{VarBuilder, VarMap};
    use candle_transformers::models::bert::BertModel;

    use super::*;

    #[test]
    fn both_kinds_of_kernel_give_packed_sequences_what_candles_bert_gives_each_alone() -> Result<()>
    {
        let config = Config {
            vocab_size: 50,
            hidden_size: 24,
            num_hidden_layers: 2,
            num_attention_heads: 3,
            intermediate_size: 40,
            ..Config::default()
        };
        let variables = VarMap::new();
        let builder = VarBuilder::from_varmap(&variables, DType::F32, &Device::Cpu);
        let reference = BertModel::load(builder.pp("bert"), &config)?;
        let classifier = candle_nn::linear(24, CLASSES, builder.pp("classifier"))?;
        for (name, variable) in variables.data().lock().unwrap().iter() {
            let seed = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
            let noise = |n: usize| xxhash_rust::xxh3::xxh3_64_with_seed(&n.to_le_bytes(), seed);
            let values = (0..variable.elem_count()).map(|n| noise(n) as i8 as f32 / 160.0);
            variable.set(&Tensor::from_iter(values, &Device::Cpu)?.reshape(variable.shape())?)?;
        }
        let file = tempfile::NamedTempFile::new()?;
        variables.save(&file)?;

        let sequences = [vec![1, 7, 2], vec![9; 17], (0..150).map(|n| n * 7 % 50).collect()];
        let cases = [(Kernels::Candle, 3), (Kernels::Rten, 3), (Kernels::Rten, 2)];
        for (kernels, count) in cases {
            let bert = Bert::load_for(kernels, Weights::open(file.path())?, &config, Device::Cpu)?;
            let scored = bert.classify(&sequences[..count], || true)?.unwrap();
            for (ids, scores) in sequences.iter().zip(scored) {
                let ids = Tensor::new(ids.as_slice(), &Device::Cpu)?.unsqueeze(0)?;
                let state = reference.forward(&ids, &ids.zeros_like()?, None)?;
                let expected = softmax_last_dim(&classifier.forward(&state)?)?.i((0, .., 1))?;
                let error = (expected - Tensor::new(scores, &Device::Cpu)?)?.abs()?.max_all()?;
                assert!(error.to_scalar::<f32>()? < 1e-5, "{error}");
            }
            assert_eq!(bert.classify(&sequences, || false)?, None);
            assert!(bert.classify(&[vec![1, 50]], || true).is_err());
        }
        Ok(())
    }
}
