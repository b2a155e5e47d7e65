//! The flags and files that make one Claude Code process a member.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::{EDITING_TOOLS, FINISHING_TOOLS, PID, SHELL_TOOL, SOCKET};
use super::settings::{Settings, uncommitted_rules};
use super::transcript::can_resume;
use super::{plan_mode, plugin, policy, role, sandbox, status_line, unused};
use crate::agent::{Setup, invocation};
use crate::config::Plugins;
use crate::model::{MemberSpec, Role, refuse};
use crate::os::{Environment, claude_settings, files};

/// Our MCP server's name.
const SERVER: &str = "paneteam";

/// In seconds, this is just under the longest time that a JavaScript timer can run.
const LISTENER_TIMEOUT: u32 = 2_000_000;

pub fn check(spec: &MemberSpec, env: &Environment) -> Result<()> {
    let name = &spec.name;
    invocation::check_flags(spec, &[], |flag| role::sets(spec, flag))?;
    let settings = Settings::load(&spec.folder, env);
    if let Some((file, key)) = settings.hooks_disabled() {
        let hint = match claude_settings::is_policy(file) {
            true => policy::ASK_ADMINISTRATOR,
            false => "remove it, or set it to false in the project's .claude/settings.local.json",
        };
        refuse!("{key} in {} turns off the hooks that {name} needs", file.display(); "{hint}");
    }
    policy::check(spec, &settings)
}

/// Returns `command` without its permission flags, since a spawned member gets a mode of its own.
pub fn inheritable(command: &[String]) -> Vec<String> {
    let is_value = |at: usize| at > 0 && command[at - 1] == "--permission-mode";
    let sets_mode = |word: &str| {
        word.starts_with("--permission-mode") || word == "--dangerously-skip-permissions"
    };
    let words = command.iter().enumerate().filter(|(at, word)| !is_value(*at) && !sets_mode(word));
    words.map(|(_, word)| word.clone()).collect()
}

/// Adds our flags, which a resumed conversation needs too. Returns whether they fork a
/// conversation.
pub fn configure(command: &mut Command, setup: &Setup<'_>, socket: &str) -> Result<bool> {
    let Setup { spec, team, member_dir, .. } = setup;
    let file = |name: &str, content: String| -> Result<_> {
        let path = member_dir.join(name);
        files::write(&path, content.as_bytes()).map(|_| path)
    };
    let args = ["mcp", "--runner", socket];
    let server = json!({ "command": setup.paneteam, "args": args, "alwaysLoad": true });
    command
        .arg("--mcp-config")
        .arg(file("mcp.json", json!({ "mcpServers": { SERVER: server } }).to_string())?);
    let mut settings = settings(setup, socket);
    if spec.sandbox {
        sandbox::configure(command, &mut settings, setup)?;
    }
    let deferred = if setup.leads { Vec::new() } else { unused::leave_out(&mut settings, setup) };
    role::configure(command, &mut settings, setup)?;
    plugin::configure(command, setup, socket, &deferred)?;
    command.arg("--settings").arg(file("settings.json", settings.to_string())?);
    // Session names are shared by the whole machine.
    command.arg("--name").arg(format!("{team}-{}", spec.name));
    command.args(spec.model.as_ref().map(|model| format!("--model={model}")));
    command.args(spec.permission_mode.map(|mode| format!("--permission-mode={mode}")));
    let had_prompt = member_dir.join("prompt.md").exists();
    let prompt = spec.instructions();
    if let Some(prompt) = &prompt {
        command.arg("--append-system-prompt-file").arg(file("prompt.md", prompt.clone())?);
    }
    let own = setup.conversation.as_ref().filter(|it| can_resume(it));
    let fork = setup.fork.as_ref().filter(|_| own.is_none());
    if let Some(id) = own.map(|conversation| &conversation.id).or(fork) {
        command.args(["--resume", id]).args(fork.map(|_| "--fork-session"));
        if had_prompt || prompt.is_some() || own.is_none_or(|it| it.forked_at.is_some()) {
            // Without this, the system prompt that the conversation began with would stay in force.
            command.args(["--system-prompt-snapshot", "off"]);
        }
    }
    Ok(fork.is_some())
}

