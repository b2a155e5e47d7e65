//! The reasons that a member needs the user, and the settings for notifications.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text;

/// The reason for an alert.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Permission,
    Question,
    /// A usage limit, a login that has expired, or another error of the model's API.
    Limit,
    Failure,
    Mail,
    /// Only the user's review is left.
    Review,
    Done,
    /// The team has come to rest with work that no member will take.
    Stuck,
    /// Any other dialog, such as whether to trust the folder, or a need from a later version.
    #[serde(other)]
    Dialog,
}

/// Whether an error of the model's API can pass without a person.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// The request is being tried again, so the member counts as working.
    Expected,
    /// The agent has given up, and only a nudge can make it try again.
    Doubtful,
}

/// A tool call that waits for a person's permission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub since: Timestamp,
    /// The prompt needs more than yes or no, so it can be approved only in the pane.
    pub is_question: bool,
    /// When the member's `prompt_timeout` denies it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub denied_at: Option<Timestamp>,
}

/// How the user wants to be called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    /// Whether the terminal's bell rings.
    pub bell: bool,
    /// Whether the desktop shows a notification.
    pub desktop: bool,
    /// A shell line, which gets each alert as JSON.
    pub command: Option<String>,
}

impl Default for Notify {
    fn default() -> Self {
        Self { bell: true, desktop: true, command: None }
    }
}

impl Prompt {
    /// Returns each argument's name, and its value in full.
    pub fn named_arguments(&self) -> Vec<(String, String)> {
        named_arguments(&self.input)
    }

    pub fn arguments(&self) -> String {
        describe_arguments(&self.input)
    }

    /// Says how long is left to answer, if the prompt has a timeout.
    pub fn time_left(&self, now: Timestamp) -> Option<String> {
        self.denied_at.map(|time| format!("denied in {}", text::age(now, time)))
    }

    /// Returns the tool and its main argument on one line, such as "Bash: git push".
    pub fn line(&self, columns: usize) -> String {
        describe_call(&self.tool, &self.input, columns)
    }
}

fn named_arguments(input: &Value) -> Vec<(String, String)> {
    let show = |name: &str, value: &Value| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        (text::literal(name), text::literal(&value))
    };
    match input.as_object() {
        Some(arguments) => arguments.iter().map(|(name, value)| show(name, value)).collect(),
        None => vec![show("input", input)],
    }
}

/// Returns all arguments of a tool call in full, each starting on a new line.
pub fn describe_arguments(input: &Value) -> String {
    let show = |(name, value): (_, String)| format!("{name}: {}\n", value.replace('\n', "\n    "));
    named_arguments(input).into_iter().map(show).collect()
}

pub(super) fn describe_call(tool: &str, input: &Value, columns: usize) -> String {
    let main = ["command", "cmd", "file_path", "url"].iter().find_map(|key| input[key].as_str());
    let main = main.or(input["questions"][0]["question"].as_str());
    text::line(&format!("{tool}: {}", main.map_or(input.to_string(), str::to_owned)), columns)
}
