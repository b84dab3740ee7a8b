//! Every way in which the library fails. Each message names the cause and the remedy.

use std::path::PathBuf;

use crate::database::{DatabaseError, is_damage};
use crate::reduce::RuleError;

/// The library's result type.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for whoever can fix it: the user, or for recall the model.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum Error {
    #[error("setting \"{key}\": {cause}. Correct it, or remove it to get the default")]
    Setting { key: String, cause: String },

    #[error("{key}: {cause}")]
    Argument { key: String, cause: String },

    #[error("{0}. Give a JSON array of messages, an object with \"messages\", or JSON Lines")]
    Transcript(String),

    #[error("message {number}: {cause}. Give OpenClaw, OpenAI or Anthropic messages")]
    Message { number: usize, cause: String },

    #[error("the input is larger than the limit of {limit_mb} MB. Split it")]
    TooLarge { limit_mb: usize },

    #[error(transparent)]
    Rule(#[from] RuleError),

    #[error(transparent)]
    Database(#[from] DatabaseError),

    #[error("the archive was damaged, so it is now {0} and a new one is started")]
    SetAside(PathBuf),

    #[error("the archive failed: {0}. Check its permissions and the free disk space")]
    Archive(#[from] rusqlite::Error),

    #[error("message {0} of the history is neither archived nor given. The next turn will read it")]
    MissingMessage(usize),

    #[error("the conversation left the archive during this turn. The next turn will restore it")]
    NoConversation,

    #[error("{0}")]
    Recall(String),

    #[error(transparent)]
    Part(Box<dyn std::error::Error + Send + Sync>),

    #[error("internal error: {0}. Please report it")]
    Internal(String),
}

impl Error {
    /// Whether SQLite could not make sense of a file.
    pub(crate) fn is_damage(&self) -> bool {
        match self {
            Self::Database(error) => matches!(error, DatabaseError::Damaged { .. }),
            Self::Archive(error) => is_damage(error),
            _ => false,
        }
    }
}

/// The error type of one part of the library, which words its own failures.
pub trait PartError: std::error::Error + Send + Sync + 'static {}

impl<E: PartError> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Part(Box::new(error))
    }
}

impl From<serde_json::Error> for Error {
    /// For JSON that this library or its binding wrote. What users give has errors of its own.
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(error.to_string())
    }
}

/// The message at the end of a chain of errors, which is the one that says what happened.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
