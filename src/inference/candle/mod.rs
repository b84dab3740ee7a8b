//! A GGUF model, run in this process by candle.
//!
//! One model is loaded at a time, and answers one prompt at a time, on threads of low priority.

mod chat;
mod decoder;
mod kernels;
mod memory;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use candle_core::quantized::gguf_file::Content;
use candle_core::{Context, Device, Error};
use parking_lot::Mutex;
use rayon::ThreadPool;
use tokio_util::sync::CancellationToken;

use super::{Backend, BoxFuture, Completion, Effort, Idle, ModelError, Prompt};
use super::{UNLOAD_AFTER, WINDOW, model_threads};
use crate::blocking::cancellable;
use chat::Chat;
use decoder::Decoder;
use memory::Memory;

type Result<T, E = Error> = std::result::Result<T, E>;

pub(super) const HAS_GPU_SUPPORT: bool = cfg!(any(feature = "cuda", feature = "metal"));

/// No text has longer tokens on average, so more than a window of these is not worth tokenising.
const MOST_BYTES_PER_TOKEN: usize = 32;

static MODEL: Idle<Candle, Mutex<Model>> = Idle::new(UNLOAD_AFTER);

/// The threads that candle starts for itself inherit the priority of these.
static WORKERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    model_threads()
        .num_threads(candle_core::utils::get_num_threads())
        .build()
        .expect("the system can start threads")
});

/// The GPU, if this build can use one and the machine has it. Otherwise the CPU.
pub fn device() -> Device {
    gpu().unwrap_or(Device::Cpu)
}

fn gpu() -> Result<Device> {
    if cfg!(feature = "metal") { Device::new_metal(0) } else { Device::new_cuda(0) }
}

/// How the model in this file is loaded, if it is.
pub(super) fn loaded(path: &Path) -> Option<Candle> {
    MODEL.peek().filter(|model| model.path == path)
}

/// One file, on one processor.
#[derive(Clone, PartialEq)]
pub(super) struct Candle {
    pub path: PathBuf,
    pub is_on_gpu: bool,
}

impl Candle {
    /// Runs `work` on the model, loading it if need be. Dropping the future cancels the token.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Model, &CancellationToken) -> Result<T> + Send + 'static,
    ) -> Result<T, ModelError> {
        let this = self.clone();
        cancellable(move |cancellation| {
            let load = || WORKERS.install(|| Model::load(&this)).map(Mutex::new);
            let outcome = MODEL.get(this.clone(), load).and_then(|model| {
                // Locked outside the pool, whose threads run other jobs while they wait.
                let model = &mut *model.lock();
                WORKERS.install(|| work(model, cancellation))
            });
            Ok(outcome.map_err(|error| this.failure(&error)))
        })
        .await?
    }

    fn failure(&self, error: &Error) -> ModelError {
        // A backtrace may follow the first line.
        let cause = error.to_string().lines().next().unwrap_or_default().into();
        ModelError::File { path: self.path.clone(), cause }
    }
}

impl Backend for Candle {
    fn complete<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Result<Completion, ModelError>> {
        Box::pin(async move {
            if prompt.instruction.len() + prompt.input.len() > WINDOW * MOST_BYTES_PER_TOKEN {
                return Err(ModelError::TooLong);
            }
            let prompt = prompt.clone();
            let reply = self.run(move |model, cancellation| model.reply(&prompt, cancellation));
            reply.await?.ok_or(ModelError::TooLong)
        })
    }

    fn warm_up(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(self.run(Model::warm_up))
    }

    fn window(&self) -> usize {
        WINDOW
    }
}

struct Model {
    chat: Chat,
    decoder: Decoder,
    /// What was read last. The next prompt starts from where it first differs.
    memory: Memory,
}

impl Model {
    fn load(Candle { path, is_on_gpu }: &Candle) -> Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let mut content = Content::read(&mut file).ok().context("it is not a GGUF file")?;
        let shape = decoder::Shape::of(&content)?;
        let chat = Chat::of(&mut content)?;
        let device = if *is_on_gpu { gpu()? } else { Device::Cpu };
        let decoder = Decoder::load(shape, content, file, device)?;
        Ok(Self { chat, memory: decoder.new_memory(), decoder })
    }

    /// candle lays the weights out for its kernels the first time that they are used.
    fn warm_up(&mut self, cancellation: &CancellationToken) -> Result<()> {
        if self.memory.tokens.is_empty() {
            self.decoder.read(&self.chat.encode("", "")?, &mut self.memory, cancellation)?;
        }
        Ok(())
    }

    /// `None` if the prompt and the longest reply do not fit the window.
    fn reply(
        &mut self,
        prompt: &Prompt,
        cancellation: &CancellationToken,
    ) -> Result<Option<Completion>> {
        let Self { chat, decoder, memory } = self;
        let started = Instant::now();
        let tokens = chat.encode(&prompt.instruction, &prompt.input)?;
        if tokens.len().saturating_add(prompt.max_tokens) > decoder.window().min(WINDOW) {
            return Ok(None);
        }
        let predict = |tokens: &[u32], memory: &mut Memory| -> Result<u32> {
            decoder.read(tokens, memory, cancellation)?.argmax(0)?.to_scalar()
        };

        let unread = memory.rewind_for(&tokens);
        let mut next = predict(unread, memory)?;
        let reading = Effort { tokens: unread.len(), time: started.elapsed() };
        let mut reply = Vec::new();
        while !chat.ends_turn(next) && reply.len() < prompt.max_tokens {
            reply.push(next);
            next = predict(&[next], memory)?;
        }
        let writing = Effort { tokens: reply.len(), time: started.elapsed() - reading.time };
        let (text, finished) = (chat.decode(&reply)?, chat.ends_turn(next));
        Ok(Some(Completion { text, finished, reading, writing }))
    }
}

#[cfg(test)]
mod tests;
