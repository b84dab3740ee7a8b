//! Moves the values that change from call to call to the end of the system prompt. A provider's
//! cache serves a prompt only up to its first changed byte.

use std::fmt::Write;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use super::markdown::apply;
use crate::conversation::texts_mut;

const HEADING: &str = "Values for the placeholders above:";

const CLOCK: &str = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\ ?[ap]m)?(?:Z|[+-]\d\d:?\d\d)?";
const MONTH: &str = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";

pattern!(
    /// Each alternative captures the value alone. A date or a time of day counts only where the
    /// text calls it the present one: others are facts or rules.
    VOLATILE = format!(
        r"(?ix)
        \b(?: today|now|current\ (?:date|time|day)\w* | (?:date|time)\ is | timestamp )\b [^\n\d.]{{0,24}}?
          \b(?<present> (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,?\ )?
              (?: \d{{4}}-\d\d-\d\d | \d\d?/\d\d?/\d{{4}} | {MONTH}\ \d\d?(?:st|nd|rd|th)?,?\ \d{{4}} | \d\d?\ {MONTH}\ \d{{4}} )
              (?:(?:T|,?\ (?:at\ )?){CLOCK})?
            | {CLOCK} | \d{{10,13}} )
        | \b(?<moment> \d{{4}}-\d\d-\d\d[T\ ]{CLOCK} )
        | \b(?:session|request|conversation|trace|run|message|chat|thread|user)[\ _-]?id [*\x22]* \ ?[:=] [*\ \x22]*
          (?<labelled> [\w:-]*\d (?:[\w:-]*\w)? )
        | (?:^|[\s(\x22=]) (?<uuid> [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}} )\b"
    )
);

/// Replaces each volatile value by a placeholder, and lists the values after the last message.
pub fn stabilize(system: &mut [Value]) {
    let mut texts: Vec<_> = system.iter_mut().flat_map(texts_mut).collect();
    if texts.iter().any(|text| text.contains(HEADING)) {
        return;
    }
    let (mut values, mut count) = (String::new(), 0);
    for text in &mut texts {
        let mut edits = Vec::new();
        for (kind, span) in volatile(text) {
            count += 1;
            let placeholder = format!("{{{{{kind}_{count}}}}}");
            let _ = write!(values, "\n{placeholder} = {}", &text[span.clone()]);
            edits.push((span, placeholder));
        }
        **text = apply(text, edits);
    }
    if values.is_empty() {
        return;
    }
    match system.iter_mut().rev().map(|message| &mut message["content"]).find(|c| !c.is_null()) {
        // A block of its own comes after any cache marker.
        Some(Value::Array(blocks)) => {
            blocks.push(json!({ "type": "text", "text": format!("{HEADING}{values}") }));
        }
        Some(Value::String(text)) => text.extend(["\n\n", HEADING, &values]),
        _ => {}
    }
}

/// The kind and place of each volatile value outside code.
fn volatile(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let code: Vec<_> = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, span)| span)
        .collect();
    let is_in_code = |at: usize| {
        code.get(code.partition_point(|span| span.end <= at)).is_some_and(|span| span.start <= at)
    };
    let kinds = [("present", "time"), ("moment", "time"), ("labelled", "id"), ("uuid", "id")];
    let values = VOLATILE.captures_iter(text).filter_map(|found| {
        kinds.iter().find_map(|&(group, kind)| Some((kind, found.name(group)?.range())))
    });
    values.filter(|(_, span)| !is_in_code(span.start)).collect()
}
