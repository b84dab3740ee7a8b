//! Tells the budget monitor what a turn's last request was made of.

use std::sync::Arc;

use super::{HostPrompt, Trim};
use crate::fold::Record;
use crate::meter::budget::{Component, Counter, Monitor, divide};

/// Of the system prompt and the tools the host gives only lengths. Their text is English, and the
/// monitor shows whatever this leaves unexplained.
const CHARS_PER_TOKEN: f64 = 4.2;

/// The estimated tokens of a part of the prompt of which the host tells only the length.
pub fn tokens_in(chars: usize) -> usize {
    (chars as f64 / CHARS_PER_TOKEN) as usize
}

/// Replaces all that `monitor` tracks.
pub(crate) fn survey<'a>(
    monitor: &mut Monitor,
    counter: &Counter,
    prompt: &HostPrompt,
    workspace: &[Trim],
    digests: impl Iterator<Item = &'a str>,
    messages: impl Iterator<Item = &'a Arc<Record>>,
) {
    let file_chars = prompt.files.iter().map(|(_, chars)| chars).sum();
    let system_chars = prompt.system_chars.saturating_sub(file_chars);

    monitor.forget(|_| true);
    monitor.track_count(Component::SystemPrompt, tokens_in(system_chars));
    monitor.track_count(Component::ToolSchemas, tokens_in(prompt.tool_chars));
    let by_length = prompt.files.iter().map(|(name, chars)| (name, tokens_in(*chars)));
    // A file's own count, which holds in any script, replaces the one from its length.
    for (name, tokens) in by_length.chain(workspace.iter().map(|file| (&file.name, file.after))) {
        monitor.track_count(Component::File(name.clone()), tokens);
    }

    monitor.track_count(Component::Digest, digests.map(|text| counter.count(text)).sum());
    let sizes = messages.map(|record| {
        let message = &record.message;
        let count = || message.tokens(|text| counter.count(text));
        (message, if counter.is_exact() { count() } else { record.tokens })
    });
    for (component, tokens) in divide(sizes) {
        monitor.add_count(component, tokens);
    }
}
