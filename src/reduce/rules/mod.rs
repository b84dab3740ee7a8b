//! Knowledge of particular tools, as data: which of their lines are routine and which matter.
//!
//! A rule only advises the log reducer. It cannot add or change text, nor hide a line that speaks
//! of failure, so a rule file from an untrusted project cannot make a failure read as a success.

mod file;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use self::file::RuleError;
use super::intent::Call;
use super::pattern::Pattern;

/// A rule whose command was not seen still applies once this many lines match its `drop`.
const LINES_TO_RECOGNISE: usize = 5;

const BUILT_IN_FILES: &[&str] = &[
    include_str!("../../../rules/build.toml"),
    include_str!("../../../rules/packages.toml"),
    include_str!("../../../rules/services.toml"),
    include_str!("../../../rules/tests.toml"),
];

static BUILT_IN: LazyLock<Rules> = LazyLock::new(|| {
    let parse = |text: &&str| file::parse(Path::new("built-in"), text).expect("checked by tests");
    let trust = |rule| Rule { is_built_in: true, ..rule };
    Rules::new(BUILT_IN_FILES.iter().flat_map(parse).map(trust).collect())
});

#[derive(Debug, Clone)]
struct Rule {
    id: String,
    commands: Vec<Pattern>,
    drop: Vec<Pattern>,
    keep: Vec<Pattern>,
    is_built_in: bool,
}

/// A checked set of rules. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Rules(Arc<Index>);

#[derive(Debug)]
struct Index {
    rules: Vec<Rule>,
    /// For each first byte of a line, the `drop` patterns that could match.
    drops: Vec<Vec<Candidate>>,
}

#[derive(Debug, Clone, Copy)]
struct Candidate {
    rule: usize,
    pattern: usize,
    last_byte: Option<u8>,
}

/// What the rules say of a line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Advice {
    #[default]
    None,
    Keep,
    /// A built-in rule knows the line as routine.
    Drop,
    /// A rule file says that the line is routine.
    DropUntrusted,
}

impl Rules {
    /// The rules that ship with TokenRanger.
    pub fn built_in() -> Self {
        BUILT_IN.clone()
    }

    /// The built-in rules, then those in the `*.toml` files of each folder in turn. A later rule
    /// replaces an earlier one with the same id. A folder that does not exist is passed over.
    ///
    /// # Errors
    /// If a folder or a file cannot be read, or a file is not a valid rule file.
    pub fn load(folders: &[PathBuf]) -> Result<Self, RuleError> {
        let mut rules = BUILT_IN.0.rules.clone();
        for folder in folders {
            for path in file::list(folder)? {
                let added = file::read(&path)?;
                rules.retain(|rule| added.iter().all(|other| other.id != rule.id));
                rules.extend(added);
            }
        }
        Ok(Self::new(rules))
    }

    /// Checks one rule file, and counts its rules.
    ///
    /// # Errors
    /// If the file cannot be read or is not a valid rule file.
    pub fn check_file(path: &Path) -> Result<usize, RuleError> {
        Ok(file::read(path)?.len())
    }

    fn new(rules: Vec<Rule>) -> Self {
        let mut drops = vec![Vec::new(); 256];
        for (rule_at, rule) in rules.iter().enumerate() {
            for (pattern_at, pattern) in rule.drop.iter().enumerate() {
                let bytes = pattern.first_byte().map_or(0..=u8::MAX, |byte| byte..=byte);
                let candidate = Candidate {
                    rule: rule_at,
                    pattern: pattern_at,
                    last_byte: pattern.last_byte(),
                };
                bytes.for_each(|byte| drops[usize::from(byte)].push(candidate));
            }
        }
        Self(Arc::new(Index { rules, drops }))
    }

    /// Advice for each of the trimmed `lines`, and the id of the rule that had most to say.
    pub(super) fn advise(&self, call: &Call, lines: &[&str]) -> (Vec<Advice>, Option<&str>) {
        let rules = &self.0.rules;
        let dropped_by: Vec<_> = lines.iter().map(|line| self.dropping_rule(line)).collect();
        let mut hits = vec![0; rules.len()];
        dropped_by.iter().flatten().for_each(|&rule| hits[rule] += 1);

        let applies: Vec<_> = std::iter::zip(rules, &hits)
            .map(|(rule, &hits)| {
                hits >= LINES_TO_RECOGNISE || rule.commands.iter().any(|command| call.runs(command))
            })
            .collect();
        let applying = || (0..rules.len()).filter(|&rule| applies[rule]);
        let keeps: Vec<_> = applying().flat_map(|rule| &rules[rule].keep).collect();

        let advice = |(line, dropped_by): (&&str, Option<usize>)| match dropped_by {
            _ if keeps.iter().any(|keep| keep.matches(line)) => Advice::Keep,
            Some(rule) if applies[rule] && rules[rule].is_built_in => Advice::Drop,
            Some(rule) if applies[rule] => Advice::DropUntrusted,
            _ => Advice::None,
        };
        let leading = applying().max_by_key(|&rule| hits[rule]).map(|rule| rules[rule].id.as_str());
        (lines.iter().zip(dropped_by).map(advice).collect(), leading)
    }

    fn dropping_rule(&self, line: &str) -> Option<usize> {
        let Index { rules, drops } = &*self.0;
        let last_byte = line.bytes().next_back();
        drops[usize::from(line.bytes().next()?)]
            .iter()
            .filter(|candidate| candidate.last_byte.is_none() || candidate.last_byte == last_byte)
            .find(|candidate| rules[candidate.rule].drop[candidate.pattern].matches(line))
            .map(|candidate| candidate.rule)
    }
}
