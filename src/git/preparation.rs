//! These methods give a new worktree what git leaves out: the keys of filters, and the submodules.
//! Each can be repeated, and none changes the checkout that it takes them from.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::Git;
use crate::os::files::{self, At};

const INCLUDE_FILE: &str = ".worktreeinclude";
/// These filters keep whole files in their folders, and find those from any worktree.
const STORING_FILTERS: [&str; 2] = ["lfs", "annex"];
/// The original's own commits count as a remote's, since removing the copy does not lose them.
const SUBMODULE_REFS: [&str; 4] = [
    "+refs/remotes/*:refs/remotes/*",
    "+refs/tags/*:refs/tags/*",
    "+refs/heads/*:refs/remotes/paneteam-checkout/heads/*",
    "+HEAD:refs/remotes/paneteam-checkout/current",
];

impl Git {
    /// Returns the ignored files that `.worktreeinclude` lists, in the syntax of `.gitignore`.
    pub fn included_in_worktrees(&self) -> Result<Vec<PathBuf>> {
        if !self.dir.join(INCLUDE_FILE).is_file() {
            return Ok(Vec::new());
        }
        let mut listed =
            self.paths(&["ls-files", "-z", "--others", "--ignored", "-X", INCLUDE_FILE])?;
        let untracked = std::collections::HashSet::<_>::from_iter(self.untracked()?);
        listed.retain(|file| !untracked.contains(file));
        Ok(listed)
    }

    /// Returns the files that are neither tracked nor ignored.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// Returns the folder of the hooks, if each checkout has its own.
    pub fn relative_hooks_folder(&self) -> Result<Option<PathBuf>> {
        let folder = self.query(&["config", "--type=path", "core.hooksPath"])?.map(PathBuf::from);
        let is_below =
            |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
        Ok(folder.filter(|it| it.file_name().is_some() && it.components().all(is_below)))
    }

    /// A filter such as git-crypt keeps its keys in a folder of its name, in a checkout's own git
    /// folder. They are copied and not linked, since locking a checkout deletes them.
    pub fn copy_filter_keys(&self, original: &Git) -> Result<()> {
        let (Ok(from), to) = (original.git_dir(), self.git_dir()?) else { return Ok(()) };
        let settings = ["config", "--name-only", "--get-regexp", r"^filter\.[^/]+\.required$"];
        let settings = original.query(&settings)?.unwrap_or_default();
        let names =
            settings.lines().filter_map(|it| it.strip_prefix("filter.")?.strip_suffix(".required"));
        for name in names.filter(|name| !STORING_FILTERS.contains(name)) {
            for entry in walkdir::WalkDir::new(from.join(name)).into_iter().flatten() {
                let (path, copy) = (entry.path(), to.join(entry.path().strip_prefix(&from)?));
                if path.is_dir() {
                    files::create_dir(&copy)?;
                } else {
                    files::remove_file(&copy)?;
                    std::fs::copy(path, &copy).at("copy", path)?;
                }
            }
        }
        Ok(())
    }

    /// Checks out the submodules, at any depth, that are checked out in `original`. Only a commit that
    /// is missing there is fetched from the submodule's remote.
    pub fn copy_submodules(&self, original: &Git) -> Result<()> {
        if !self.dir.join(".gitmodules").exists() {
            return Ok(());
        }
        for entry in self.paths(&["ls-files", "-z", "--stage"])? {
            let Some((commit, path)) = submodule_entry(&entry) else { continue };
            if !original.is_repository(path) {
                continue;
            }
            let (inner, from) = (self.at(&self.dir.join(path)), self.at(&original.dir.join(path)));
            if !inner.is_checked_out() {
                inner.copy_repository(&from, commit).with_context(|| {
                    format!("the submodule {} cannot be checked out", path.display())
                })?;
            }
            if inner.dir.join(".gitmodules").exists() {
                inner.copy_submodules(&from)?;
            }
        }
        Ok(())
    }

    fn copy_repository(&self, original: &Git, commit: &str) -> Result<()> {
        let format = original.line(&["rev-parse", "--show-object-format"])?;
        files::create_dir(&self.dir)?;
        self.run(&["init", "--quiet", "--object-format", &format])?;
        let settings = ["config", "--local", "--get-regexp", r"^(remote|submodule|filter)\."];
        let settings = original.query(&settings)?.unwrap_or_default();
        for (name, value) in settings.lines().filter_map(|line| line.split_once(' ')) {
            self.run(&["config", "--replace-all", "--", name, value])?;
        }
        let fetch = ["fetch", "--quiet", "--no-recurse-submodules", "--update-shallow"];
        let mut local = self.command(&[&["-c", "protocol.file.allow=always"], &fetch[..]].concat());
        self.run_checked(local.arg(&original.dir).args(SUBMODULE_REFS), &[0])?;
        if self.commit(commit)?.is_none() {
            let mut remote = self.command(&[&fetch[..], &["origin", commit]].concat());
            remote.env("GIT_TERMINAL_PROMPT", "0").env("GIT_PROTOCOL_FROM_USER", "0");
            self.run_checked(&mut remote, &[0])?;
        }
        self.copy_filter_keys(original)?;
        files::remove_file(&self.git_dir()?.join("index.lock"))?;
        let checkout = ["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach"];
        self.run(&[&checkout[..], &[commit]].concat()).map(drop)
    }
}

/// Returns the commit and the path of an entry of the index, if it is a submodule's.
fn submodule_entry(entry: &Path) -> Option<(&str, &Path)> {
    let (commit, path) = entry.to_str()?.strip_prefix("160000 ")?.split_once(" 0\t")?;
    Some((commit, Path::new(path)))
}
