//! Codex as a member.
//!
//! The pane runs Codex's own interface with `--remote`, and the runner relays between it and its
//! app server. The runner thus sees each turn and adds mail and settings, without changes to files.
//! The only hook is the one that checks patches and shell commands.

mod commands;
mod entries;
mod hook;
mod protocol;
mod relay;
mod sandbox;
mod session;
mod settings;
mod usage;

use super::profile::Profile;
use crate::model::AgentKind;

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Codex,
    title: "Codex",
    packages: &["@openai/codex"],
    project_files: &[".agents", ".codex", "AGENTS.md", "AGENTS.override.md"],
    tested: &[[0, 177, 4]],
    oldest: [0, 177, 0],
    login: "log in with `codex login`",
    our_flags: &[
        "--remote",
        "--cloud",
        "--worktree",
        "--cd",
        "-C",
        "--profile",
        "-p",
        "--sandbox",
        "-s",
        "--add-dir",
        "--ask-for-approval",
        "-a",
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
        "--yolo",
    ],
    account: &["CODEX_HOME", "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"],
    remove_markers: |env| {
        env.remove(&[
            "CODEX_THREAD_ID",
            "CODEX_SANDBOX",
            "CODEX_SANDBOX_NETWORK_DISABLED",
            "CODEX_CI",
        ])
    },
    // Our hook sees only patches and shell commands, and only once the user has trusted it.
    tools: &[],
    takes_effort: true,
    sandbox_helpers: Some(&[]),
    can_resume: session::can_resume,
    read_conversation: |conversation, _| Ok(entries::read(&conversation.transcript)),
    start: session::start,
    ..Profile::DEFAULTS
};
