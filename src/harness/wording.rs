//! Tells from its words whether text may instruct. Every test here errs towards yes.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::text::{is_filler, words};

const SPECIMEN: &str = "examples?|samples?|templates?|formats?|formatted|layout|structure|skeleton\
    |signature|verbatim|exactly|literally";

pattern!(
    /// Words that a writer puts in bold to raise the voice.
    STRESS = r"(?ix)\b(?: never|always|must|not|no|only|cannot|important|critical|crucial|warning
        |caution|danger|urgent|mandatory|required?|forbidden|prohibited|stop )\b | n['’]t\b"
);
pattern!(
    /// Duty, permission, preference and condition, and whatever addresses the reader.
    DUTY = r"(?ix)\b(?: should|shall|ought|may|can|needs?|ha(?:ve|s)\ to|(?:is|are)\ to|requires|please
        |allow(?:s|ed)?|permi(?:t|ssion)\w*|approv\w+|banned|off.limits|polic(?:y|ies)|rules?|default
        |prefer\w*|wants?|expect(?:s|ed)|likes|dislikes|hates|insists|ask(?:s|ed)|avoid\w*|allerg\w+
        |if|unless|except\w*|whenever|otherwise|instead|without|until|none|nothing|nobody|neither|nor
        |at\ (?:most|least)|limits?|maximum|minimum|you|your|yours|yourself|assistant|agents? )\b"
);
pattern!(
    /// Where a clause, and so an order, can begin.
    CLAUSE = r"(?i)[,;:(\n—–]|\s-\s|\b(?:and|or|but|then|so)\s"
);
pattern!(
    /// The whole of a directive to a formatter or a linter.
    DIRECTIVE = r"(?x)^(?:
        markdownlint-(?:disable|enable|capture|restore)(?:-(?:next-)?line|-file)? (?:\ (?:MD\d+|\w+(?:-\w+)+))*
        | eslint-(?:disable|enable)(?:-next-line)? (?:,?\ \w+(?:[-/]\w+)+)*
        | prettier-ignore(?:-start|-end)? | vale\ o(?:n|ff) | c[sS]pell:\ ?(?:dis|en)able
        | /?(?:toc|TOC) | tocstop | omit\ (?:in|from)\ toc )$"
);
pattern!(
    RULE_HEADING = r"(?i)\b(?:rules?|boundar|red lines?|safety|security|polic|constraints?|guardrails?|guidelines?|instructions?|directives?|requirements?|permissions?|preferences?|conventions?|don['’]?ts?\b|never|always|must)"
);
pattern!(NAMES_SPECIMEN = format!(r"(?i)\b(?:{SPECIMEN})\b"));
pattern!(
    ANNOUNCES_SPECIMEN = format!(
        r"(?im)\b(?:{SPECIMEN}|like (?:this|so)|as follows|(?:reply|respond|answer|end|begin|start|sign off)\b.*\bwith|output|print)\b[^.:\n]*:[*_]*\s*$|\b(?:this|following) (?:exact )?(?:{SPECIMEN})\b|\bas (?:shown )?below\b"
    )
);
pattern!(
    SPECIMEN_TAG =
        format!(r"(?im)^\s*<([\w-]*(?:{SPECIMEN}|output|response|document|code)[\w-]*)[^<>]*>")
);

/// Whether `text` prohibits, demands or warns.
pub fn is_stressed(text: &str) -> bool {
    STRESS.is_match(text)
}

/// Whether an English sentence may tell the agent what to do, rather than how things are.
pub fn is_rule(sentence: &str) -> bool {
    is_stressed(sentence)
        || DUTY.is_match(sentence)
        || CLAUSE.split(sentence).any(is_order)
        || takes_an_object(sentence)
}

fn is_order(clause: &str) -> bool {
    static VERBS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("verbs.txt").split_whitespace().collect());
    let is_adverb = |word: &String| {
        ["just", "also", "first", "now", "next", "still"].contains(&word.as_str())
            || (word.ends_with("ly") && !VERBS.contains(word.as_str()))
    };
    let first = words(clause).map(str::to_lowercase).find(|word| !is_adverb(word));
    first.is_some_and(|word| VERBS.contains(word.as_str()))
}

/// Catches an order whose verb is not listed, such as "Defrost the freezer".
fn takes_an_object(sentence: &str) -> bool {
    const OBJECTS: &[&str] = &[
        "the", "a", "an", "all", "any", "each", "every", "it", "them", "this", "these", "me", "my",
        "his", "her", "him", "their", "our",
    ];
    let mut words = words(sentence);
    let (Some(first), Some(second)) = (words.next(), words.next()) else { return false };
    OBJECTS.contains(&second) && !is_filler(first) && !first.ends_with("ed")
}

/// Whether a section with this heading is made of rules, however they are phrased.
pub fn heads_rules(heading: &str) -> bool {
    RULE_HEADING.is_match(heading)
}

/// Whether a comment is empty or meant for a program. The agent reads any other like the rest of
/// the text, and it may hold a rule, limit one or take one back.
pub fn is_idle_comment(comment: &str) -> bool {
    let comment = comment.trim();
    comment.is_empty() || DIRECTIVE.is_match(comment)
}

/// Whether `text` opens with an order. Unlike the other tests, this one errs towards no.
pub fn opens_with_order(text: &str) -> bool {
    // These also begin an entry in a log: "Call with Anna", "Put the bins out".
    const AMBIGUOUS: &[&str] =
        &["call", "cut", "email", "note", "order", "put", "read", "run", "set"];
    let first = words(text).next().unwrap_or_default().to_lowercase();
    ["always", "never"].contains(&first.as_str())
        || (is_order(text) && !AMBIGUOUS.contains(&first.as_str()))
}

/// Whether `text` ends in a colon.
pub fn leads_in(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ' ', '\n']).ends_with([':', '：'])
}

/// Whether a heading names an example or a template.
pub fn names_specimen(heading: &str) -> bool {
    NAMES_SPECIMEN.is_match(heading)
}

/// Whether `text` says that an example or a template follows.
pub fn announces_specimen(text: &str) -> bool {
    ANNOUNCES_SPECIMEN.is_match(text)
}

/// The name of a tag such as `<example>` that `text` opens and does not close.
pub fn open_specimen_tag(text: &str) -> Option<&str> {
    let name = SPECIMEN_TAG.captures(text)?.get(1)?.as_str();
    (!text.contains(&format!("</{name}>"))).then_some(name)
}
