//! Source code: how to tell it, and its outline of numbered declarations.

use super::lines::Line;
use super::plan::Plan;

/// A shorter file is cheaper to read than to outline and recall.
const LEAST_LINES: usize = 200;
/// Methods are indented this far at most. What lies deeper is a body.
const DEEPEST_INDENT: usize = 4;

const KEYWORDS: &[&str] = &[
    "abstract",
    "async",
    "class",
    "def",
    "enum",
    "export",
    "fn",
    "func",
    "function",
    "impl",
    "interface",
    "internal",
    "mod",
    "module",
    "namespace",
    "object",
    "package",
    "private",
    "protected",
    "pub",
    "public",
    "static",
    "struct",
    "trait",
    "type",
    "typedef",
];
const TOP_LEVEL_KEYWORDS: &[&str] = &["const", "let", "val", "var", "#define"];
const CONTROL_WORDS: &[&str] =
    &["catch", "do", "else", "for", "if", "loop", "match", "return", "switch", "try", "while"];

pub(super) fn plan(lines: &[Line]) -> Option<Plan> {
    if lines.len() < LEAST_LINES || !is_source(lines) {
        return None;
    }
    let mut plan = Plan::default();
    plan.note("outline, with line numbers");
    // The host's last line may say that the file goes on.
    let is_shown = |at: usize| is_declaration(&lines[at].text) || at + 1 == lines.len();
    plan.pick_lines(0..lines.len(), is_shown, |plan, at| {
        plan.line_number(at);
        plan.line(&lines[at], 0);
    });
    Some(plan)
}

/// Whether most of the text is source code, whatever printed it.
pub(super) fn is_source(lines: &[Line]) -> bool {
    const SAMPLE: usize = 400;
    let is_code = |line: &str| {
        let text = line.trim_ascii();
        text.ends_with([';', '{', '}'])
            || text.contains(" = ")
            || ["//", "import ", "return ", "if ", "for "].iter().any(|word| text.starts_with(word))
    };
    let sample = lines.iter().step_by(lines.len().div_ceil(SAMPLE).max(1));
    let (mut filled, mut code, mut declarations) = (0, 0, 0);
    for text in sample.map(|line| &line.text).filter(|text| !text.trim_ascii().is_empty()) {
        let declares = is_declaration(text);
        filled += 1;
        code += usize::from(declares || is_code(text));
        declarations += usize::from(declares);
    }
    declarations > 0 && code * 3 > filled
}

/// Whether most lines count up, as in an editor's or a pager's view of a file.
pub(super) fn is_numbered(lines: &[Line]) -> bool {
    let number = |line: &Line| {
        let (number, code) = crate::text::split_line_number(&line.text)?;
        // A linter's `12:5` is a line and a column.
        (!code.starts_with(char::is_numeric)).then_some(number)
    };
    let counts_up = |pair: &&[Line]| {
        number(&pair[0]).is_some_and(|first| number(&pair[1]) == first.checked_add(1))
    };
    lines.windows(2).filter(counts_up).count() * 3 > lines.len() * 2
}

/// Whether a line opens a function, a type or a module, in any of the common languages.
pub(super) fn is_declaration(line: &str) -> bool {
    let text = line.trim_ascii_start();
    let indent: usize = line
        .bytes()
        .take(line.len() - text.len())
        .map(|byte| if byte == b'\t' { 4 } else { 1 })
        .sum();
    let Some((word, _)) = text.split_once([' ', '(', '<']) else { return false };
    let opens_function = text.trim_ascii_end().ends_with('{')
        && text.contains('(')
        && !text.contains('=')
        && word.starts_with(char::is_alphabetic)
        && !word.contains('.')
        && !CONTROL_WORDS.contains(&word);
    (indent <= DEEPEST_INDENT && (KEYWORDS.contains(&word) || opens_function))
        || (indent == 0 && TOP_LEVEL_KEYWORDS.contains(&word))
}
