//! The hook that checks each of Codex's patches against territories and holds, and that lets us
//! take a snapshot and guard the stash before each of its shell commands.
//!
//! Codex runs a hook only once the user has trusted its exact text, and we never answer for them.
//! So the text is the same for every member and names variables, and one answer holds for all teams.

use std::mem::replace;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::agent::hook_call::{HookCall, WaitingHook};
use crate::agent::tool_guard::ToolGuard;
use crate::agent::{Activity, Host, json};
use crate::model::Need;

/// The key in Codex's settings, and its value in TOML. With `onFailure`, a hook that cannot run
/// refuses the call. A change to this text makes Codex ask every user again.
pub const KEY: &str = "hooks.PreToolUse";
const HOOKS: &str = r#"[{ matcher = "^(apply_patch|Bash)$", hooks = [{ type = "command", command = '"$PANETEAM_PROGRAM" hook "$PANETEAM_SOCKET" --guard', onFailure = "block" }] }]"#;
const SHELL_TOOL: &str = "Bash";
const PROGRAM: &str = "PANETEAM_PROGRAM";
const SOCKET: &str = "PANETEAM_SOCKET";

/// Each of these starts a line of a patch that names a file.
const FILE_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Delete File: ", "*** Update File: ", "*** Move to: "];

/// What Codex last said of our hook.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HookState {
    Unknown,
    Active,
    Untrusted,
    Disabled,
}

#[derive(Deserialize)]
struct Input {
    cwd: PathBuf,
    tool_name: String,
    tool_input: ToolInput,
}

#[derive(Deserialize)]
struct ToolInput {
    /// This is a shell command or a patch.
    command: String,
}

/// Returns the value of [`KEY`] for a Codex with these arguments.
///
/// Codex runs the hooks of its settings files beside ours, but of its `-c` flags only the last one
/// counts. So the user's own are repeated here. They come first, since Codex saves its trust in a
/// hook by position.
pub fn definition<'a>(args: impl IntoIterator<Item = &'a str>) -> Result<toml::Value> {
    let mut previous = "";
    let settings = args.into_iter().filter_map(|arg| match replace(&mut previous, arg) {
        "-c" | "--config" => Some(arg),
        _ => ["--config=", "-c=", "-c"].iter().find_map(|flag| arg.strip_prefix(flag)),
    });
    let mut hooks = settings.filter_map(hooks_in).last().unwrap_or_default();
    hooks.extend(hooks_in(&format!("{KEY}={HOOKS}")).context("our hook is not valid TOML")?);
    Ok(hooks.into())
}

fn hooks_in(setting: &str) -> Option<Vec<toml::Value>> {
    let table: toml::Value = toml::from_str(setting).ok()?;
    KEY.split('.').try_fold(&table, |value, name| value.get(name))?.as_array().cloned()
}

/// This must come before the subcommand, where a `-c` flag would replace all of the user's.
pub fn configure(server: &mut Command, definition: &toml::Value, program: &str, socket: &Path) {
    server.env(PROGRAM, program).env(SOCKET, socket).arg("-c").arg(format!("{KEY}={definition}"));
}

/// Returns the answer to a `hooks/list` request without our hook, and `None` for any other message.
pub fn list_without_ours(message: &Value) -> Option<Value> {
    const LIST: &str = "/result/data/0/hooks";
    let others = message.pointer(LIST)?.as_array()?.iter().filter(|hook| !is_ours(hook));
    let mut shown = message.clone();
    *shown.pointer_mut(LIST)? = others.cloned().collect();
    Some(shown)
}

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|it| it.contains(SOCKET))
}

pub fn answer(call: &HookCall, hook: WaitingHook, guard: &ToolGuard, host: &dyn Host) {
    let refusal = match json::parse_or_log::<Input>(&call.input, "read a hook's input") {
        Some(Input { tool_name, tool_input, .. }) if tool_name == SHELL_TOOL => {
            host.before_command(&tool_input.command)
        }
        Some(Input { cwd, tool_input, .. }) => {
            let files = Vec::from_iter(files_in(&tool_input.command).map(|file| cwd.join(file)));
            guard.refusal("apply_patch", &files, host)
        }
        None => Some("paneteam cannot read this call.".to_owned()),
    };
    match refusal {
        Some(refusal) => hook.print_error(refusal),
        None => hook.print(None),
    }
}

