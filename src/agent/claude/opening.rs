//! The dialogs that Claude Code shows before its prompt. No hook runs until the user has answered
//! them, and an answer in one pane does not close the dialog in another.
//!
//! We foresee those that its files tell of, so that only one member shows them. The rest are named
//! from the screen.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::settings::Settings;
use super::subscription::dialog_text;
use crate::agent::profile::OpeningQuestion;
use crate::model::{MemberSpec, PermissionMode};
use crate::os::checkout::main_checkout;
use crate::os::{Environment, claude_settings, files, paths};

const LOGIN: &str = "Claude Code asks you to set it up and log in";
const LOGIN_AND_TRUST: &str = "Claude Code asks you to log in, and whether to trust the folder";
const API_KEY: &str = "Claude Code asks whether to use ANTHROPIC_API_KEY";
const TRUST: &str = "Claude Code asks whether to trust the folder";
const SERVERS: &str = "Claude Code asks whether to use the project's MCP servers";
const SETTINGS: &str = "Claude Code has found an error in its settings";
const BYPASS: &str = "Claude Code asks you to accept its warning about bypassPermissions";
const OTHER: &str = "Claude Code shows a dialog before its prompt";

/// Each dialog is known by words near its end, since its title may be above a small pane.
const SIGNS: [(&str, &str); 7] = [
    ("Yes, I trust", TRUST),
    ("Yes, I accept", BYPASS),
    ("Exit and fix manually", SETTINGS),
    ("Do you want to use this API key", API_KEY),
    ("Select login method", LOGIN),
    ("Paste code here", LOGIN),
    ("Dark mode", LOGIN),
];

/// The part that we need of `.claude.json`, which can be many megabytes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UserConfig {
    projects: HashMap<PathBuf, Project>,
    has_completed_onboarding: bool,
    bypass_permissions_mode_accepted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    has_trust_dialog_accepted: bool,
    enabled_mcpjson_servers: Vec<String>,
    disabled_mcpjson_servers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct McpFile {
    mcp_servers: HashMap<String, IgnoredAny>,
}

impl UserConfig {
    fn read(file: &Path) -> Self {
        let parse = |file| serde_json::from_reader(BufReader::new(file)).ok();
        File::open(file).ok().and_then(parse).unwrap_or_default()
    }

    /// An answer about a folder covers its worktrees, and does not reach into a repository below it.
    fn projects_at(&self, folder: &Path) -> Vec<&Project> {
        let main_checkout = main_checkout(folder);
        let places = paths::project_folders(folder).chain(main_checkout.as_deref());
        places.filter_map(|place| self.projects.get(place)).collect()
    }

    fn trusts(&self, folder: &Path) -> bool {
        self.projects_at(folder).iter().any(|project| project.has_trust_dialog_accepted)
    }
}

/// Returns the file in which Claude Code saves the user's answers.
pub fn answers_file(env: &Environment) -> PathBuf {
    let dir =
        env.get("CLAUDE_CONFIG_DIR").map_or_else(|| paths::home(env), |_| paths::claude_dir(env));
    dir.unwrap_or_else(|_| "/".into()).join(".claude.json")
}

pub fn is_trusted(folder: &Path, answers_file: &Path) -> bool {
    UserConfig::read(answers_file).trusts(folder)
}

/// Returns the first dialog that the member's Claude Code will show, as far as its files tell.
pub fn question(spec: &MemberSpec, env: &Environment) -> Option<OpeningQuestion> {
    let (folder, config) = (&spec.folder, UserConfig::read(&answers_file(env)));
    let about_folder = |text| Some(OpeningQuestion { text, is_about_folder: true });
    if !config.trusts(folder) {
        return about_folder(if config.has_completed_onboarding { TRUST } else { LOGIN_AND_TRUST });
    }
    let settings = Settings::load(folder, env);
    let is_blank = |file: &Path| std::fs::read(file).unwrap_or_default().trim_ascii().is_empty();
    if settings.broken().any(|file| !claude_settings::is_policy(file) && !is_blank(file)) {
        return about_folder(SETTINGS);
    }
    if has_undecided_servers(folder, &config, &settings) {
        return about_folder(SERVERS);
    }
    let has_accepted = config.bypass_permissions_mode_accepted
        || settings.values("/skipDangerousModePermissionPrompt").any(|(_, value)| *value == true);
    (bypasses_permissions(spec, &settings) && !has_accepted)
        .then_some(OpeningQuestion { text: BYPASS, is_about_folder: false })
}

fn has_undecided_servers(folder: &Path, config: &UserConfig, settings: &Settings) -> bool {
    let Some(file) = files::peek_json::<McpFile>(&folder.join(".mcp.json")) else { return false };
    let projects = config.projects_at(folder);
    let is_decided = |name: &String| {
        let lists =
            ["/enabledMcpjsonServers", "/disabledMcpjsonServers"].map(|key| settings.values(key));
        let lists = lists.into_iter().flatten().filter_map(|(_, list)| list.as_array());
        lists.flatten().any(|listed| listed == name)
            || projects.iter().any(|project| {
                project.enabled_mcpjson_servers.contains(name)
                    || project.disabled_mcpjson_servers.contains(name)
            })
    };
    let all_enabled =
        settings.values("/enableAllProjectMcpServers").any(|(_, value)| *value == true);
    !all_enabled && !file.mcp_servers.keys().all(is_decided)
}

fn bypasses_permissions(spec: &MemberSpec, settings: &Settings) -> bool {
    let is_flag = |word: &String| {
        word == "--dangerously-skip-permissions" || word.ends_with("bypassPermissions")
    };
    let by_default = || {
        let mode = settings.values("/permissions/defaultMode").next();
        mode.is_some_and(|(_, mode)| *mode == "bypassPermissions")
    };
    let by_mode = |mode| mode == PermissionMode::BypassPermissions;
    spec.command.iter().any(is_flag) || spec.permission_mode.map_or_else(by_default, by_mode)
}

/// Names the dialog on `screen`. One that we cannot tell by its words is taken for the `foreseen`.
pub fn shown(screen: &str, foreseen: Option<&'static str>) -> Option<&'static str> {
    let words = dialog_text(screen);
    let known = SIGNS.iter().find(|(sign, _)| words.contains(sign)).map(|(_, name)| *name);
    known.or(foreseen).or(words.to_lowercase().contains("enter to confirm").then_some(OTHER))
}

#[test]
fn the_screen_counts_for_more_than_what_was_foreseen() {
    assert_eq!(shown("❯ No, exit\n  Yes, I\n  accept", Some(TRUST)), Some(BYPASS));
    assert_eq!(shown("enter to confirm", Some(SERVERS)), Some(SERVERS));
    assert_eq!(shown("Enter to confirm · esc to cancel", None), Some(OTHER));
    assert_eq!(shown("Claude Code v2", None), None);
}
