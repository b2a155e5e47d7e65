//! Claude Code's hook protocol: what a hook is given, and what it prints back.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::framing;
use crate::agent::Host;
use crate::model::{PermissionMode, PromptAnswer};

pub const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];
pub const SHELL_TOOL: &str = "Bash";
/// A call of one of these may be the last step of a task or a review.
pub const FINISHING_TOOLS: [&str; 2] =
    ["mcp__paneteam__complete_task", "mcp__paneteam__update_task"];
/// Claude Code tells its hooks of its process and its session socket in these variables.
pub const PID: &str = "CLAUDE_PID";
pub const SOCKET: &str = "CLAUDE_CODE_MESSAGING_SOCKET";

#[derive(Debug, Deserialize)]
pub struct Input {
    pub session_id: String,
    pub transcript_path: PathBuf,
    /// It is a string, since a later Claude Code may have modes that we do not know.
    permission_mode: Option<String>,
    /// It is set inside a subagent.
    pub agent_id: Option<String>,
    #[serde(flatten)]
    pub event: HookEvent,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum HookEvent {
    SessionStart,
    UserPromptSubmit {
        prompt: String,
    },
    PreToolUse {
        tool_name: String,
        tool_input: Value,
    },
    PermissionRequest {
        tool_name: String,
        tool_input: Value,
    },
    #[serde(alias = "PostToolUseFailure")]
    PostToolUse {
        tool_name: String,
        tool_input: Value,
    },
    Stop {
        last_assistant_message: Option<String>,
        #[serde(default)]
        background_tasks: Vec<Value>,
    },
    StopFailure {
        error: Option<String>,
        /// This is what the pane shows, such as when a limit resets.
        last_assistant_message: Option<String>,
    },
    #[serde(other)]
    Other,
}

impl Input {
    /// A subagent counts too.
    pub fn is_in_plan_mode(&self) -> bool {
        self.permission_mode.as_deref() == Some("plan")
    }

    /// A mode that we do not know gives a spawned member no more than `manual` would.
    pub fn mode(&self) -> Option<PermissionMode> {
        let mode = self.permission_mode.as_ref().filter(|_| self.agent_id.is_none())?;
        Some(PermissionMode::parse(mode).unwrap_or(PermissionMode::Manual))
    }
}

/// Answers a `PreToolUse` hook. `runner` is the runner's socket.
pub fn check_call(tool: &str, mut input: Value, runner: &Path, host: &dyn Host) -> Option<Value> {
    if EDITING_TOOLS.contains(&tool) {
        let path = input["file_path"].as_str().or(input["notebook_path"].as_str())?;
        let refusal = host.request_edit(path.as_ref()).transpose()?;
        return Some(deny(refusal.unwrap_or_else(|error| format!("Not changed: {error:#}"))));
    }
    if tool == SHELL_TOOL {
        return host.before_command(input["command"].as_str().unwrap_or_default()).map(deny);
    }
    let (to, text) =
        (input["to"].as_str()?, input["message"].as_str().filter(|_| tool == "SendMessage")?);
    match host.send(&framing::addressee(to), text) {
        Ok(false) => None,
        // The call itself goes on to the runner's socket, so that the model sees it succeed.
        Ok(true) => {
            input["to"] = format!("uds:{}", runner.display()).into();
            Some(output(
                "PreToolUse",
                json!({ "permissionDecision": "allow", "updatedInput": input }),
            ))
        }
        Err(error) => Some(deny(format!("Not sent: {error:#}"))),
    }
}

pub fn ask(reason: String) -> Value {
    output("PreToolUse", json!({ "permissionDecision": "ask", "permissionDecisionReason": reason }))
}

pub fn allow() -> Value {
    output("PermissionRequest", json!({ "decision": { "behavior": "allow" } }))
}

pub fn deny(reason: String) -> Value {
    output(
        "PreToolUse",
        json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
    )
}

/// Ends the turn with no further request, and with no `Stop` hook.
pub fn end_turn() -> Value {
    json!({ "continue": false, "stopReason": "paneteam takes the task from here." })
}

pub fn briefing(text: String) -> Value {
    output("SessionStart", json!({ "additionalContext": text }))
}

pub fn decision(answer: &PromptAnswer) -> Value {
    let decision = match answer.denial() {
        None => json!({ "behavior": "allow" }),
        Some(message) => json!({ "behavior": "deny", "message": message }),
    };
    output("PermissionRequest", json!({ "decision": decision }))
}

fn output(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({ "hookSpecificOutput": fields })
}
