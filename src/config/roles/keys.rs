//! This module turns the keys of a role file into a role.
//!
//! No key is dropped silently. If an unsupported key would restrict the member, we refuse the role.
//! Any other key that has no effect gets a note.

use std::path::Path;

use serde_json::Value;

use super::folders::ClaudeFolders;
use super::front_matter::{Keys, non_blank, unknown_note};
use super::{hooks, skills, tools};
use crate::model::{PermissionMode, Refusal, Role, closest, refuse, text};

const SUPPORTED_KEYS: [&str; 11] = [
    "name",
    "description",
    "tools",
    "disallowedTools",
    "model",
    "effort",
    "permissionMode",
    "hooks",
    "mcpServers",
    "skills",
    "isolation",
];
const SUBAGENT_KEYS: [&str; 5] = ["color", "background", "memory", "maxTurns", "initialPrompt"];
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

pub fn role(
    keys: &Keys,
    body: &str,
    path: &Path,
    folders: &ClaudeFolders,
) -> Result<Role, Refusal> {
    let required = |key: &str| {
        let hint = format!("add a line such as `{key}: \"...\"` to its front matter");
        keys.get(key)
            .and_then(non_blank)
            .ok_or_else(|| Refusal::new(format!("it has no `{key}`"), hint))
    };
    let mut role = Role {
        name: required("name")?.to_owned(),
        // Claude Code writes the line breaks of a description as a backslash and an `n`.
        description: required("description")?.replace("\\n", "\n"),
        prompt: body.to_owned(),
        ..Role::default()
    };
    // `mcpServers` adds to this list, so it comes first.
    if let Some(value) = keys.get("tools") {
        tools::allow(&mut role, value)?;
    }
    for (key, value) in keys.iter().filter(|(_, value)| !value.is_null()) {
        match key.as_str() {
            "name" | "description" | "tools" => {}
            "disallowedTools" => tools::disallow(&mut role, value)?,
            "mcpServers" => tools::add_servers(&mut role, value),
            "hooks" => hooks::add(&mut role, value)?,
            "skills" => skills::preload(&mut role, value, folders)?,
            "model" => set_model(&mut role, value),
            "effort" => set_effort(&mut role, value),
            "permissionMode" => {
                let in_key =
                    |it: Refusal| Refusal::new(format!("{it} in `permissionMode`"), it.hint);
                role.permission_mode =
                    Some(PermissionMode::parse(&one_line(value)).map_err(in_key)?);
            }
            "isolation" if one_line(value).eq_ignore_ascii_case("worktree") => role.isolated = true,
            "isolation" => refuse!(
                "`isolation: {}` is not supported", one_line(value);
                "write `isolation: worktree`, or remove that key"
            ),
            key if SUBAGENT_KEYS.contains(&key) => {
                role.notes.push(format!("`{key}` has no effect on a member"));
            }
            key => {
                let known = [&SUPPORTED_KEYS[..], &SUBAGENT_KEYS].concat();
                // Skills call it `allowed-tools`, whose spelling is closer to `disallowedTools`.
                let meant = if key.starts_with("allowed") { "tools" } else { key };
                role.notes.push(unknown_note("key", key, closest(meant, &known)));
            }
        }
    }
    if let Some(value) = keys.get("tools") {
        tools::check_usable(&role, value)?;
    }
    for note in &mut role.notes {
        *note = format!("{}: {note}.", path.display());
    }
    Ok(role)
}

fn set_model(role: &mut Role, value: &Value) {
    match non_blank(value).filter(|name| !name.contains(char::is_control)) {
        Some(name) if name.eq_ignore_ascii_case("inherit") => {}
        Some(name) => role.model = Some(name.to_owned()),
        None => role.notes.push("`model` has no effect, since it is not a model's name".into()),
    }
}

fn set_effort(role: &mut Role, value: &Value) {
    role.effort = Some(one_line(value).to_lowercase()).filter(|it| EFFORTS.contains(&it.as_str()));
    if role.effort.is_none() {
        let choices = text::list(EFFORTS);
        role.notes.push(format!("`effort` has no effect unless it is one of {choices}"));
    }
}

fn one_line(value: &Value) -> String {
    text::line(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), 60)
}
