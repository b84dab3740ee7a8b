//! The parts of a prompt, their names, and how messages divide among them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::conversation::{Call, Message, Role};
use crate::fold::is_digest;

/// One part of a prompt. As text it is `systemPrompt`, `file:AGENTS.md`, `results:exec` and so on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub enum Component {
    /// The system prompt, without the files that are tracked apart.
    SystemPrompt,
    /// The workspace file of this name.
    File(String),
    /// The schemas of the tools on offer.
    ToolSchemas,
    /// What stands for the folded turns.
    Digest,
    /// What the user and the agent said, tool calls included.
    History,
    /// The results of the tool of this name.
    Results(String),
    /// What the provider counted and the monitor was not told of.
    Untracked,
    /// A part that the caller has named.
    Other(String),
}

impl Component {
    /// Whether it is made of the conversation's turns.
    pub fn is_conversation(&self) -> bool {
        matches!(self, Self::Digest | Self::History | Self::Results(_))
    }

    /// How it can be made smaller.
    pub(super) fn remedy(&self) -> &'static str {
        match self {
            Self::SystemPrompt => "Drop the instructions and skills that this agent does not use",
            Self::File(_) => "Move what is seldom needed to a file that the agent reads on demand",
            Self::ToolSchemas => "Turn off unused tools, or offer them through a tool search",
            Self::Digest => "Start a new conversation when the subject changes",
            Self::History => "Set budgets.history, so that old turns are folded sooner",
            Self::Results(_) => "Ask that tool for less, or set toolOutput to aggressive",
            Self::Untracked | Self::Other(_) => "Shorten it, or send it only when it is needed",
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SystemPrompt => f.write_str("systemPrompt"),
            Self::File(name) => write!(f, "file:{name}"),
            Self::ToolSchemas => f.write_str("toolSchemas"),
            Self::Digest => f.write_str("digest"),
            Self::History => f.write_str("history"),
            Self::Results(tool) => write!(f, "results:{tool}"),
            Self::Untracked => f.write_str("untracked"),
            Self::Other(name) => f.write_str(name),
        }
    }
}

impl From<Component> for String {
    fn from(component: Component) -> Self {
        component.to_string()
    }
}

impl From<String> for Component {
    fn from(name: String) -> Self {
        match (name.as_str(), name.split_once(':')) {
            ("systemPrompt", _) => Self::SystemPrompt,
            ("toolSchemas", _) => Self::ToolSchemas,
            ("digest", _) => Self::Digest,
            ("history", _) => Self::History,
            ("untracked", _) => Self::Untracked,
            (_, Some(("file", file))) => Self::File(file.to_owned()),
            (_, Some(("results", tool))) => Self::Results(tool.to_owned()),
            _ => Self::Other(name),
        }
    }
}

/// The tokens of each component, given each message with its tokens. The results in one message
/// share its tokens by their length.
pub(crate) fn divide<'a>(
    messages: impl IntoIterator<Item = (&'a Message, usize)>,
) -> BTreeMap<Component, usize> {
    let mut sizes = BTreeMap::new();
    let mut tools = BTreeMap::new();
    for (message, tokens) in messages {
        tools.extend(message.calls.iter().map(|Call { id, name, .. }| (id, name)));
        let results = message.results.iter();
        let mut bytes_left = message.text.len() + results.map(|r| r.text.len()).sum::<usize>();
        let mut tokens_left = tokens;
        for result in &message.results {
            let share = (tokens_left * result.text.len()).checked_div(bytes_left);
            let share = share.unwrap_or(tokens_left);
            let tool = tools.get(&result.call_id).map_or("unknown", |name| name.as_str());
            *sizes.entry(Component::Results(tool.to_owned())).or_default() += share;
            bytes_left -= result.text.len();
            tokens_left -= share;
        }
        let speaker = match message.role {
            Role::Other => Component::SystemPrompt,
            Role::Summary => Component::Digest,
            _ if is_digest(&message.text) => Component::Digest,
            _ => Component::History,
        };
        *sizes.entry(speaker).or_default() += tokens_left;
    }
    sizes
}
