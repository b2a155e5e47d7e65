//! Pi as a member.
//!
//! An extension, named on the command line, does what is asked of it over the runner's socket. Pi asks
//! for no permission by itself, so the extension enforces the member's mode too.

mod entries;
mod launch;
mod settings;
mod trust;

use super::invocation;
use super::profile::Profile;
use super::tool_guard::HARMLESS;
use crate::model::{AgentKind, PermissionMode};

/// These are matched as whole words, since Pi has no clusters: `-nc` is a flag of its own.
const OUR_SHORT_FLAGS: [&str; 3] = ["-c", "-r", "-p"];

pub const PROFILE: Profile = Profile {
    agent: AgentKind::Pi,
    title: "Pi",
    packages: &["@earendil-works/pi-coding-agent"],
    oldest: [1, 12, 0],
    tested: &[[1, 12, 0]],
    project_files: &[".pi", ".agents", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md"],
    login: "log in with `pi auth login PROVIDER`",
    lacks_modes: &[PermissionMode::Auto],
    our_flags: &[
        "--continue",
        "--resume",
        "--session",
        "--session-id",
        "--no-session",
        "--fork",
        "--print",
        "--mode",
        "--export",
        "--model",
        "--paneteam-socket",
    ],
    account: &[
        "PI_CODING_AGENT_DIR",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_OAUTH_TOKEN",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
        "GEMINI_API_KEY",
    ],
    remove_markers: |env| {
        if env.get("AI_AGENT").is_some_and(|agent| agent == "pi") {
            env.remove(&["AI_AGENT"]);
        }
        env.remove(&["PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"]);
        env.remove(&["PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"]);
    },
    tools: &[
        ("read", "Read"),
        ("find", "Glob"),
        ("ls", "Glob"),
        ("grep", "Grep"),
        ("bash", "Bash"),
        ("powershell", "Bash"),
        ("edit", "Edit"),
        ("write", "Write"),
        // A script can send data to other models. Its tool calls are checked in their turn.
        ("codemode", "WebFetch"),
        ("tool_search", HARMLESS),
    ],
    takes_effort: true,
    // After `--`, Pi would take our flags for a prompt, and run with no extension.
    check_more: |spec, _| {
        invocation::check_flags(spec, &[], |word| word == "--" || OUR_SHORT_FLAGS.contains(&word))
    },
    can_resume: |conversation| conversation.transcript.is_file(),
    read_conversation: |conversation, _| Ok(entries::read(&conversation.transcript)),
    opening_question: trust::question,
    start: launch::start,
    ..Profile::DEFAULTS
};
