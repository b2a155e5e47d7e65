//! A home for one Gemini CLI: links to all that is in the user's, and one extension more.
//!
//! No flag or variable adds a hook or a server. Through the links the user's login, settings,
//! instructions and conversations are the same as ever, and none of their files is changed by us.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::EDITING_TOOLS;
use crate::agent::Setup;
use crate::model::{MemberSpec, refuse};
use crate::os::files::{self, At};
use crate::os::{Environment, paths};

const HOME: &str = "GEMINI_CLI_HOME";
const SETTINGS: &str = ".gemini/settings.json";
const TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
/// Milliseconds. A tool call lasts as long as the gates that it runs.
const TOOL_TIMEOUT: u32 = 86_400_000;
const POLICY: &str =
    "[[rule]]\nmcpName = \"paneteam\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n";

pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    let (name, users) = (&spec.name, users_home(env)?);
    let both = [&spec.folder, &users].map(|dir| dir.join(SETTINGS));
    let hooks = both
        .iter()
        .find_map(|file| Some((file, settings(file)["hooksConfig"]["enabled"].as_bool()?)));
    if let Some((file, false)) = hooks {
        refuse!("hooksConfig.enabled in {} turns off the hooks that {name} needs", file.display(); "remove it, or set it to true");
    }
    let is_lost = |file: &&PathBuf| {
        let is_passed_on = **file == both[1] && settings(file).is_object();
        !is_passed_on && fs::read_to_string(file).is_ok_and(|text| text.contains("\"policyPaths\""))
    };
    if let Some(file) = both.iter().find(is_lost) {
        refuse!("the policyPaths in {} would not hold for {name}", file.display(); "list them in {}, with no comments in that file", both[1].display());
    }
    Ok(())
}

/// Gemini CLI replaces a link by a file when it saves, as it does a refreshed token. When this is
/// dropped the links are made again, so that no such copy stays with the team.
pub struct Home {
    theirs: PathBuf,
    ours: PathBuf,
}

impl Home {
    fn link(&self) -> Result<()> {
        mirror(&self.theirs, &self.ours, |name| name != "extensions")
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // The team may have been removed.
        let _made_at_the_next_start = self.ours.exists().then(|| self.link());
    }
}

/// `socket` is the runner's. With `guards_all`, a hook sees every tool call and not only edits.
pub fn configure(
    command: &mut Command,
    setup: &Setup<'_>,
    socket: &str,
    guards_all: bool,
) -> Result<Home> {
    let (users, home) = (users_home(setup.env)?, setup.member_dir.join("gemini"));
    let (theirs, ours) = (users.join(".gemini"), home.join(".gemini"));
    // Conversations go where they always do, even on a first run.
    files::create_dir(&theirs.join("tmp"))?;
    mirror(&users, &home, |name| [".agents", ".env"].contains(&name))?;
    let links = Home { theirs: theirs.clone(), ours: ours.clone() };
    links.link()?;
    mirror(&theirs.join("extensions"), &ours.join("extensions"), |name| name != "paneteam")?;
    extension(&ours.join("extensions/paneteam"), setup.paneteam, socket, guards_all)?;
    command.env(HOME, &home);
    // It would replace a link to this file, and so forget the answer.
    command.env(TRUST, setup.env.path(TRUST).unwrap_or(theirs.join("trustedFolders.json")));

    // An extension may allow nothing, and the flag stands in for the user's own policies.
    let listed = settings(&users.join(SETTINGS))["policyPaths"].as_array().cloned();
    let mut policies: Vec<_> =
        listed.iter().flatten().filter_map(Value::as_str).map(PathBuf::from).collect();
    if policies.is_empty() {
        policies.push(ours.join("policies"));
    }
    policies.push(home.join("paneteam.toml"));
    files::write(&home.join("paneteam.toml"), POLICY.as_bytes())?;
    policies.iter().for_each(|path| _ = command.arg("--policy").arg(path));

    let mode = setup.spec.permission_mode.as_deref().map(|mode| match mode {
        "bypassPermissions" => "yolo",
        "acceptEdits" => "auto_edit",
        "manual" => "default",
        _ => "plan",
    });
    command.args(mode.map(|mode| format!("--approval-mode={mode}")));
    command.args(setup.spec.model.as_ref().map(|model| format!("--model={model}")));
    Ok(links)
}

fn extension(dir: &Path, paneteam: &str, socket: &str, guards_all: bool) -> Result<()> {
    files::create_dir(&dir.join("hooks"))?;
    let server = json!({ "command": paneteam, "args": ["mcp", "--runner", socket], "timeout": TOOL_TIMEOUT });
    let manifest = json!({ "name": "paneteam", "version": env!("CARGO_PKG_VERSION"), "mcpServers": { "paneteam": server } });
    files::write(&dir.join("gemini-extension.json"), manifest.to_string().as_bytes())?;
    let line = shlex::try_join([paneteam, "hook", socket])?;
    let all = json!([{ "hooks": [{ "name": "paneteam", "type": "command", "command": line }] }]);
    let mut guarded = all.clone();
    if !guards_all {
        guarded[0]["matcher"] = format!("^({})$", EDITING_TOOLS.join("|")).into();
    }
    let hooks = json!({ "hooks": {
        "SessionStart": all, "BeforeAgent": all, "AfterAgent": all, "AfterTool": all, "Notification": all, "BeforeTool": guarded,
    } });
    files::write(&dir.join("hooks/hooks.json"), hooks.to_string().as_bytes()).map(drop)
}

/// Links each of `from`'s entries that is `wanted`, in place of whatever has that name.
fn mirror(from: &Path, to: &Path, wanted: impl Fn(&str) -> bool) -> Result<()> {
    files::create_dir(to)?;
    let names = fs::read_dir(from).into_iter().flatten().flatten().map(|entry| entry.file_name());
    for name in names.filter(|name| wanted(&name.to_string_lossy())) {
        let link = to.join(&name);
        match link.symlink_metadata() {
            Ok(found) if found.is_dir() => files::remove_dir(&link)?,
            _ => files::remove_file(&link)?,
        }
        symlink(from.join(&name), &link).at("make", &link)?;
    }
    Ok(())
}

fn users_home(env: &Environment) -> Result<PathBuf> {
    Ok(std::path::absolute(env.path(HOME).map_or_else(|| paths::home(env), Ok)?)?)
}

/// Null if the file is missing, or is not plain JSON.
fn settings(file: &Path) -> Value {
    files::peek_json(file).unwrap_or_default()
}
