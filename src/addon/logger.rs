//! Hands `tracing` events to a JavaScript function.

use std::sync::Once;

use napi::Status;
use napi::bindgen_prelude::FnArgs;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::RwLock;
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

type Line = FnArgs<(String, String)>;
/// Weak, so that it does not keep the process alive.
type Sink = ThreadsafeFunction<Line, (), Line, Status, false, true>;

static SINK: RwLock<Option<Sink>> = RwLock::new(None);

/// Sends each log line to `log`, in place of any function that was set before.
#[napi(catch_unwind, ts_args_type = "log: (level: string, message: string) => void")]
pub fn set_logger(log: Sink) {
    static INSTALL: Once = Once::new();
    *SINK.write() = Some(log);
    INSTALL.call_once(|| {
        // The addon has its own copy of `tracing`, so nothing else can have set this.
        let _ =
            tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Forward));
        // A panic's message may quote the conversation, so only its place is logged.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(place = panic.location().map(ToString::to_string), "panic")
        }));
    });
}

struct Forward;

impl<S: Subscriber> Layer<S> for Forward {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        let formatted = DefaultFields::new().format_fields(Writer::new(&mut line), event);
        if let (Ok(()), Some(sink)) = (formatted, &*SINK.read()) {
            let level = event.metadata().level().as_str().to_lowercase();
            sink.call((level, line).into(), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}
