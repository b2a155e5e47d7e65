//! OpenCode as a member.
//!
//! A plugin, named in a variable for that one process, does what is asked of it over the runner's
//! socket. So OpenCode opens no port, and none of the user's files is changed.

mod entries;
mod launch;
mod settings;

use super::invocation;
use super::profile::Profile;
use super::tool_guard::HARMLESS;
use crate::model::{AgentKind, PermissionMode};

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
        env.remove(&["OPENCODE", "OPENCODE_PID"]);
        invocation::restore(env, settings::INLINE_CONFIG);
    },
    tools: &[
        ("read", "Read"),
        ("lsp", "Read"),
        ("glob", "Glob"),
        ("grep", "Grep"),
        ("bash", "Bash"),
        ("edit", "Edit"),
        ("write", "Write"),
        ("apply_patch", "Edit"),
        ("apply_patch", "Write"),
        ("webfetch", "WebFetch"),
        ("websearch", "WebSearch"),
        ("task", "Agent"),
        ("skill", "Skill"),
        ("question", "AskUserQuestion"),
        ("todowrite", HARMLESS),
    ],
    team_tools: "paneteam_",
    check_more: settings::check,
    // Only OpenCode can look into its database. If the session is gone, the plugin makes another.
    can_resume: |_| true,
    read_conversation: |conversation, command| entries::export(&conversation.id, command()?),
    start: launch::start,
    ..Profile::DEFAULTS
};
