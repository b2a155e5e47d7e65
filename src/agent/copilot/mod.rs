//! GitHub Copilot CLI as a member.
//!
//! A plugin, named in a flag for that one process, holds an extension that talks to the runner. None
//! of the user's files is changed.

mod entries;
mod launch;
mod opening;
mod user_files;

use super::invocation;
use super::profile::Profile;
use super::tool_guard::HARMLESS;
use crate::model::{AgentKind, PermissionMode};

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Copilot,
    title: "Copilot CLI",
    packages: &["@github/copilot"],
    project_files: &[
        ".github/copilot",
        ".github/copilot-instructions.md",
        ".github/hooks",
        ".github/instructions",
        ".mcp.json",
        "AGENTS.md",
    ],
    oldest: [1, 0, 102],
    tested: &[[1, 0, 102]],
    login: "log in with `copilot login`",
    lacks_modes: &[PermissionMode::Auto],
    our_flags: &[
        "--prompt",
        "-p",
        "--interactive",
        "-i",
        "--resume",
        "-r",
        "--continue",
        "--session-id",
        "--connect",
        "--acp",
        "--server",
        "--ui-server",
        "--headless",
        "--embedded-host",
        "--ahp-host",
        "--remote",
        "--cloud",
        "--experimental",
        "-C",
        "--worktree",
        "-w",
        "--model",
        "--mode",
        "--plan",
        "--autopilot",
        "--yolo",
        "--allow-all",
        "--allow-all-tools",
        "--allow-all-paths",
        "--allow-all-urls",
        "--allow-tool",
        "--assisted-approval",
        "--available-tools",
    ],
    account: &[
        user_files::HOME,
        "COPILOT_GITHUB_TOKEN",
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "COPILOT_PROVIDER_BASE_URL",
        "COPILOT_PROVIDER_API_KEY",
        "COPILOT_PROVIDER_BEARER_TOKEN",
    ],
    remove_markers: |env| {
        env.remove(&[
            "COPILOT_CLI",
            "COPILOT_AGENT_SESSION_ID",
            "COPILOT_LOADER_PID",
            "COPILOT_CLI_BINARY_VERSION",
            "COPILOT_CLI_RESOLVED_DIST_DIR",
        ]);
        invocation::restore(env, launch::FEATURES);
        invocation::restore(env, user_files::ALLOW_ALL);
    },
    tools: &[
        ("view", "Read"),
        ("lsp", "Read"),
        ("glob", "Glob"),
        ("grep", "Grep"),
        ("rg", "Grep"),
        ("bash", "Bash"),
        ("read_bash", "Bash"),
        ("write_bash", "Bash"),
        ("stop_bash", "Bash"),
        ("list_bash", "Bash"),
        ("edit", "Edit"),
        ("create", "Write"),
        ("apply_patch", "Edit"),
        ("apply_patch", "Write"),
        ("str_replace_editor", "Edit"),
        ("str_replace_editor", "Write"),
        ("web_fetch", "WebFetch"),
        ("web_search", "WebSearch"),
        ("task", "Agent"),
        ("read_agent", "Agent"),
        ("write_agent", "Agent"),
        ("list_agents", "Agent"),
        ("skill", "Skill"),
        ("ask_user", "AskUserQuestion"),
        ("exit_plan_mode", HARMLESS),
        ("task_complete", HARMLESS),
        // This is the session's own database, which holds its list of things to do.
        ("sql", HARMLESS),
    ],
    team_tools: "paneteam-",
    takes_effort: true,
    can_resume: |conversation| entries::has_prompt(&conversation.transcript),
    read_conversation: |conversation, _| Ok(entries::read(&conversation.transcript).collect()),
    opening_question: opening::question,
    start: launch::start,
    ..Profile::DEFAULTS
};
