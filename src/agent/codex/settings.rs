//! A member's settings, as parameters of each thread that Codex's interface opens.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::Setup;
use crate::agent::adapter::TOOL_TIMEOUT;
use crate::model::PermissionMode::{
    self, AcceptEdits, Auto, BypassPermissions, DontAsk, Manual, Plan,
};

/// The briefing needs this, since Codex hides the names of a server's tools and has its own
/// `send_message`.
pub const TOOLS_NOTE: &str = "The team's tools are those of the MCP server `paneteam`, such as mcp__paneteam__send_message: \
send_message, read_inbox, team_status, list_tasks, add_tasks, claim_task, complete_task, update_task, spawn_teammate \
and stop_teammate. Your built-in agent and messaging tools do not reach the team.";

/// `command` has the member's environment.
pub fn overrides(setup: &Setup<'_>, command: &Command) -> Value {
    let spec = setup.spec;
    // A server gets only the variables that are named, and gates need them all.
    let variables: Vec<_> = command.get_envs().filter_map(|(name, _)| name.to_str()).collect();
    let server = json!({
        "command": setup.paneteam, "args": ["mcp"], "env_vars": variables, "required": true,
        "default_tools_approval_mode": "approve", "tool_timeout_sec": TOOL_TIMEOUT.as_secs(),
    });
    let mut overrides = json!({ "config": { "mcp_servers.paneteam": server } });
    if let Some(effort) = spec.role.as_ref().and_then(|role| role.effort.as_deref()) {
        overrides["config"]["model_reasoning_effort"] = effort.into();
    }
    if let Some(model) = spec.model.as_deref() {
        overrides["model"] = model.into();
    }
    if let Some(mode) = spec.permission_mode {
        let (sandbox, asks, reviewer) = match mode {
            Manual => ("read-only", "on-request", "user"),
            AcceptEdits => ("workspace-write", "on-request", "user"),
            Auto => ("workspace-write", "on-request", "auto_review"),
            BypassPermissions => ("danger-full-access", "never", "user"),
            Plan | DontAsk => ("read-only", "never", "user"),
        };
        let limits = json!({ "sandbox": sandbox, "approvalPolicy": asks, "approvalsReviewer": reviewer, "permissions": null });
        merge(&mut overrides, &limits);
    }
    overrides
}

/// Returns the loosest mode that gives no more rights than a thread's `settings` do.
pub fn mode_of(settings: &Value) -> PermissionMode {
    let sandbox = settings.get("sandboxPolicy").unwrap_or(&settings["sandbox"]);
    match (sandbox["type"].as_str(), settings["approvalPolicy"].as_str()) {
        _ if settings["collaborationMode"]["mode"] == "plan" => Plan,
        (Some("dangerFullAccess"), Some("never")) => BypassPermissions,
        (Some("dangerFullAccess" | "workspaceWrite"), Some("on-request" | "never")) => {
            if settings["approvalsReviewer"] == "auto_review" { Auto } else { AcceptEdits }
        }
        (_, Some("never")) => DontAsk,
        _ => Manual,
    }
}

/// Returns whether a request opens a thread for the user. Codex also opens ephemeral ones, to
/// generate titles.
pub fn opens_thread(request: &Value) -> bool {
    ["thread/start", "thread/resume", "thread/fork"].iter().any(|it| request["method"] == *it)
        && request["params"]["ephemeral"] != true
}

pub fn apply(overrides: &Value, request: &mut Value) {
    merge(&mut request["params"], overrides);
    // These would let the model open more threads in this pane, which would pass for the member's.
    if let Some(params) = request["params"].as_object_mut() {
        params.remove("dynamicTools");
    }
}

pub fn merge(into: &mut Value, from: &Value) {
    match from.as_object().filter(|_| into.is_object()) {
        Some(entries) => entries.iter().for_each(|(key, value)| merge(&mut into[key], value)),
        None => *into = from.clone(),
    }
}
