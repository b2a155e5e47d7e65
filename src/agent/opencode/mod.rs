//! OpenCode as a member.
//!
//! A plugin, named in a variable for that one process, does what is asked of it over the runner's
//! socket. So none of the user's files is changed. Each major version has a plugin of its own, and
//! `major.rs` holds what else differs between them.

mod entries;
mod export;
mod launch;
mod major;
mod settings;

use std::process::Command;

use anyhow::Result;

use super::invocation;
use super::profile::Profile;
use super::tool_guard::HARMLESS;
use crate::model::transcript::Entry;
use crate::model::{AgentKind, Conversation, PermissionMode};
use crate::os::Environment;

pub const PROFILE: Profile = Profile {
    agent: AgentKind::OpenCode,
    title: "OpenCode",
    packages: &["@opencode/cli", "opencode-ai"],
    project_files: &[".opencode", "opencode.json", "opencode.jsonc", "AGENTS.md"],
    tested: &[[1, 19, 5], [2, 2, 5]],
    oldest: [1, 19, 0],
    login: "log in with `opencode auth login`",
    lacks_modes: &[PermissionMode::Auto],
    our_flags: &[
        "--pure",
        "--mini",
        "--auto",
        "--yolo",
        "--dangerously-skip-permissions",
        "--standalone",
        "--server",
        "--agent",
        "--model",
        "-m",
        "--session",
        "-s",
        "--continue",
        "-c",
        "--fork",
        "--prompt",
        "--port",
        "--hostname",
        "--mdns",
    ],
    account: &["OPENCODE_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY"],
    remove_markers: |env| {
        env.remove(&["OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID", "OPENCODE_TERMINAL"]);
        invocation::restore(env, settings::INLINE_CONFIG);
        invocation::restore(env, settings::INTERFACE_CONFIG);
    },
    tools: &[
        ("read", "Read"),
        ("lsp", "Read"),
        ("glob", "Glob"),
        ("grep", "Grep"),
        ("bash", "Bash"),
        ("shell", "Bash"),
        ("edit", "Edit"),
        ("write", "Write"),
        ("apply_patch", "Edit"),
        ("apply_patch", "Write"),
        ("patch", "Edit"),
        ("patch", "Write"),
        ("webfetch", "WebFetch"),
        // A script can fetch pages, and the tools that it calls are checked one by one.
        ("execute", "WebFetch"),
        ("websearch", "WebSearch"),
        ("task", "Agent"),
        ("subagent", "Agent"),
        ("skill", "Skill"),
        ("question", "AskUserQuestion"),
        ("todowrite", HARMLESS),
    ],
    team_tools: "paneteam_",
    check_more: settings::check,
    // Only OpenCode can look into its database. If the session is gone, the plugin makes another.
    can_resume: |_| true,
    read_conversation,
    start: launch::start,
    ..Profile::DEFAULTS
};

fn read_conversation(
    conversation: &Conversation,
    command: &dyn Fn() -> Result<Command>,
) -> Result<Vec<Entry>> {
    let (to_ask, mut env) = (command()?, Environment::default());
    for (name, value) in to_ask.get_envs() {
        env.set(&name.to_string_lossy(), value.unwrap_or_default());
    }
    let major = major::Major::of(Some(PROFILE.version(to_ask, &env)?));
    export::read(&major, &conversation.id, command()?)
}
