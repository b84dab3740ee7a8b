//! JSON: indentation goes, and so do the keys of objects that repeat their neighbour's.
//!
//! Such an object is a row, `(2,"b")`, whose values follow the keys of the last full object before
//! it in the same array. JSON has no parentheses, so a row cannot be misread. Only if that is not
//! enough are long arrays and strings cut, and items that report a failure are the last to go.

mod tree;

use std::ops::Range;

use self::tree::{Kind, Node};
use super::clip;
use super::level::Level;
use super::plan::{MARKER_BYTES, Plan, Unit};
use super::shape::UNTRUSTED_FENCE;
use super::signal::{Severity, severity};

const BUDGET: usize = 12_000;
/// A tree takes many times the memory of its text, so a larger document is reduced as lines.
const MAX_BYTES: usize = 8 * 1024 * 1024;
/// This much may follow the document, such as an exit line, and is kept as it is.
const TRAILER_BYTES: usize = 1_000;
/// Ever tighter limits on an array's items and a string's bytes, tried until the document fits.
const LIMITS: &[(usize, usize)] = &[
    (usize::MAX, usize::MAX),
    (200, 10_000),
    (100, 4_000),
    (50, 1_500),
    (25, 600),
    (12, 300),
    (6, 200),
    (3, 120),
    (1, 120),
];
/// An object with more members than this is a map, and may be cut like an array.
const RECORD_MEMBERS: usize = 100;
/// A status such as `"timed out"` is no longer than this.
const STATUS_BYTES: usize = 40;

pub(super) fn plan(text: &str, level: Level) -> Option<Plan> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let root = tree::parse(text).filter(|root| text.len() - root.span.end <= TRAILER_BYTES)?;
    let write = |&(items, string_bytes): &(usize, usize), budget| {
        let mut writer =
            Writer { text, plan: Plan::default(), bytes: 0, level, budget, items, string_bytes };
        writer.plan.note("compact JSON");
        writer.value(&root);
        writer.plan.source(root.span.end..text.len());
        (writer.bytes <= budget).then_some(writer.plan)
    };
    let fitting = LIMITS.iter().find_map(|limits| write(limits, level.budget(BUDGET)));
    fitting.or_else(|| write(LIMITS.last()?, usize::MAX))
}

struct Writer<'a> {
    text: &'a str,
    plan: Plan,
    bytes: usize,
    level: Level,
    budget: usize,
    items: usize,
    string_bytes: usize,
}

impl Writer<'_> {
    fn value(&mut self, node: &Node) {
        match node.kind {
            _ if self.bytes > self.budget => {}
            Kind::Scalar => self.scalar(node),
            Kind::Object | Kind::Array => {
                self.source(node.span.start..node.span.start + 1);
                self.children(node);
                self.source(node.span.end - 1..node.span.end);
            }
        }
    }

    fn children(&mut self, node: &Node) {
        let is_array = node.kind == Kind::Array;
        let limit = if is_array { self.items } else { self.items.max(RECORD_MEMBERS) };
        let mut failures_left = limit;
        let mut previous: Option<&Node> = None;
        let mut next = 0;
        for (at, child) in node.children.iter().enumerate() {
            if at >= limit && at + 1 < node.children.len() {
                if failures_left == 0 || !self.reports_failure(child) {
                    continue;
                }
                failures_left -= 1;
            }
            self.omit(&node.children[next..at]);
            next = at + 1;
            if is_array && previous.is_some_and(|previous| self.is_row(child, previous)) {
                self.row(child);
                continue;
            }
            self.layout(if at > 0 { "," } else { "" });
            if let Some(key) = child.key.clone() {
                self.source(key);
                self.layout(":");
            }
            self.value(child);
            previous = Some(child);
        }
    }

    fn row(&mut self, object: &Node) {
        self.plan.note("a (row) has the keys of the object before it");
        for (at, member) in object.children.iter().enumerate() {
            self.layout(if at == 0 { ",\n(" } else { "," });
            self.value(member);
        }
        self.layout(")");
    }

    fn is_row(&self, object: &Node, previous: &Node) -> bool {
        let key = |member: &Node| member.key.clone().map(|key| &self.text[key]);
        self.level != Level::Minimal
            && object.kind == Kind::Object
            && (2..=RECORD_MEMBERS).contains(&object.children.len())
            && object.children.iter().map(key).eq(previous.children.iter().map(key))
    }

    fn scalar(&mut self, node: &Node) {
        let literal = &self.text[node.span.clone()];
        let may_cut = self.level != Level::Minimal && literal.starts_with('"');
        let cuts = if may_cut { clip::cuts(literal, self.string_bytes) } else { Vec::new() };
        let mut shown_to = node.span.start;
        for cut in cuts.into_iter().flat_map(|cut| around_fences(literal, cut)) {
            self.source(shown_to..node.span.start + cut.start);
            self.gap(literal[cut.clone()].chars().count(), Unit::Char, node.lines.clone());
            shown_to = node.span.start + cut.end;
        }
        self.source(shown_to..node.span.end);
    }

    fn omit(&mut self, children: &[Node]) {
        if let (Some(first), Some(last)) = (children.first(), children.last()) {
            self.layout(",");
            self.gap(children.len(), Unit::Item, first.lines.start..last.lines.end);
        }
    }

    /// Whether a value, or a member of it, is a status of failure or a filled `error`.
    fn reports_failure(&self, node: &Node) -> bool {
        let is_failure = |node: &Node| {
            let value = &self.text[node.span.clone()];
            let is_error_key = node.key.clone().is_some_and(|key| &self.text[key] == "\"error\"");
            (is_error_key && !matches!(value, "null" | "false" | "\"\"" | "0"))
                || (value.len() <= STATUS_BYTES && severity(value) >= Severity::Failure)
        };
        is_failure(node) || node.children.iter().any(is_failure)
    }

    fn source(&mut self, span: Range<usize>) {
        self.bytes += span.len();
        self.plan.source(span);
    }

    fn layout(&mut self, text: &'static str) {
        self.bytes += text.len();
        self.plan.layout(text);
    }

    fn gap(&mut self, count: usize, unit: Unit, lines: Range<usize>) {
        self.bytes += MARKER_BYTES;
        self.plan.gap(count, unit, lines);
    }
}

/// The parts of `cut` that leave the fences around untrusted text in view.
fn around_fences(literal: &str, cut: Range<usize>) -> Vec<Range<usize>> {
    /// A fence's brackets and id lie within this distance of its name.
    const MARGIN: usize = 48;
    let mut parts = Vec::new();
    let mut start = cut.start;
    let from = literal.floor_char_boundary(cut.start.saturating_sub(2 * MARGIN));
    let to = literal.ceil_char_boundary(cut.end + 2 * MARGIN);
    for at in literal[from..to].match_indices(UNTRUSTED_FENCE).map(|(at, _)| from + at) {
        parts.push(start..literal.floor_char_boundary(at.saturating_sub(MARGIN)).min(cut.end));
        start = start.max(literal.ceil_char_boundary(at + UNTRUSTED_FENCE.len() + MARGIN));
    }
    parts.push(start..cut.end);
    parts.retain(|part| part.len() > MARKER_BYTES);
    parts
}
