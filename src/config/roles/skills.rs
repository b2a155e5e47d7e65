//! This module finds a role's `skills` as Claude Code does, and copies their text into the prompt.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders::ClaudeFolders;
use super::front_matter::{self, items};
use crate::model::{Refusal, Role, limits, text};

pub fn preload(role: &mut Role, value: &Value, folders: &ClaudeFolders) -> Result<(), Refusal> {
    let Some(names) = items(value) else {
        role.notes.push("`skills` has no effect, since it is not a list of names".into());
        return Ok(());
    };
    for name in names {
        let found = find(name, folders);
        folders.check_limits()?;
        let problem = match found.map(|path| (folders.read(&path), path)) {
            Some((Ok(contents), path)) => add(role, name, &contents, &path, &folders.team_folder),
            Some((Err(refusal), _)) => Some(format!("is not preloaded: {refusal}")),
            None => Some("is not preloaded: it is in no .claude/skills or .claude/commands".into()),
        };
        let name = text::line(name, 60);
        role.notes.extend(problem.map(|problem| format!("`{name}` in `skills` {problem}")));
        limits::check_size("the prompt with its `skills`", role.prompt.len())?;
    }
    Ok(())
}

/// Adds the skill to the prompt. Returns a note if the skill was left out, or works only in part.
fn add(role: &mut Role, name: &str, contents: &str, path: &Path, team: &Path) -> Option<String> {
    let keys = front_matter::parse(contents).map(|(keys, _)| keys).unwrap_or_default();
    if keys.get("disable-model-invocation").is_some_and(|it| *it == true || it == "true") {
        return Some("is not preloaded: it sets disable-model-invocation".into());
    }
    let dir = path.parent().unwrap_or(path).to_string_lossy();
    let body = front_matter::split(contents)
        .map_or(contents.trim(), |(_, body)| body)
        .replace("$ARGUMENTS", "")
        .replace("${CLAUDE_SKILL_DIR}", &dir)
        .replace("${CLAUDE_PROJECT_DIR}", &team.to_string_lossy());
    role.prompt += &format!("\n\n# Skill: {name}\n\nIts files are in {dir}\n\n{body}");
    let has_commands =
        body.contains("```!") || body.split(char::is_whitespace).any(|word| word.starts_with("!`"));
    has_commands.then(|| "is preloaded as written: its !`commands` are not run".into())
}

/// Looks for a skill folder, then a command, then a skill with this name in its front matter.
fn find(name: &str, folders: &ClaudeFolders) -> Option<PathBuf> {
    let in_plugin = |plugin: &String| name.strip_prefix(plugin.as_str())?.strip_prefix(':');
    let name = folders.plugin.as_ref().and_then(in_plugin).unwrap_or(name);
    if name.contains('/') || name.contains("..") || name.starts_with(':') {
        return None;
    }
    let under = |path: String| folders.skill_folders().map(move |dir| dir.join(&path));
    let command = format!("commands/{}.md", name.replace(':', "/"));
    let mut by_path = under(format!("skills/{name}/SKILL.md")).chain(under(command));
    by_path.find(|path| path.is_file()).or_else(|| folders.skill_named(name))
}
