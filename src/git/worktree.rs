//! Making, repairing and removing a worktree. The user's other worktrees are never pruned.
//!
//! It is made in two steps. Registering is quick, and git cannot do two at once; filling is slow,
//! and it can. A worktree with no index has not been filled, so nobody has worked in it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;
use crate::model::refuse;
use crate::os::files;

impl Git {
    /// Makes `path` a worktree at `start`, a branch or else a detached commit, unless it is one.
    /// One that was deleted by hand gets back all that git has of it, what was staged too.
    pub fn register(&self, path: &Path, start: &str) -> Result<()> {
        let (worktree, link) = (self.at(path), path.join(".git"));
        if worktree.own_dir().is_ok() {
            return Ok(());
        }
        if let Some(record) = self.record_of(path)?.filter(|dir| dir.join("HEAD").exists()) {
            files::create_dir(path)?;
            files::write(&link, format!("gitdir: {}\n", record.display()).as_bytes())?;
            // Status 1 is for the files that are still there, and are left as they are.
            return worktree.ask(&["checkout-index", "--all", "--quiet", "-u"]).map(drop);
        }
        if std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
            refuse!("{} has files, and git no longer knows it as a worktree", path.display(); "move it away, and run `paneteam up` again");
        }
        files::create_dir(path.parent().unwrap_or(path))?;
        let mut add = self.command(&["worktree", "add", "--quiet", "--no-checkout"]);
        self.finish(add.arg(path).arg(start), &[0]).map(drop)
    }

    pub fn is_filled(&self) -> bool {
        self.own_dir().is_ok_and(|dir| dir.join("index").exists())
    }

    /// Checks out the files of a worktree that has just been registered, and runs the user's hook.
    pub fn fill(&self) -> Result<()> {
        files::remove_file(&self.own_dir()?.join("index.lock"))?;
        let mut checkout =
            self.command(&["checkout", "--quiet", "--force", "--no-recurse-submodules"]);
        self.judge(self.with_hooks(&mut checkout)?, &[0]).map(drop)
    }

    /// Removes a worktree with whatever it holds.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        let record = self.record_of(path)?;
        files::remove_dir(path)?;
        record.map_or(Ok(()), |record| files::remove_dir(&record))
    }

    /// Whether git has a worktree at `path` on record, even if the folder is gone.
    pub fn knows(&self, path: &Path) -> Result<bool> {
        self.record_of(path).map(|record| record.is_some())
    }

    /// The folder in which git keeps the index and the `HEAD` of the worktree at `path`.
    fn record_of(&self, path: &Path) -> Result<Option<PathBuf>> {
        let records =
            std::fs::read_dir(self.git_path("worktrees")?).into_iter().flatten().flatten();
        let is_its = |record: &PathBuf| {
            let link = std::fs::read_to_string(record.join("gitdir")).unwrap_or_default();
            files::resolve(&record.join(link.trim_end())) == path.join(".git")
        };
        Ok(records.map(|entry| entry.path()).find(is_its))
    }
}
