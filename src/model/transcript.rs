//! A conversation in one form for every agent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Option<Timestamp>,
    #[serde(flatten)]
    pub kind: EntryKind,
    /// For a tool call, this is its input.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EntryKind {
    /// Mail, or what a person has typed.
    Prompt,
    Response,
    ToolCall {
        tool: String,
    },
    ToolResult,
    /// What the agent's program has said, such as an error of the API.
    Notice,
}

impl Entry {
    pub fn new(at: Option<Timestamp>, kind: EntryKind, text: impl Into<String>) -> Self {
        Self { at, kind, text: text.into() }
    }

    pub fn prompt(&self) -> Option<&str> {
        (self.kind == EntryKind::Prompt).then_some(&self.text)
    }

    /// A tool call or its result is worth showing even if it has no text.
    pub fn is_blank(&self) -> bool {
        !matches!(self.kind, EntryKind::ToolCall { .. } | EntryKind::ToolResult)
            && self.text.trim().is_empty()
    }
}
