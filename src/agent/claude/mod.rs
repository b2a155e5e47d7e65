//! Claude Code as a member.
//!
//! All set-up is by flags, for that one process; none of the user's files is changed. Each thing
//! assumed here of Claude Code is held by a test against the real program.

mod conversations;
mod framing;
mod gates;
pub mod hook;
mod launch;
pub mod native;
mod prompts;
mod role;
mod route;
mod session;
mod settings;
mod signal;
mod transcript;
mod turns;

pub use conversations::find_conversation;
pub use gates::gates;
pub use launch::{can_resume, check, inheritable, version};
pub use session::Session;
pub use settings::{opening_question, teammate_mode};
pub use signal::report_tools;

use crate::os::Environment;

pub const ACCOUNT_VARIABLES: [&str; 9] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "AWS_PROFILE",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CONFIG_DIR",
];

/// The starts of the names of the variables by which Claude Code marks its children.
const MARKERS: [&str; 15] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_PERSONS_",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_",
    // Claude Code's own task tools enforce nothing, so a member must not get the team's list.
    "CLAUDE_CODE_TASK_LIST_ID",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
];

pub fn remove_markers(env: &mut Environment) {
    // Its shell tool also disables git's editor.
    let no_editor = env.get("CLAUDECODE").is_some()
        && env.get("GIT_EDITOR").is_some_and(|editor| editor == "true");
    env.remove_if(|name| {
        MARKERS.iter().any(|marker| name.starts_with(marker)) || (no_editor && name == "GIT_EDITOR")
    });
}
