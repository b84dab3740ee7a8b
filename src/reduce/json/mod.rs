//! JSON: indentation goes, and so do the keys of objects that repeat their neighbour's.
//!
//! Such an object is a row, `(2,"b")`, whose values follow the keys of the last full object before
//! it in the same array. JSON has no parentheses, so a row cannot be misread. Only if that is not
//! enough are long arrays and strings cut, and items that report a failure are the last to go.

mod tree;

use std::ops::Range;

use self::tree::Tree;
use super::clip;
use super::level::Level;
use super::lines::LineCounter;
use super::plan::{MARKER_BYTES, Plan, Unit};
use crate::conversation::UNTRUSTED_FENCE;

const BUDGET: usize = 12_000;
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
/// In a longer row, a reader loses count of which value is which.
const ROW_VALUES: usize = 16;

pub(super) fn plan(text: &str, level: Level) -> Option<Plan> {
    let nodes = tree::parse(text)?;
    let root = Tree(&nodes);
    let trailer = root.span().end..text.len();
    if trailer.len() > TRAILER_BYTES {
        return None;
    }
    let write = |&(items, string_bytes): &(usize, usize), budget| {
        let (plan, lines) = (Plan::default(), LineCounter::new(text));
        let mut writer = Writer { text, plan, lines, bytes: 0, level, budget, items, string_bytes };
        writer.plan.note("compact JSON");
        writer.value(root);
        writer.plan.source(trailer.clone());
        (writer.bytes <= budget).then_some(writer.plan)
    };
    let fitting = LIMITS.iter().find_map(|limits| write(limits, level.budget(BUDGET)));
    fitting.or_else(|| write(LIMITS.last()?, usize::MAX))
}

struct Writer<'a> {
    text: &'a str,
    plan: Plan,
    lines: LineCounter<'a>,
    bytes: usize,
    level: Level,
    budget: usize,
    items: usize,
    string_bytes: usize,
}

/// Neighbouring children that are left out.
struct Omitted {
    span: Range<usize>,
    count: usize,
    unit: Unit,
}

impl Writer<'_> {
    fn value(&mut self, value: Tree) {
        let span = value.span();
        match self.text.as_bytes()[span.start] {
            opening @ (b'{' | b'[') => {
                self.source(span.start..span.start + 1);
                self.children(value, opening == b'[');
                self.source(span.end - 1..span.end);
            }
            b'"' if self.level != Level::Minimal => self.string(span),
            _ => self.source(span),
        }
    }

    fn children(&mut self, parent: Tree, is_array: bool) {
        let is_record = !is_array && parent.children().nth(RECORD_MEMBERS).is_none();
        let limit = if is_record { usize::MAX } else { self.items };
        let mut failures_left = limit;
        let mut last_in_full = None;
        let mut omitted = None;
        let mut children = parent.children().enumerate().peekable();
        while let Some((at, child)) = children.next().filter(|_| self.bytes <= self.budget) {
            if at >= limit && children.peek().is_some() {
                if failures_left == 0 || !child.reports_failure() {
                    omitted = Some(Omitted::and(omitted, child));
                    continue;
                }
                failures_left -= 1;
            }
            if let Some(Omitted { span, count, unit }) = omitted.take() {
                self.layout(",");
                self.gap(count, unit, span);
            }
            if is_array && last_in_full.is_some_and(|model| self.is_row(child, model)) {
                self.row(child);
                continue;
            }
            self.layout(if at > 0 { "," } else { "" });
            if !is_array {
                self.source(child.key());
                self.layout(":");
            }
            self.value(child);
            last_in_full = Some(child);
        }
    }

    fn row(&mut self, object: Tree) {
        self.plan.note("a (row) has the keys of the last {item} before it in its array");
        for (at, member) in object.children().enumerate() {
            self.layout(if at == 0 { ",\n(" } else { "," });
            self.value(member);
        }
        self.layout(")");
    }

    fn is_row(&self, object: Tree, model: Tree) -> bool {
        let key = |member: Tree| &self.text[member.key()];
        self.level != Level::Minimal
            && self.text[object.span()].starts_with('{')
            && (2..=ROW_VALUES).contains(&object.children().count())
            && object.children().map(key).eq(model.children().map(key))
    }

    fn string(&mut self, span: Range<usize>) {
        let literal = &self.text[span.clone()];
        let cuts = clip::cuts(literal, self.string_bytes);
        let mut shown_to = span.start;
        for cut in cuts.into_iter().flat_map(|cut| around_fences(literal, cut)) {
            let cut = span.start + cut.start..span.start + cut.end;
            self.source(shown_to..cut.start);
            shown_to = cut.end;
            self.gap(self.text[cut.clone()].chars().count(), Unit::Char, cut);
        }
        self.source(shown_to..span.end);
    }

    fn source(&mut self, span: Range<usize>) {
        self.bytes += span.len();
        self.plan.source(span);
    }

    fn layout(&mut self, text: &'static str) {
        self.bytes += text.len();
        self.plan.layout(text);
    }

    fn gap(&mut self, count: usize, unit: Unit, span: Range<usize>) {
        self.bytes += MARKER_BYTES;
        self.plan.gap(count, unit, self.lines.of(span));
    }
}

impl Omitted {
    fn and(earlier: Option<Self>, child: Tree) -> Self {
        let none = Self { span: child.span(), count: 0, unit: Unit::Item };
        let Self { span, count, unit } = earlier.unwrap_or(none);
        Self {
            span: span.start..child.span().end,
            count: count + 1,
            unit: if child.reports_failure() { Unit::ItemAmongErrors } else { unit },
        }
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
