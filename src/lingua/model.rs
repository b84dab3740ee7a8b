//! The loaded model, and the scores that it has given.

use std::fmt::Display;
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use candle_transformers::models::bert::Config;
use lru::LruCache;
use parking_lot::{FairMutex, Mutex};
use rayon::ThreadPool;
use rustc_hash::FxHashMap;
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::Xxh3;

use super::bert::Bert;
use super::files::Files;
use super::vocabulary::Vocabulary;
use super::weights::Weights;
use super::{Device, LinguaError};
use crate::inference::{Idle, UNLOAD_AFTER, model_threads};

/// For each token of a chunk, the probability that it should stay.
pub(super) type Scores = Arc<[f32]>;

/// At most 16 MB of scores.
const REMEMBERED_CHUNKS: NonZeroUsize = NonZeroUsize::new(8192).expect("it is not zero");

static LOADED: Idle<(Files, Device), Model> = Idle::new(UNLOAD_AFTER);

/// By a hash of the model and the chunk. It holds no text, and outlives an unloaded model.
static REMEMBERED: LazyLock<Mutex<LruCache<u128, Scores>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(REMEMBERED_CHUNKS)));

pub(super) struct Model {
    files: Files,
    vocabulary: Vocabulary,
    positions: usize,
    bert: Bert,
    /// Threads of its own, so that nothing else waits behind it. One pass uses them all, so callers
    /// take turns, which also bounds the memory in use.
    threads: FairMutex<ThreadPool>,
}

/// Chunks that go through the model in one pass.
#[derive(Default)]
struct Pack {
    keys: Vec<u128>,
    sequences: Vec<Vec<u32>>,
}

impl Model {
    pub fn get(files: Files, device: Device) -> Result<Arc<Self>, LinguaError> {
        LOADED.get((files.clone(), device), || Self::load(files, device))
    }

    pub fn is_loaded(files: &Files) -> bool {
        LOADED.peek().is_some_and(|(loaded, _)| loaded == *files)
    }

    fn load(files: Files, device: Device) -> Result<Self, LinguaError> {
        let json = std::fs::read(&files.config).map_err(unusable(&files.config))?;
        let config: Config = serde_json::from_slice(&json).map_err(unusable(&files.config))?;
        Bert::check(&config).map_err(unusable(&files.config))?;
        let weights = Weights::open(&files.weights).map_err(unusable(&files.weights))?;
        let threads = model_threads().build().map_err(candle_core::Error::wrap)?;
        let (vocabulary, _) = threads.join(
            || Vocabulary::read(&files.tokenizer),
            // The first count loads a table too.
            || super::count_tokens("a"),
        );
        Ok(Self {
            bert: Bert::load(weights, &config, device.open()?).map_err(unusable(&files.weights))?,
            vocabulary: vocabulary.map_err(unusable(&files.tokenizer))?,
            positions: config.max_position_embeddings,
            threads: FairMutex::new(threads),
            files,
        })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The most tokens that a chunk may have.
    pub fn window(&self) -> usize {
        self.positions - self.vocabulary.framed(&[]).len()
    }

    /// Scores each chunk. What was scored before a cancellation is remembered.
    pub fn scores(
        &self,
        chunks: &[Vec<u32>],
        cancellation: &CancellationToken,
    ) -> Result<Vec<Scores>, LinguaError> {
        let keys: Vec<_> = chunks.iter().map(|ids| self.key(ids)).collect();
        let mut known = FxHashMap::default();
        let mut pack = Pack::default();
        for (&key, ids) in keys.iter().zip(chunks) {
            if let Some(scores) = REMEMBERED.lock().get(&key) {
                known.insert(key, Arc::clone(scores));
            }
            if known.contains_key(&key) || pack.keys.contains(&key) {
                continue;
            }
            let sequence = self.vocabulary.framed(ids);
            if pack.sequences.iter().map(Vec::len).sum::<usize>() + sequence.len() > self.positions
            {
                known.extend(self.run(std::mem::take(&mut pack), cancellation)?);
            }
            pack.keys.push(key);
            pack.sequences.push(sequence);
        }
        if !pack.keys.is_empty() {
            known.extend(self.run(pack, cancellation)?);
        }
        Ok(keys.iter().map(|key| Arc::clone(&known[key])).collect())
    }

    fn run(
        &self,
        pack: Pack,
        cancellation: &CancellationToken,
    ) -> Result<Vec<(u128, Scores)>, LinguaError> {
        let pass = || self.bert.classify(&pack.sequences, || !cancellation.is_cancelled());
        let scored = self.threads.lock().install(pass)?.ok_or(LinguaError::Cancelled)?;
        let remember = |(key, framed): (u128, Vec<f32>)| {
            let scores = Scores::from(&framed[1..framed.len() - 1]);
            REMEMBERED.lock().put(key, Arc::clone(&scores));
            (key, scores)
        };
        Ok(pack.keys.into_iter().zip(scored).map(remember).collect())
    }

    fn key(&self, ids: &[u32]) -> u128 {
        let mut hasher = Xxh3::new();
        (&self.files, ids).hash(&mut hasher);
        hasher.digest128()
    }
}

fn unusable<E: Display>(path: &Path) -> impl FnOnce(E) -> LinguaError + '_ {
    move |cause| LinguaError::Unusable { path: path.into(), cause: cause.to_string() }
}
