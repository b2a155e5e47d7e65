//! The answers to a permission prompt, and which prompts are answered without a person.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Prompt, text};

/// These are the agents' names for their shell tools, and for the tools that work on one file.
const SHELL_TOOLS: [&str; 3] = ["Bash", "Shell", "bash"];
const FILE_TOOLS: [&str; 6] = ["Read", "Edit", "Write", "NotebookEdit", "read", "edit"];
/// These arguments of a shell tool do not change what the command may do.
const REMARKS: [&str; 3] = ["description", "reason", "timeout"];

const TIMED_OUT: &str = "Nobody answered the permission prompt in time, so this call was not run. \
    The user is away. Do not repeat the call, and do not get the same effect in another way. \
    Carry on with what you can do without it. If your task needs it, fail the task with \
    update_task, and say which permission is missing.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptAnswer {
    Approve,
    /// This also approves the later calls that the prompt's [`Approval`] covers.
    ApproveAlways,
    Deny {
        reason: Option<String>,
    },
    /// Nobody has answered within the member's `prompt_timeout`.
    TimedOut,
}

impl PromptAnswer {
    /// Returns the answer that `prompt` gets at the time `now` without a person, if any.
    pub fn automatic(prompt: &Prompt, approvals: &[Approval], now: Timestamp) -> Option<Self> {
        if Approval::of(prompt).is_some_and(|it| approvals.contains(&it)) {
            return Some(Self::Approve);
        }
        prompt.denied_at.is_some_and(|time| time <= now).then_some(Self::TimedOut)
    }

    pub fn allows(&self) -> bool {
        matches!(self, Self::Approve | Self::ApproveAlways)
    }

    /// Returns what the model is told, if the call is denied.
    pub fn denial(&self) -> Option<String> {
        Some(match self {
            Self::Approve | Self::ApproveAlways => return None,
            Self::Deny { reason: None } => "The user has denied this call.".to_owned(),
            Self::Deny { reason: Some(reason) } => {
                format!("The user has denied this call, and says: {}", text::printable(reason))
            }
            Self::TimedOut => TIMED_OUT.to_owned(),
        })
    }
}

/// The calls that one `approve --always` covers. It covers each prompt that has an equal approval.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    tool: String,
    /// The part of the call that must be the same.
    input: Value,
}

impl Approval {
    /// Returns `None` for a question, and for a prompt that does not say what the call would touch.
    pub fn of(prompt: &Prompt) -> Option<Self> {
        let Prompt { tool, input, is_question, .. } = prompt;
        // OpenCode asks about every call of an MCP tool like this, whatever its arguments.
        if *input == json!({ "patterns": ["*"] }) {
            return None;
        }
        let mut arguments = input.as_object().filter(|_| !is_question)?.clone();
        let input = if FILE_TOOLS.contains(&tool.as_str()) {
            json!(Some(files_in(input)).filter(|files| !files.is_empty())?)
        } else if SHELL_TOOLS.contains(&tool.as_str()) {
            arguments.retain(|name, _| !REMARKS.contains(&name.as_str()));
            ["command", "patterns"].iter().find(|name| arguments.contains_key(**name))?;
            arguments.into()
        } else {
            arguments.into()
        };
        Some(Self { tool: tool.clone(), input })
    }

    /// Says in a sentence which later calls of `member` are approved.
    pub fn describe(&self, member: impl std::fmt::Display) -> String {
        let calls = match self.input.as_array() {
            Some(files) => {
                let files = text::list(files.iter().filter_map(Value::as_str));
                format!("on {}, whatever they read or write there", text::line(&files, 300))
            }
            None if SHELL_TOOLS.contains(&self.tool.as_str()) => {
                "with exactly this command".to_owned()
            }
            None => "with exactly these arguments".to_owned(),
        };
        let tool = text::line(&self.tool, 80);
        format!("For the rest of this run, this covers {member}'s calls of {tool} {calls}.")
    }
}

/// Returns every file that a call names. One patch of Codex or OpenCode can change or move several.
fn files_in(input: &Value) -> BTreeSet<&str> {
    let list = |name: &str| input[name].as_array().into_iter().flatten();
    let changes = list("changes").flat_map(|it| [&it["path"], &it["kind"]["move_path"]]);
    let patched = list("files").flat_map(|it| [&it["filePath"], &it["movePath"]]);
    let named = [&input["file_path"], &input["notebook_path"]].into_iter().chain(changes);
    let files = BTreeSet::from_iter(named.chain(patched).filter_map(Value::as_str));
    if files.is_empty() { list("patterns").filter_map(Value::as_str).collect() } else { files }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn prompt(tool: &str, input: Value) -> Prompt {
        let (id, tool) = ("1".into(), tool.into());
        Prompt { id, tool, input, since: NOW, is_question: false, denied_at: None }
    }

    fn covers(first: &Prompt, later: &Prompt) -> bool {
        let approvals = Vec::from_iter(Approval::of(first));
        PromptAnswer::automatic(later, &approvals, NOW) == Some(PromptAnswer::Approve)
    }

    #[test]
    fn an_approval_covers_the_same_command_or_files_and_no_further_right() {
        let bash = |more: &str, value| prompt("Bash", json!({ "command": "ls", more: value }));
        assert!(covers(&bash("description", "a"), &bash("description", "b")));
        assert!(!covers(&bash("description", "a"), &bash("dangerouslyDisableSandbox", "true")));

        let write = |file, text| prompt("Write", json!({ "file_path": file, "content": text }));
        assert!(covers(&write("a", "old"), &write("a", "new")));
        assert!(!covers(&write("a", "old"), &write("b", "old")));

        let patch = |changes| prompt("Edit", json!({ "file_path": "a", "changes": changes }));
        let first = patch(json!([{ "path": "a", "diff": "1" }]));
        assert!(covers(&first, &patch(json!([{ "path": "a", "diff": "2" }]))));
        assert!(!covers(&first, &patch(json!([{ "path": "a" }, { "path": "b" }]))));
        assert!(!covers(&first, &patch(json!([{ "path": "a", "kind": { "move_path": "b" } }]))));

        let issue = |text| prompt("mcp__tracker__add", json!({ "description": text }));
        assert!(covers(&issue("a"), &issue("a")) && !covers(&issue("a"), &issue("b")));
    }

    #[test]
    fn a_question_and_a_prompt_that_names_nothing_have_no_approval() {
        let question = Prompt { is_question: true, ..prompt("Shell", json!({ "command": "ls" })) };
        let edit = prompt("Edit", json!({ "file_path": null, "changes": null }));
        let mcp = prompt("tracker_delete", json!({ "patterns": ["*"] }));
        for prompt in [question, edit, mcp, prompt("Shell", json!({ "reason": "network" }))] {
            assert_eq!(Approval::of(&prompt), None);
        }
    }

    #[test]
    fn a_prompt_is_denied_at_its_time_unless_it_is_covered() {
        let open = Prompt { denied_at: Some(NOW), ..prompt("Bash", json!({ "command": "ls" })) };
        assert_eq!(PromptAnswer::automatic(&open, &[], Timestamp::MIN), None);
        assert_eq!(PromptAnswer::automatic(&open, &[], NOW), Some(PromptAnswer::TimedOut));
        assert!(covers(&open, &open));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_other_command_is_covered(first in "[a *;&]{0,3}", later in "[a *;&]{0,3}") {
            let bash = |command: &str| prompt("Bash", json!({ "command": command }));
            prop_assert_eq!(covers(&bash(&first), &bash(&later)), first == later);
        }
    }
}
