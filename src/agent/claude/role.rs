//! A member's role, as flags, settings and files for its one process.
//!
//! What the role says goes into private files, never into arguments: a hook or a server may hold a
//! secret. Its model and permission mode are already the member's own.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use crate::agent::Setup;
use crate::model::{MemberSpec, Role};
use crate::os::files;

/// Returns whether the role needs this flag for itself, so that the member's `args` cannot have it.
pub fn sets(spec: &MemberSpec, flag: &str) -> bool {
    spec.role.as_ref().is_some_and(|role| match flag {
        "--agent" => role.limits_tools(),
        "--mcp-config" => forbids_other_servers(role),
        "--effort" => role.effort.is_some(),
        _ => false,
    })
}

/// Adds the member's further servers, and all that its role sets. `command` must end with
/// `--mcp-config` and its first file.
pub fn configure(command: &mut Command, settings: &mut Value, setup: &Setup<'_>) -> Result<()> {
    let none = Role::default();
    let (role, dir) = (setup.spec.role.as_ref().unwrap_or(&none), setup.member_dir.join("role"));
    if forbids_other_servers(role) {
        command.arg("--strict-mcp-config");
    } else {
        if !role.mcp_servers.is_empty() {
            let path = dir.join("servers.json");
            files::write_with_folders(
                &path,
                json!({ "mcpServers": role.mcp_servers }).to_string(),
            )?;
            command.arg(path);
        }
        command.args(&setup.spec.mcp_config);
    }
    if role.limits_tools() {
        files::write_with_folders(
            &dir.join(".claude-plugin/plugin.json"),
            r#"{"name": "paneteam"}"#,
        )?;
        files::write_with_folders(&dir.join("agents/member.md"), agent(role))?;
        command.arg("--plugin-dir").arg(dir).args(["--agent", "paneteam:member"]);
    }
    command.args(role.effort.as_ref().map(|effort| format!("--effort={effort}")));
    for (event, groups) in &role.hooks {
        let ours = settings["hooks"][event].as_array().into_iter().flatten();
        settings["hooks"][event] = ours.chain(groups).cloned().collect();
    }
    Ok(())
}

/// We use `--strict-mcp-config` for this, since as an agent rule it would also remove the team's
/// server.
fn forbids_other_servers(role: &Role) -> bool {
    role.disallowed_tools.contains(Role::ALL_SERVERS)
}

/// Returns the agent file that the session runs as, so that its tools are limited just as a
/// subagent's are. `--tools` would not limit MCP tools. The file has no body, which keeps the usual
/// system prompt.
fn agent(role: &Role) -> String {
    let mut keys =
        json!({ "name": "member", "description": "This session itself. Never delegate to it." });
    if let Some(tools) = &role.tools {
        keys["tools"] = tools.iter().map(String::as_str).chain([Role::TEAM_TOOLS]).collect();
    }
    let disallowed = role.disallowed_tools.iter().filter(|entry| *entry != Role::ALL_SERVERS);
    keys["disallowedTools"] = disallowed.cloned().collect();
    // Three dashes anywhere would end the front matter.
    format!("---\n{}\n---\n", keys.to_string().replace("---", r"-\u002d\u002d"))
}
