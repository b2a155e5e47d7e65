//! Keeps the Python environment of the user's shell from running their checkout's code in a worktree.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::{MemberName, Repo, refuse, relocation};
use crate::os::{Environment, files};

/// These name the active environment.
const ENVIRONMENTS: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];

/// Makes the variables that lead Python into another checkout lead into the worktree of `place`.
/// An environment stays in use if the worktree is to have none, and it holds none of the user's code.
pub(super) fn redirect(env: &mut Environment, repo: &Repo, place: &MemberName, has_setup: bool) {
    let is_replaced = |within: &Path| {
        let users = repo.top.join(within);
        users.join("pyvenv.cfg").exists()
            && (has_setup
                || repo.worktree(place).join(within).exists()
                || editable_install(&users, &repo.top).is_some())
    };
    for name in ["PATH", "PYTHONPATH", "VIRTUAL_ENV"] {
        let Some(value) = env.get(name) else { continue };
        let moved = |dir: &Path| {
            let real = dir.is_absolute().then(|| files::resolve(dir))?;
            let (_, within) = repo.locate(&real)?;
            let is_moved = match name {
                "PATH" => is_replaced(within.parent()?),
                "VIRTUAL_ENV" => is_replaced(within),
                _ => true,
            };
            is_moved.then(|| PathBuf::from_iter(repo.worktree(place).iter().chain(within)))
        };
        let dirs = std::env::split_paths(value).map(|dir| moved(&dir).unwrap_or(dir));
        if let Ok(value) = std::env::join_paths(dirs) {
            env.set(name, value);
        }
    }
}

/// Refuses an active environment that all worktrees would share, if it has an editable install of
/// the checkout `top`.
pub(super) fn check_shared_environment(env: &Environment, top: &Path) -> Result<()> {
    let active = ENVIRONMENTS.iter().find_map(|name| env.path(name)).map(|it| files::resolve(&it));
    let is_shared = |dir: &PathBuf| !dir.starts_with(top) || !dir.join("pyvenv.cfg").exists();
    if let Some(file) = active.filter(is_shared).and_then(|root| editable_install(&root, top)) {
        refuse!(
            "the active Python environment has an editable install of your checkout, {}, so tests in a worktree would run your code and not the member's", file.display();
            "deactivate it, and give each worktree an environment of its own with `setup` under [worktrees]"
        );
    }
    Ok(())
}

/// Returns the file by which the environment at `root` imports code from the checkout `top`.
fn editable_install(root: &Path, top: &Path) -> Option<PathBuf> {
    let is_install = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let names_top =
            |text: String| relocation::replace_folder(&text, &top.to_string_lossy(), "").is_some();
        (name.ends_with(".pth") || name.contains("editable"))
            && std::fs::read_to_string(file).is_ok_and(names_top)
    };
    let pythons = files::entries(&root.join("lib"));
    pythons.flat_map(|it| files::entries(&it.join("site-packages"))).find(is_install)
}