fn settings(setup: &Setup<'_>, socket: &str) -> Value {
    let hook = |flags: &[&str]| json!({ "type": "command", "command": setup.paneteam, "args": ([&["hook", socket], flags].concat()) });
    let (report, start) = (hook(&[]), hook(&["--env", PID, "--env", SOCKET]));
    // This hook waits, while the dialog is open, for an answer from outside the pane. See
    // `prompts`.
    let mut ask = report.clone();
    ask["timeout"] = LISTENER_TIMEOUT.into();
    // These tools run in parallel, so several dialogs can be open. This hook tells us which call
    // has run, and when a shell command has ended.
    let mut ran = json!({ "matcher": "^(Bash|Read|Glob|Grep|WebFetch|WebSearch|mcp__(?!paneteam__).*)$", "hooks": [report] });
    ran["hooks"][0]["async"] = true.into();
    // This hook waits in the background for mail, and wakes the model with it. See `route`.
    let listen = json!({
        "type": "command", "command": setup.paneteam, "args": ["hook", socket, "--listen"],
        "asyncRewake": true, "timeout": LISTENER_TIMEOUT,
        "rewakeSummary": "Team mail", "rewakeMessage": "Mail from your team:",
    });
    let checked = format!(
        "SendMessage|mcp__paneteam__spawn_teammate|{SHELL_TOOL}|{}",
        EDITING_TOOLS.join("|")
    );
    let checked = checked + "|" + plan_mode::TOOLS;
    let has_worktree = setup.spec.worktree.is_some();
    let limits =
        |kind| if has_worktree { uncommitted_rules(&setup.spec.folder, kind) } else { Vec::new() };
    let review = review_rule(setup);
    let rules = setup.spec.allow.iter().chain(&review).map(String::as_str);
    let allow: Vec<_> = [Role::TEAM_TOOLS].into_iter().chain(rules).collect();

    let finished = json!({ "matcher": FINISHING_TOOLS.join("|"), "hooks": [report] });
    let after_calls =
        Vec::from_iter([&ran].into_iter().chain(may_end_turns(setup).then_some(&finished)));
    json!({
        // A variable set here overrides the user's settings. One in the environment would not.
        "env": { "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "0" },
        // Without this, the Left key on an empty prompt moves the conversation out of the pane.
        "disableAgentView": true,
        "statusLine": status_line::setting(setup, socket),
        "permissions": { "allow": allow, "deny": limits("deny"), "ask": limits("ask") },
        "hooks": {
    "SessionStart": [{ "hooks": [start, listen] }],
            "UserPromptSubmit": [{ "hooks": [report, listen] }],
            "Stop": [{ "hooks": [report] }],
            "StopFailure": [{ "hooks": [report] }],
            "PermissionRequest": [{ "hooks": [ask] }],
            "PostToolUse": after_calls,
            "PostToolUseFailure": [ran],
            "PreToolUse": [{ "matcher": checked, "hooks": [hook(&["--guard"])] }],
        },
    })
}

/// A turn that our hook ends would skip the `Stop` hooks of the user's and of their plugins.
fn may_end_turns(Setup { spec, env, .. }: &Setup<'_>) -> bool {
    let has_hooks = |groups: &Value| groups.as_array().is_some_and(|it| !it.is_empty());
    !Settings::load(&spec.folder, env).values("/hooks/Stop").any(|(_, it)| has_hooks(it))
        && !Plugins::load(&spec.folder, env).hooks("Stop").any(|(_, _, it)| has_hooks(it))
        && spec.role.as_ref().is_none_or(|role| !role.hooks.contains_key("Stop"))
}

/// Returns a rule that lets a member read the team's checkout, which is a copy of the project.
/// There is none if the user limits reading, since those limits would not cover the copy.
fn review_rule(setup: &Setup<'_>) -> Option<String> {
    let checkout = setup.env.path(crate::os::paths::CHECKOUT_VARIABLE)?;
    let is_limited = Settings::load(&setup.spec.folder, setup.env).limits_reading();
    (!is_limited).then(|| format!("Read(/{}/**)", checkout.display()))
}
