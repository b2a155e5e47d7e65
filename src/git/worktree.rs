//! These methods create, repair and remove a worktree. They never prune the user's other worktrees.
//!
//! Creating one takes two steps. Registering it is quick, but git cannot register two at once.
//! Checking out its files is slow, but can run in parallel. A worktree without an index has not
//! been checked out, so nobody has worked in it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;
use crate::model::refuse;
use crate::os::files;

impl Git {
    /// Makes `path` a worktree on `start`, a branch or a commit, unless it is one already. If it
    /// was deleted by hand, this restores all that git has of it, including what was staged.
    pub fn register_worktree(&self, path: &Path, start: &str) -> Result<()> {
        let (worktree, link) = (self.at(path), path.join(".git"));
        if worktree.git_dir().is_ok() {
            return Ok(());
        }
        if let Some(record) = self.worktree_git_dir(path)?.filter(|dir| dir.join("HEAD").exists()) {
            files::create_dir(path)?;
            files::write(&link, format!("gitdir: {}\n", record.display()).as_bytes())?;
            // Git exits with status 1 for the files that still exist, and leaves them alone.
            return worktree.query(&["checkout-index", "--all", "--quiet", "-u"]).map(drop);
        }
        if std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
            refuse!("{} has files, and git no longer knows it as a worktree", path.display(); "move it away, and run `paneteam up` again");
        }
        files::create_dir(path.parent().unwrap_or(path))?;
        let mut add = self.command(&["worktree", "add", "--quiet", "--no-checkout"]);
        self.run_checked(add.arg(path).arg(start), &[0]).map(drop)
    }

    pub fn is_checked_out(&self) -> bool {
        self.git_dir().is_ok_and(|dir| dir.join("index").exists())
    }

    /// Checks out the files of a worktree that has just been registered.
    pub fn check_out_files(&self) -> Result<()> {
        files::remove_file(&self.git_dir()?.join("index.lock"))?;
        let mut checkout =
            self.command(&["checkout", "--quiet", "--force", "--no-recurse-submodules"]);
        self.check_status(self.run_with_hooks(&mut checkout)?, &[0]).map(drop)
    }

    /// Runs the user's `post-checkout` hook as `git worktree add` does, with zeros as the old commit.
    pub fn announce_new_worktree(&self) -> Result<()> {
        let head = self.head()?;
        let mut hook = self.command(&["hook", "run", "--ignore-missing", "post-checkout", "--"]);
        hook.args([&"0".repeat(head.len()), &head, "1"]);
        self.check_status(self.run_with_hooks(&mut hook)?, &[0]).map(drop)
    }

    /// Removes a worktree with everything in it.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        let record = self.worktree_git_dir(path)?;
        files::remove_dir(path)?;
        record.map_or(Ok(()), |record| files::remove_dir(&record))
    }

    /// Returns whether git has a worktree registered at `path`, even if its folder is gone.
    pub fn has_worktree(&self, path: &Path) -> Result<bool> {
        self.worktree_git_dir(path).map(|record| record.is_some())
    }

    /// Returns the folder in which git keeps the index and the `HEAD` of the worktree at `path`.
    fn worktree_git_dir(&self, path: &Path) -> Result<Option<PathBuf>> {
        let records =
            std::fs::read_dir(self.git_path("worktrees")?).into_iter().flatten().flatten();
        let is_its = |record: &PathBuf| {
            let link = std::fs::read_to_string(record.join("gitdir")).unwrap_or_default();
            files::resolve(&record.join(link.trim_end())) == path.join(".git")
        };
        Ok(records.map(|entry| entry.path()).find(is_its))
    }

    /// Links these worktrees to the repository again after it has moved.
    pub fn repair_worktrees(&self, paths: impl Iterator<Item = PathBuf>) -> Result<()> {
        self.run_checked(self.command(&["worktree", "repair"]).args(paths), &[0]).map(drop)
    }
}
