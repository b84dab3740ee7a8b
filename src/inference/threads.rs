//! Threads on which a model gives way to the rest of the machine.

use rayon::ThreadPoolBuilder;

pub(crate) fn model_threads() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new()
        .thread_name(|_| "tokenranger-llm".into())
        .start_handler(|_| lower_priority())
}

/// Only on Linux is niceness a thread's own. Elsewhere it would slow the whole gateway.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "it takes a number and touches no memory")]
    let _ = unsafe { libc::nice(19) };
}
