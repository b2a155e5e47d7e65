//! The agents that speak OpenAI's Chat Completions API, and what each calls its tools.

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub(super) enum ChatAgent {
    OpenCode,
    OpenCode2,
    Pi,
    Copilot,
}

impl ChatAgent {
    /// Each agent is given an address of the mock that starts with its name.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.split('/').nth(1)? {
            "opencode" => Self::OpenCode,
            "opencode2" => Self::OpenCode2,
            "pi" => Self::Pi,
            "copilot" => Self::Copilot,
            _ => return None,
        })
    }

    /// Translates a call by Claude Code's name. `ours` is the bare name, if it is one of the team's tools.
    pub fn call(self, name: &str, ours: Option<&str>, input: Value) -> (String, Value) {
        match self {
            Self::OpenCode => opencode(name, ours, input),
            Self::OpenCode2 => opencode2(name, ours, input),
            Self::Pi => pi(name, ours, input),
            Self::Copilot => copilot(name, ours, input),
        }
    }
}

fn opencode(name: &str, ours: Option<&str>, input: Value) -> (String, Value) {
    match (name, ours) {
        (_, Some(tool)) => (format!("paneteam_{tool}"), input),
        ("Bash", _) => ("bash".into(), json!({ "command": input["command"] })),
        ("Write", _) => {
            ("write".into(), json!({ "filePath": input["file_path"], "content": input["content"] }))
        }
        _ => (name.into(), input),
    }
}

fn opencode2(name: &str, ours: Option<&str>, input: Value) -> (String, Value) {
    match name {
        "Bash" => ("shell".into(), json!({ "command": input["command"] })),
        "Write" => {
            ("write".into(), json!({ "path": input["file_path"], "content": input["content"] }))
        }
        _ => opencode(name, ours, input),
    }
}

fn pi(name: &str, _ours: Option<&str>, input: Value) -> (String, Value) {
    match name {
        "Bash" => ("bash".into(), json!({ "command": input["command"] })),
        "Write" => {
            ("write".into(), json!({ "path": input["file_path"], "content": input["content"] }))
        }
        _ => (name.into(), input),
    }
}

fn copilot(name: &str, ours: Option<&str>, input: Value) -> (String, Value) {
    match (name, ours) {
        (_, Some(tool)) => (format!("paneteam-{tool}"), input),
        ("Bash", _) => {
            ("bash".into(), json!({ "command": input["command"], "description": "Run it" }))
        }
        ("Write", _) => {
            ("create".into(), json!({ "path": input["file_path"], "file_text": input["content"] }))
        }
        _ => (name.into(), input),
    }
}
