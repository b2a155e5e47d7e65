//! A role's `skills`: finding each as Claude Code does, and copying its text into the prompt.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::front_matter::{self, items};
use super::library::Library;
use crate::model::{Refusal, Role, limits, text};

pub fn preload(role: &mut Role, value: &Value, library: &Library) -> Result<(), Refusal> {
    let Some(names) = items(value) else {
        role.notes.push("`skills` has no effect, since it is not a list of names".into());
        return Ok(());
    };
    for name in names {
        let found = find(name, library);
        library.check_limits()?;
        let flaw = match found.map(|path| (library.read(&path), path)) {
            Some((Ok(contents), path)) => add(role, name, &contents, &path, library),
            Some((Err(refusal), _)) => Some(format!("is not preloaded: {refusal}")),
            None => Some("is not preloaded: it is in no .claude/skills or .claude/commands".into()),
        };
        let name = text::line(name, 60);
        role.notes.extend(flaw.map(|flaw| format!("`{name}` in `skills` {flaw}")));
        limits::check_size("the prompt with its `skills`", role.prompt.len())?;
    }
    Ok(())
}

/// Returns what there is to note about it.
fn add(
    role: &mut Role,
    name: &str,
    contents: &str,
    path: &Path,
    library: &Library,
) -> Option<String> {
    let keys = front_matter::parse(contents).map(|(keys, _)| keys).unwrap_or_default();
    if keys.get("disable-model-invocation").is_some_and(|it| *it == true || it == "true") {
        return Some("is not preloaded: it sets disable-model-invocation".into());
    }
    let dir = path.parent().unwrap_or(path).to_string_lossy();
    let body = front_matter::split(contents)
        .map_or(contents.trim(), |(_, body)| body)
        .replace("$ARGUMENTS", "")
        .replace("${CLAUDE_SKILL_DIR}", &dir)
        .replace("${CLAUDE_PROJECT_DIR}", &library.folder.to_string_lossy());
    role.prompt += &format!("\n\n# Skill: {name}\n\nIts files are in {dir}\n\n{body}");
    let has_commands =
        body.contains("```!") || body.split(char::is_whitespace).any(|word| word.starts_with("!`"));
    has_commands.then(|| "is preloaded as written: its !`commands` are not run".into())
}

/// By its folder's name, or as a command, or else by the name in its front matter.
fn find(name: &str, library: &Library) -> Option<PathBuf> {
    if name.contains('/') || name.contains("..") || name.starts_with(':') {
        return None;
    }
    let under = |path: String| library.skill_places().map(move |dir| dir.join(&path));
    let command = format!("commands/{}.md", name.replace(':', "/"));
    let mut by_path = under(format!("skills/{name}/SKILL.md")).chain(under(command));
    by_path.find(|path| path.is_file()).or_else(|| library.skill_that_says(name))
}
