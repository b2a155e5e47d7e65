//! The locations of paneteam's and Claude Code's files.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Environment, files};
use crate::model::refuse;

/// A socket's path can have 104 bytes on macOS, and ours add about 45 to the base folder.
const LONGEST_RUNTIME_BASE: usize = 56;

/// Tells a member's commands where its team is, even if the member has a `HOME` of its own. On
/// another host it names the socket that leads there.
pub const STATE_VARIABLE: &str = "PANETEAM_STATE";

/// Tells a member where the work of a team with worktrees is checked out.
pub const CHECKOUT_VARIABLE: &str = "PANETEAM_CHECKOUT";

pub fn home(env: &Environment) -> Result<PathBuf> {
    match env.path("HOME").or_else(std::env::home_dir) {
        Some(home) => Ok(home),
        None => refuse!("there is no home folder"; "set HOME"),
    }
}

/// Returns Claude Code's configuration folder.
pub fn claude_dir(env: &Environment) -> Result<PathBuf> {
    match env.path("CLAUDE_CONFIG_DIR") {
        Some(dir) => Ok(std::path::absolute(dir)?),
        None => Ok(home(env)?.join(".claude")),
    }
}

/// Returns the folder in which a new team's task list is created.
pub fn task_lists(env: &Environment) -> Result<PathBuf> {
    Ok(claude_dir(env)?.join("tasks"))
}

/// Returns the folder with the user's own team templates.
pub fn templates(env: &Environment) -> Result<PathBuf> {
    Ok(xdg_home(env, "XDG_CONFIG_HOME", ".config")?.join("teams"))
}

/// Returns the folder with each team's journal and state.
pub fn state_root(env: &Environment) -> Result<PathBuf> {
    env.path(STATE_VARIABLE).map_or_else(|| xdg_home(env, "XDG_STATE_HOME", ".local/state"), Ok)
}

fn xdg_home(env: &Environment, variable: &str, default: &str) -> Result<PathBuf> {
    let base = match env.path(variable).filter(|dir| dir.is_absolute()) {
        Some(dir) => dir,
        None => home(env)?.join(default),
    };
    Ok(base.join("paneteam"))
}

/// Returns the user's private temporary folder, for sockets and secrets.
fn runtime_root(env: &Environment) -> PathBuf {
    let usable = |dir: &PathBuf| {
        dir.is_absolute()
            && dir.as_os_str().len() <= LONGEST_RUNTIME_BASE
            && nix::unistd::access(dir, nix::unistd::AccessFlags::W_OK).is_ok()
    };
    let base =
        ["XDG_RUNTIME_DIR", "TMPDIR"].into_iter().filter_map(|name| env.path(name)).find(usable);
    base.unwrap_or_else(|| "/tmp".into()).join(format!("paneteam-{}", nix::unistd::getuid()))
}

/// Returns one run's folder in the [`runtime_root`]. Its name is short, to keep socket paths within
/// their limit.
pub fn runtime_dir(env: &Environment, run: &str) -> PathBuf {
    runtime_root(env).join(crate::model::text::head(run, 12))
}

/// Creates a folder in the [`runtime_root`], and refuses if other users can access that root.
pub fn create_runtime_dir(dir: &Path) -> Result<()> {
    let root = dir.parent().unwrap_or(dir);
    files::create_dir(root)?;
    let found = root.symlink_metadata()?;
    if !found.is_dir() || found.uid() != nix::unistd::getuid().as_raw() || found.mode() & 0o077 != 0
    {
        refuse!("{} is not private to you", root.display(); "remove it, or set XDG_RUNTIME_DIR to a folder of your own");
    }
    files::create_dir(dir)
}

/// Returns `folder` and its parents, up to the top of its git repository if it is in one.
pub fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(folder), |dir| dir.parent().filter(|_| !dir.join(".git").exists()))
}

/// Returns the path of this program, for other programs' arguments and settings.
///
/// This is the path by which it was called, because an upgrade puts the new version there. By then
/// the running file may be deleted, or be the old target of a link.
pub fn executable() -> Result<String> {
    let running = std::env::current_exe().context("cannot find paneteam's own program")?;
    let name = std::env::args_os().next().unwrap_or_default();
    let is_this = |path: &PathBuf| match running.canonicalize() {
        Ok(running) => path.canonicalize().is_ok_and(|it| it == running),
        Err(_) => true,
    };
    let called = match Path::new(&name).is_absolute() {
        true => Some(PathBuf::from(name)),
        false => which::which(name).ok(),
    };
    text(called.filter(is_this).unwrap_or(running))
}

pub fn text(path: PathBuf) -> Result<String> {
    match path.into_os_string().into_string() {
        Ok(text) => Ok(text),
        Err(path) => refuse!("the path {} is not UTF-8", path.display(); "rename it"),
    }
}
