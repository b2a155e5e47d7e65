//! Builds a private home for one Gemini CLI. It links to everything in the user's, and adds our
//! extension.
//!
//! No flag or variable adds a hook or a server. Through the links the user's login, settings,
//! instructions and conversations are the same as ever.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::{EDITING_TOOLS, MODE_TOOLS, NESTED, SUBAGENT_TOOL};
use super::links::{Links, mirror};
use crate::agent::adapter::TOOL_TIMEOUT;
use crate::agent::tool_guard::ToolGuard;
use crate::agent::{Setup, invocation, json};
use crate::model::{MemberSpec, PermissionMode, refuse};
use crate::os::{Environment, files, paths};

pub const HOME: &str = "GEMINI_CLI_HOME";
const SETTINGS: &str = ".gemini/settings.json";
pub const TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
const POLICY: &str =
    "[[rule]]\nmcpName = \"paneteam\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n";

pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    let name = &spec.name;
    let files = [spec.folder.join(SETTINGS), users_home(env)?.join(SETTINGS)];
    let both = files.each_ref().map(|file| (file, settings(file)));
    // The project's setting overrides the user's.
    let enabled =
        both.iter().find_map(|(file, it)| Some((file, it["hooksConfig"]["enabled"].as_bool()?)));
    if let Some((file, false)) = enabled {
        refuse!("hooksConfig.enabled in {} turns off the hooks that {name} needs", file.display(); "remove it, or set it to true");
    }
    for (file, settings) in &both {
        let disabled = settings["hooksConfig"]["disabled"].as_array();
        if disabled.is_some_and(|it| it.contains(&json!("paneteam"))) {
            refuse!("hooksConfig.disabled in {} turns off the hooks that {name} needs", file.display(); "take \"paneteam\" out of that list");
        }
        let is_passed_on = **file == files[1] && settings.is_object();
        if !is_passed_on && fs::read_to_string(file).is_ok_and(|it| it.contains("\"policyPaths\""))
        {
            refuse!("the policyPaths in {} would not hold for {name}", file.display(); "list them in {}", files[1].display());
        }
    }
    Ok(())
}

/// `socket` is the runner's.
pub fn configure(
    command: &mut Command,
    setup: &Setup<'_>,
    socket: &str,
    tool_guard: &ToolGuard,
) -> Result<Links> {
    let (users, home) = (users_home(setup.env)?, setup.member_dir.join("gemini"));
    let (theirs, ours) = (users.join(".gemini"), home.join(".gemini"));
    // Conversations go where they always do, even on a first run.
    files::create_dir(&theirs.join("tmp"))?;
    mirror(&users, &home, |name| [".agents", ".env"].contains(&name))?;
    let links = Links::new(theirs.clone(), ours.clone())?;
    extension(&ours.join("extensions/paneteam"), setup.paneteam, socket, tool_guard)?;
    invocation::replace(command, setup.env, HOME, &home);
    // Gemini CLI would replace a link to this file, and the user's answer would be lost.
    let trust = setup.env.path(TRUST).unwrap_or(theirs.join("trustedFolders.json"));
    invocation::replace(command, setup.env, TRUST, trust);

    // An extension cannot allow tools, so we need `--policy`. That flag replaces the user's own
    // policies, so we pass those too.
    let listed = settings(&users.join(SETTINGS))["policyPaths"].as_array().cloned();
    let mut policies: Vec<_> =
        listed.iter().flatten().filter_map(Value::as_str).map(PathBuf::from).collect();
    if policies.is_empty() {
        policies.push(ours.join("policies"));
    }
    policies.push(home.join("paneteam.toml"));
    files::write(&home.join("paneteam.toml"), POLICY.as_bytes())?;
    for path in policies {
        command.arg("--policy").arg(path);
    }

    let mode = setup.spec.permission_mode.map(|mode| match mode {
        PermissionMode::BypassPermissions => "yolo",
        PermissionMode::AcceptEdits => "auto_edit",
        PermissionMode::Manual => "default",
        _ => "plan",
    });
    command.args(mode.map(|mode| format!("--approval-mode={mode}")));
    command.args(setup.spec.model.as_ref().map(|model| format!("--model={model}")));
    Ok(links)
}

fn extension(dir: &Path, paneteam: &str, socket: &str, tool_guard: &ToolGuard) -> Result<()> {
    files::create_dir(&dir.join("hooks"))?;
    let server = json!({ "command": paneteam, "args": ["mcp", "--runner", socket], "timeout": TOOL_TIMEOUT.as_millis() });
    let manifest = json!({ "name": "paneteam", "version": env!("CARGO_PKG_VERSION"), "mcpServers": { "paneteam": server } });
    files::write(&dir.join("gemini-extension.json"), manifest.to_string().as_bytes())?;
    let line = shlex::try_join([paneteam, "hook", socket, "--env", NESTED[0], "--env", NESTED[1]])?;
    let [all, mut guarded] = [line.clone(), line + " --guard"].map(
        |line| json!([{ "hooks": [{ "name": "paneteam", "type": "command", "command": line }] }]),
    );
    if !tool_guard.limits_tools() {
        let tools = [&EDITING_TOOLS[..], &MODE_TOOLS, &[SUBAGENT_TOOL]].concat();
        guarded[0]["matcher"] = format!("^({})$", tools.join("|")).into();
    }
    let hooks = json!({ "hooks": {
        "SessionStart": all, "BeforeAgent": all, "AfterAgent": all, "AfterTool": all, "Notification": all, "BeforeTool": guarded,
    } });
    files::write(&dir.join("hooks/hooks.json"), hooks.to_string().as_bytes()).map(drop)
}

fn users_home(env: &Environment) -> Result<PathBuf> {
    Ok(std::path::absolute(env.path(HOME).map_or_else(|| paths::home(env), Ok)?)?)
}

/// Returns null if the file is missing or is not JSON.
fn settings(file: &Path) -> Value {
    json::parse_commented(&fs::read(file).unwrap_or_default()).unwrap_or_default()
}