/// Codex allows space around a header, except that within an update a line that starts with a space
/// is the file's own text.
fn files_in(patch: &str) -> impl Iterator<Item = &str> {
    let mut is_in_update = false;
    patch.lines().filter_map(move |line| {
        let line = if is_in_update { line.trim_end() } else { line.trim() };
        let header = FILE_HEADERS.into_iter().find(|header| line.starts_with(*header))?;
        is_in_update = matches!(header, "*** Update File: " | "*** Move to: ");
        line.strip_prefix(header)
    })
}

impl HookState {
    /// Reads the result of a `hooks/list` request, and returns `None` for any other result.
    pub fn listed_in(result: &Value) -> Option<Self> {
        let hooks = result["data"][0]["hooks"].as_array()?;
        Some(match hooks.iter().find(|hook| is_ours(hook)).filter(|hook| hook["enabled"] == true) {
            Some(hook) if hook["trustStatus"] == "trusted" => Self::Active,
            Some(_) => Self::Untrusted,
            None => Self::Disabled,
        })
    }

    /// Returns the state of a member that waits for the user to let the hook run.
    pub fn blocker(self) -> Option<Activity> {
        let reason = match self {
            Self::Unknown | Self::Active => return None,
            Self::Untrusted => {
                "Codex asks whether to trust the hook by which paneteam checks its edits; answer in its pane, or use /hooks there"
            }
            Self::Disabled => {
                "Codex has turned off the hook by which paneteam checks its edits; turn it on with /hooks or features.hooks, or give this member a worktree"
            }
        };
        Some(Activity::waiting(Need::Dialog, reason))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::properties::seeded;

    #[test]
    fn only_a_trusted_and_enabled_hook_of_ours_is_active() {
        let command = &json!(definition([]).unwrap()[0]["hooks"][0]["command"]);
        for (command, enabled, trust, expected) in [
            (command, true, "trusted", HookState::Active),
            (command, true, "modified", HookState::Untrusted),
            (command, false, "trusted", HookState::Disabled),
            (&json!("the user's own"), true, "trusted", HookState::Disabled),
        ] {
            let hook = json!({ "command": command, "enabled": enabled, "trustStatus": trust });
            let result = json!({ "data": [{ "hooks": [hook] }] });
            assert_eq!(HookState::listed_in(&result), Some(expected));
        }
        assert_eq!(HookState::listed_in(&json!({ "data": [{ "id": "a model" }] })), None);
    }

    #[test]
    fn the_hooks_in_the_users_flags_come_before_ours() {
        let ours = definition([]).unwrap()[0].clone();
        for (args, expected) in [
            ("-c hooks.PreToolUse=[1,2]", &[1, 2][..]),
            ("--config hooks={PreToolUse=[1]} -c model=big", &[1]),
            ("-chooks.PreToolUse=[1] --config=hooks.PreToolUse=[2]", &[2]),
            ("-c hooks.Stop=[1] -m hooks.PreToolUse=[2] -c", &[]),
        ] {
            let hooks = expected.iter().map(|&it| toml::Value::Integer(it)).chain([ours.clone()]);
            assert_eq!(definition(args.split(' ')).unwrap(), Vec::from_iter(hooks).into());
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_file_of_a_patch_is_found_and_none_in_its_text(
            files in vec((0..4usize, "[a-z/][a-z /*]{0,6}[a-z]"), 0..5),
        ) {
            let hunks = files.iter().map(|(kind, file)| {
                let text = ["+*** Add File: text\n", "", " *** Add File: text\n", "-*** Move to: text\n"];
                format!("{}{file} \r\n{}", FILE_HEADERS[*kind], text[*kind])
            });
            let patch = format!("*** Begin Patch\n {}*** End Patch", String::from_iter(hunks));
            prop_assert_eq!(Vec::from_iter(files_in(&patch)), Vec::from_iter(files.iter().map(|it| &it.1)));
        }
    }
}
