//! From a role file's keys to a role.
//!
//! No key is dropped in silence. One that would limit the member and cannot be honoured refuses the
//! role; any other that has no effect gets a note.

use std::path::Path;

use serde_json::Value;

use super::front_matter::{self, words};
use super::library::Library;
use super::{hooks, skills, tools};
use crate::model::{Refusal, Role, closest, permission, refuse, text};

const HONOURED: [&str; 11] = [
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
const FOR_SUBAGENTS: [&str; 5] = ["color", "background", "memory", "maxTurns", "initialPrompt"];
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

pub fn role(contents: &str, path: &Path, library: &Library) -> Result<Role, Refusal> {
    let (keys, body) = front_matter::parse(contents)?;
    let required = |key: &str| match keys.get(key).and_then(words) {
        Some(words) => Ok(words.to_owned()),
        None => {
            refuse!("it has no `{key}`"; "add a line such as `{key}: \"...\"` to its front matter")
        }
    };
    let mut role = Role {
        name: required("name")?,
        // Claude Code writes a description's line breaks so.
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
            "skills" => skills::preload(&mut role, value, library)?,
            "model" => model(&mut role, value),
            "effort" => effort(&mut role, value),
            "permissionMode" => {
                let mode = permission::parse(&shown(value)).map_err(|Refusal { cause, hint }| {
                    Refusal::new(format!("{cause} in `permissionMode`"), hint)
                });
                role.permission_mode = Some(mode?);
            }
            "isolation" if shown(value).eq_ignore_ascii_case("worktree") => role.isolated = true,
            "isolation" => refuse!(
                "`isolation: {}` cannot be honoured", shown(value);
                "write `isolation: worktree`, or remove that key"
            ),
            key if FOR_SUBAGENTS.contains(&key) => {
                role.notes.push(format!("`{key}` has no effect on a member"));
            }
            key => {
                let known = [&HONOURED[..], &FOR_SUBAGENTS].concat();
                // The key by which a skill lists tools, and nearer in spelling to the opposite one.
                let meant = if key.starts_with("allowed") { "tools" } else { key };
                role.notes.push(unknown("key", key, closest(meant, &known)));
            }
        }
    }
    for note in &mut role.notes {
        *note = format!("{}: {note}.", path.display());
    }
    Ok(role)
}

/// The note on a word that means nothing to us.
pub fn unknown(what: &str, word: &str, likely: Option<&str>) -> String {
    let guess = likely.map(|it| format!(" (it may be meant as `{it}`)")).unwrap_or_default();
    format!("the unknown {what} `{}` has no effect{guess}", text::line(word, 60))
}

fn model(role: &mut Role, value: &Value) {
    match words(value).filter(|name| !name.contains(char::is_control)) {
        Some(name) if name.eq_ignore_ascii_case("inherit") => {}
        Some(name) => role.model = Some(name.to_owned()),
        None => role.notes.push("`model` has no effect, since it is not a model's name".into()),
    }
}

fn effort(role: &mut Role, value: &Value) {
    role.effort = Some(shown(value).to_lowercase()).filter(|it| EFFORTS.contains(&it.as_str()));
    if role.effort.is_none() {
        role.notes
            .push(format!("`effort` has no effect unless it is one of {}", text::list(EFFORTS)));
    }
}

fn shown(value: &Value) -> String {
    text::line(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), 60)
}
