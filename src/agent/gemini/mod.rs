//! Gemini CLI as a member.
//!
//! It has no way in but its keyboard. So a fixed line starts a turn, and hooks carry the mail.

mod home;
mod hook;
mod links;
mod screen;
mod session;
mod transcript;

pub use hook::{is_socket, relay};

use super::guard::HARMLESS;
use super::profile::Profile;
use crate::model::AgentKind;

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Gemini,
    title: "Gemini CLI",
    package: "@google/gemini-cli",
    oldest: [0, 72],
    login: "run `gemini` once, and log in",
    lacks_modes: &["dontAsk", "auto"],
    our_flags: &[
        "--prompt",
        "-p",
        "--prompt-interactive",
        "-i",
        "--resume",
        "-r",
        "--session-id",
        "--session-file",
        "--extensions",
        "-e",
        "--allowed-mcp-server-names",
        "--approval-mode",
        "--allowed-tools",
        "--policy",
        "--admin-policy",
        "--yolo",
        "-y",
        "--worktree",
        "-w",
        "--sandbox",
        "-s",
        "--acp",
        "--screen-reader",
    ],
    account: &[
        "GEMINI_CLI_HOME",
        "GEMINI_API_KEY",
        "GOOGLE_API_KEY",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_PROJECT",
        "GOOGLE_GENAI_USE_VERTEXAI",
    ],
    markers: &[
        "GEMINI_CLI",
        "GEMINI_CLI_IN_SHELL",
        "GEMINI_CLI_NESTED_SESSION",
        "GEMINI_CLI_NO_RELAUNCH",
    ],
    replaced: &[home::HOME, home::TRUST],
    tools: &[
        ("read_file", "Read"),
        ("read_many_files", "Read"),
        ("list_directory", "Glob"),
        ("glob", "Glob"),
        ("grep_search", "Grep"),
        ("run_shell_command", "Bash"),
        ("list_background_processes", "Bash"),
        ("read_background_output", "Bash"),
        ("replace", "Edit"),
        ("write_file", "Write"),
        ("web_fetch", "WebFetch"),
        ("google_web_search", "WebSearch"),
        ("invoke_agent", "Agent"),
        ("activate_skill", "Skill"),
        ("ask_user", "AskUserQuestion"),
        ("write_todos", HARMLESS),
        ("update_topic", HARMLESS),
    ],
    team_tools: "mcp_paneteam_",
    takes_effort: false,
    check_more: home::check,
    can_resume: |conversation| transcript::has_response(&conversation.transcript),
    prepare: |setup, command| Ok(Box::new(session::Session::prepare(setup, command)?)),
};
