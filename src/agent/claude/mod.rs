//! Claude Code as a member.
//!
//! It is set up by flags alone, for that one process, and none of the user's files is changed.
//! Tests against the real program check each assumption that we make here.

mod conversations;
mod entries;
mod framing;
mod gates;
mod hook;
mod launch;
mod meter;
pub mod native;
mod opening;
mod plan_mode;
mod plugin;
mod policy;
mod prompts;
mod role;
mod route;
mod sandbox;
mod session;
mod settings;
mod start_up;
mod status_line;
mod subscription;
mod transcript;
mod turn_watcher;
mod unused;

pub use conversations::find_conversation;
pub use gates::gates;
pub use opening::is_trusted;
pub use settings::teammate_mode;

use super::profile::Profile;
use crate::model::AgentKind;
use crate::os::Environment;

pub(super) const PROFILE: Profile = Profile {
    agent: AgentKind::Claude,
    title: "Claude Code",
    package: "@anthropic-ai/claude-code",
    upgrade_command: Some("claude update"),
    // This is the version that the tests run on.
    oldest: [2, 1, 358],
    login: if cfg!(target_os = "macos") {
        // A tmux server that was first started over ssh finds the login Keychain locked.
        "log in with /login in its pane; if tmux was started over ssh, run `security unlock-keychain` in it instead, and restart the member"
    } else {
        "log in with /login in its pane"
    },
    takes_every_setting: true,
    our_flags: &[
        "--settings",
        "--session-id",
        "--resume",
        "-r",
        "--continue",
        "-c",
        "--print",
        "-p",
        "--bare",
        "--safe-mode",
        "--bg",
        "--background",
    ],
    account: &[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "AWS_PROFILE",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CONFIG_DIR",
    ],
    remove_markers,
    waits_out: subscription::waits_out,
    sandbox_helpers: Some(&["socat"]),
    check_more: launch::check,
    opening_question: opening::question,
    inheritable: launch::inheritable,
    can_resume: transcript::can_resume,
    read_conversation: |conversation, _| Ok(entries::read(&conversation.transcript)),
    typed_words: entries::typed_words,
    first_prompt: Some(|prompt| vec!["--".to_owned(), prompt]),
    start: session::start,
    ..Profile::DEFAULTS
};

/// The variables by which Claude Code marks its children have names that start like these.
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

fn remove_markers(env: &mut Environment) {
    // Its shell tool also disables git's editor.
    let no_editor = env.get("CLAUDECODE").is_some()
        && env.get("GIT_EDITOR").is_some_and(|editor| editor == "true");
    env.remove_if(|name| {
        MARKERS.iter().any(|marker| name.starts_with(marker)) || (no_editor && name == "GIT_EDITOR")
    });
}

#[test]
fn the_oldest_version_that_we_accept_is_the_one_that_the_tests_run_on() {
    let pinned = include_str!("../../../tests/kit/claude-code-version");
    assert_eq!(crate::model::text::version(pinned.trim()), Some(PROFILE.oldest));
}
