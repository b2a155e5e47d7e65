//! Claude Code's hook protocol: what a hook is given, and what it prints back.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::framing;
use super::signal::Signal;
use super::transcript::EDITING_TOOLS;
use crate::agent::json;
use crate::model::{limits, text};

/// Claude Code passes on 10,000 characters of a hook's context.
pub const CONTEXT_LIMIT: usize = 10_000;

#[derive(Debug, Deserialize)]
#[serde(tag = "hook_event_name")]
enum Input {
    SessionStart {
        session_id: String,
        transcript_path: PathBuf,
    },
    UserPromptSubmit {
        prompt: String,
        permission_mode: Option<String>,
    },
    PreToolUse {
        tool_name: String,
        tool_input: Value,
        permission_mode: Option<String>,
    },
    PermissionRequest {
        tool_name: String,
        tool_input: Value,
    },
    #[serde(alias = "PostToolUseFailure")]
    PostToolUse {
        tool_name: String,
        tool_input: Value,
    },
    Stop {
        last_assistant_message: Option<String>,
    },
    StopFailure {
        error: Option<String>,
        /// What the pane shows, such as when a limit resets.
        last_assistant_message: Option<String>,
    },
    #[serde(other)]
    Other,
}

/// What a hook needs from the team.
pub enum Need<'a> {
    Briefing,
    /// The model is about to change this file.
    Edit(&'a Path),
    /// The model has called Claude Code's own `SendMessage`.
    Send {
        to: &'a str,
        text: &'a str,
    },
}

/// Handles one hook call, and returns what to print. `ask` meets a [`Need`]: with the briefing, or
/// the reason to refuse an edit, or the message's id, which a recipient outside the team has not.
pub fn answer(
    input: &[u8],
    runner: &Path,
    ask: impl FnOnce(Need<'_>) -> Result<Option<String>>,
) -> Result<Option<Value>> {
    // A runner that is gone is about to be replaced, along with this process.
    let tell = |signal: Signal| drop(signal.send(runner));
    let input = match json::parse(input) {
        // Claude Code would take an error for leave to go ahead.
        Err(error) if json::names_event(input, "PreToolUse") => {
            return Ok(Some(deny(format!("paneteam cannot read this call: {error}"))));
        }
        parsed => parsed?,
    };
    Ok(match input {
        Input::SessionStart { session_id: conversation, transcript_path: transcript } => {
            let briefing = ask(Need::Briefing);
            let pid = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok());
            let socket = std::env::var_os("CLAUDE_CODE_MESSAGING_SOCKET").map(PathBuf::from);
            tell(Signal::Started { conversation, transcript, pid, socket });
            briefing?
                .map(|briefing| specific("SessionStart", json!({ "additionalContext": briefing })))
        }
        Input::UserPromptSubmit { prompt, permission_mode } => {
            let (by_person, mail) =
                (framing::is_typed(&prompt), framing::labelled(&prompt).collect());
            tell(Signal::Prompted { at: Timestamp::now(), by_person, mode: permission_mode, mail });
            framing::caption(&prompt).map(|caption| json!({ "systemMessage": caption }))
        }
        Input::PreToolUse { tool_name, tool_input, .. } if tool_name == "SendMessage" => {
            redirect(tool_input, runner, ask)
        }
        Input::PreToolUse { tool_name, tool_input, .. }
            if EDITING_TOOLS.contains(&tool_name.as_str()) =>
        {
            let path = tool_input["file_path"].as_str().or(tool_input["notebook_path"].as_str());
            let refusal = path.and_then(|path| ask(Need::Edit(path.as_ref())).transpose());
            refusal.map(|it| deny(it.unwrap_or_else(|error| format!("Not changed: {error:#}"))))
        }
        // Before a spawn, which takes the mode on. A person may have changed it in this turn.
        Input::PreToolUse { permission_mode, .. } => {
            tell(Signal::Mode { mode: permission_mode });
            None
        }
        Input::PermissionRequest { tool_name, tool_input } => {
            let answer = ask_runner(
                &Signal::Asks { tool: text::line(&tool_name, 80), input: tool_input },
                runner,
            );
            let decision = answer.and_then(|answer| answer.parse().ok()).map(|allow| match allow {
                true => json!({ "behavior": "allow" }),
                false => json!({ "behavior": "deny", "message": "The user has denied this call." }),
            });
            decision.map(|decision| specific("PermissionRequest", json!({ "decision": decision })))
        }
        Input::PostToolUse { tool_name: tool, tool_input: input } => {
            tell(Signal::Ran { tool, input });
            None
        }
        Input::Stop { last_assistant_message } => {
            let answer = last_assistant_message.unwrap_or_default();
            tell(Signal::Stopped {
                answer: text::opening(&answer, limits::TEXT / 2, "cut short").into(),
            });
            None
        }
        Input::StopFailure { error, last_assistant_message } => {
            let words: Vec<_> = error.into_iter().chain(last_assistant_message).collect();
            tell(Signal::Failed { error: text::line(&words.join(": "), 160) });
            None
        }
        Input::Other => None,
    })
}

/// Waits until the runner has mail to pass on. `None` if another listener has taken over.
pub fn listen(runner: &Path) -> Option<String> {
    ask_runner(&Signal::Listening, runner)
}

/// `None` if the runner hangs up with no answer.
fn ask_runner(signal: &Signal, runner: &Path) -> Option<String> {
    std::io::read_to_string(signal.send(runner).ok()?).ok().filter(|answer| !answer.is_empty())
}

/// Posts a `SendMessage` to a teammate as mail. The call itself goes on to the runner's socket, so
/// that the model sees it succeed.
fn redirect(
    mut call: Value,
    runner: &Path,
    ask: impl FnOnce(Need<'_>) -> Result<Option<String>>,
) -> Option<Value> {
    let (to, text) = (call["to"].as_str()?, call["message"].as_str()?);
    Some(match ask(Need::Send { to: &framing::addressee(to), text }).transpose()? {
        Ok(_) => {
            call["to"] = format!("uds:{}", runner.display()).into();
            specific("PreToolUse", json!({ "permissionDecision": "allow", "updatedInput": call }))
        }
        Err(error) => deny(format!("Not sent: {error:#}")),
    })
}

fn deny(reason: String) -> Value {
    specific(
        "PreToolUse",
        json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
    )
}

fn specific(event: &str, mut output: Value) -> Value {
    output["hookEventName"] = event.into();
    json!({ "hookSpecificOutput": output })
}
