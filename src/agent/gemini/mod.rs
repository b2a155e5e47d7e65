//! Gemini CLI as a member.
//!
//! Only typing can start a turn. So we type a fixed line, and hooks add the mail to the prompt.

mod entries;
mod home;
mod hook;
mod links;
mod screen;
mod session;
mod transcript;

use super::invocation;

use super::profile::Profile;
use super::tool_guard::HARMLESS;
use crate::model::{AgentKind, PermissionMode};

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Gemini,
    title: "Gemini CLI",
    packages: &["@google/gemini-cli"],
    project_files: &[".gemini", "GEMINI.md"],
    tested: &[[0, 72, 0]],
    oldest: [0, 72, 0],
    login: "run `gemini` once, and log in",
    lacks_modes: &[PermissionMode::DontAsk, PermissionMode::Auto],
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
    typed_words: entries::typed_words,
    first_prompt: Some(|prompt| vec![format!("--prompt-interactive={prompt}")]),
    remove_markers: |env| {
        env.remove(&[&["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH"], &hook::NESTED[..]].concat());
        [home::HOME, home::TRUST].iter().for_each(|name| invocation::restore(env, name));
    },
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
    // Its hook reports a prompt and cannot answer it, and we type into no dialog.
    answers_prompts: false,
    check_more: home::check,
    can_resume: |conversation| transcript::has_response(&conversation.transcript),
    read_conversation: |conversation, _| Ok(entries::read(&conversation.transcript)),
    start: session::start,
    ..Profile::DEFAULTS
};
