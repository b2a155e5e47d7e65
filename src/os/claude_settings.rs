//! Finds the files that hold Claude Code's settings.

use std::path::{Path, PathBuf};

use super::checkout::main_checkout;
use super::system::CLAUDE_POLICY;
use super::{Environment, files, paths};

/// Returns the files that may apply in `folder`, the strongest first.
pub fn files(folder: &Path, env: &Environment) -> Vec<PathBuf> {
    let project =
        ["settings.local.json", "settings.json"].map(|name| folder.join(".claude").join(name));
    // A worktree has the local settings of its main checkout.
    let inherited = main_checkout(folder).map(|main| main.join(".claude/settings.local.json"));
    policy_files().into_iter().chain(inherited).chain(project).chain(users_file(env)).collect()
}

/// Returns whether this is one of the files that an administrator manages.
pub fn is_policy(file: &Path) -> bool {
    Path::new(CLAUDE_POLICY).parent().is_some_and(|dir| file.starts_with(dir))
}

/// Returns whether this file can have come with a clone of the project.
pub fn is_projects(file: &Path, env: &Environment) -> bool {
    !is_policy(file) && users_file(env).is_none_or(|users| users != file)
}

/// Returns the file by which an administrator has fixed the MCP servers, if there is one.
pub fn managed_servers() -> Option<PathBuf> {
    Some(Path::new(CLAUDE_POLICY).with_file_name("managed-mcp.json")).filter(|it| it.exists())
}

fn users_file(env: &Environment) -> Option<PathBuf> {
    Some(paths::claude_dir(env).ok()?.join("settings.json"))
}

/// Each file in `managed-settings.d` overrides those before it, and the main file.
fn policy_files() -> Vec<PathBuf> {
    let main = PathBuf::from(CLAUDE_POLICY);
    let mut found = Vec::from_iter(files::entries(&main.with_extension("d")).filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".json") && !name.starts_with('.')
    }));
    found.sort();
    found.into_iter().rev().chain([main]).collect()
}
