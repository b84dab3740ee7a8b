//! Finds, reads and checks rule files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::Rule;
use crate::reduce::pattern::Pattern;

const MAX_FILE_BYTES: u64 = 64 * 1024;

/// Why rules could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    /// A file or folder could not be read.
    #[error("cannot read rules from {path}: {source}. Check the path and its permissions")]
    Unreadable {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file is not a valid rule file.
    #[error("{path}: {problem}")]
    Invalid {
        /// The file.
        path: PathBuf,
        /// Where the fault is, and how to mend it.
        problem: String,
    },
}

/// One table of a rule file. Its name is the rule's id.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [my-tool]")]
struct Table {
    commands: Vec<String>,
    drop: Vec<String>,
    keep: Vec<String>,
}

/// The rule files of a folder, in order of name.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>, RuleError> {
    let entries = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = match entries {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|source| RuleError::Unreadable { path: folder.into(), source })?,
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    Ok(paths)
}

pub(super) fn read(path: &Path) -> Result<Vec<Rule>, RuleError> {
    let unreadable = |source| RuleError::Unreadable { path: path.into(), source };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(invalid(path, "this is not a regular file. Name a .toml file".into()));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let problem = format!("the file is over {MAX_FILE_BYTES} bytes. Split it into several");
        return Err(invalid(path, problem));
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    parse(path, &crate::text::decode(&bytes).map_err(|error| invalid(path, error.to_string()))?)
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Vec<Rule>, RuleError> {
    // The parser's own rendering quotes the line, which a link to a private file would leak.
    let tables: BTreeMap<String, Table> = toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let remedy = "Write each rule as [name] with the lists commands, drop and keep";
        invalid(path, format!("line {line}: {}. {remedy}", error.message()))
    })?;
    let check = |(id, table)| rule(id, &table).map_err(|problem| invalid(path, problem));
    tables.into_iter().map(check).collect()
}

fn rule(id: String, table: &Table) -> Result<Rule, String> {
    if table.commands.is_empty() && table.drop.is_empty() && !table.keep.is_empty() {
        return Err(format!("[{id}] could never apply. Add `commands`, or lines to `drop`"));
    }
    let patterns = |key: &str, sources: &[String]| {
        let check = |source: &String| match source.trim() {
            "" => Err(format!("{id}.{key} has a blank pattern. Remove it")),
            source if source.starts_with('^') => Err(format!(
                "{id}.{key}: {source:?} looks like a regular expression. \
                 Write the whole line, with * for any text"
            )),
            source => Ok(Pattern::new(source)),
        };
        sources.iter().map(check).collect::<Result<Vec<_>, _>>()
    };
    Ok(Rule {
        commands: patterns("commands", &table.commands)?,
        drop: patterns("drop", &table.drop)?,
        keep: patterns("keep", &table.keep)?,
        is_built_in: false,
        id,
    })
}

fn invalid(path: &Path, problem: String) -> RuleError {
    RuleError::Invalid { path: path.into(), problem }
}
