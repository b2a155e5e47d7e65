//! Making a move of a checkout safe against a crash.
//!
//! Git writes the files first and the ref last. Before it starts, a note in its folder says what
//! it is going to write, and git itself holds that note's lock. A note that nobody holds is from a
//! move that was cut short, and is undone. Nothing that is older than the note is touched.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::Git;
use crate::os::files::{self, At, if_present};

const NOTE: &str = "paneteam-move";
/// A lock that was taken this long after a note is somebody else's.
const OUR_LOCKS: Duration = Duration::from_secs(60);

impl Git {
    /// Runs the command that takes this checkout from the commit `from` to the tree `to`.
    pub(super) fn travel(
        &self,
        from: &str,
        to: &str,
        args: &[&str],
        expected: &[i32],
    ) -> Result<()> {
        let path = self.own_dir()?.join(NOTE);
        let mut note = files::open(&path)?;
        note.lock().and_then(|()| write!(note, "{from} {to}")).at("write", &path)?;
        let output = self.with_hooks(self.command(args).stdin(note))?;
        let was_killed = output.status.code().is_none();
        match self.judge(output, expected) {
            Ok(_) => files::remove_file(&path),
            Err(error) => self.retrace(was_killed).and(Err(error)),
        }
    }

    /// Undoes a move that was cut short, and says whether there was one. A file that has been edited
    /// since is left as it is.
    pub fn recover(&self) -> Result<bool> {
        self.retrace(true)
    }

    /// Only a git that was killed leaves its locks behind.
    fn retrace(&self, was_killed: bool) -> Result<bool> {
        let path = self.own_dir()?.join(NOTE);
        let Some(note) = if_present(File::open(&path)).at("read", &path)? else { return Ok(false) };
        note.lock().at("lock", &path)?;
        if !path.exists() {
            return Ok(false);
        }
        let (text, start) = (std::io::read_to_string(&note)?, note.metadata()?.modified()?);
        let (head, is_merging) = (self.head()?, self.under_way()?.is_some());
        let unfinished = text.split_once(' ').filter(|(from, _)| *from == head && !is_merging);
        if let Some((from, to)) = unfinished {
            if was_killed {
                self.clear_locks(start)?;
            }
            self.undo(from, to, start)?;
        }
        files::remove_file(&path).map(|()| unfinished.is_some())
    }

    fn clear_locks(&self, start: SystemTime) -> Result<()> {
        let branch = self.branch()?.map(|branch| format!("refs/heads/{branch}"));
        for name in ["index", "HEAD", "ORIG_HEAD"].into_iter().chain(branch.as_deref()) {
            let lock = self.git_path(&format!("{name}.lock"))?;
            let taken = lock.metadata().and_then(|it| it.modified());
            if taken.is_ok_and(|at| (start..start + OUR_LOCKS).contains(&at)) {
                files::remove_file(&lock)?;
            }
        }
        Ok(())
    }

    /// Puts back each file that holds what `to` has, or that git had got as far as clearing.
    fn undo(&self, from: &str, to: &str, start: SystemTime) -> Result<()> {
        let unlike_to = self.with_index(|git, _| {
            git.run(&["read-tree", to])?;
            git.ask(&["update-index", "-q", "--refresh"])?;
            git.paths(&["diff-files", "-z", "--name-only"])
        })?;
        let unlike_to: BTreeSet<_> = unlike_to.into_iter().chain(self.removed(from, to)?).collect();
        let added = BTreeSet::from_iter(self.added(from, to)?);
        let is_gits = |file: &PathBuf| match self.dir.join(file).symlink_metadata() {
            Ok(found) => {
                let is_new = !found.is_dir() && found.modified().is_ok_and(|at| at >= start);
                is_new && (found.len() == 0 || !unlike_to.contains(file))
            }
            Err(_) => !added.contains(file),
        };
        let written = Vec::from_iter(self.difference(from, to)?.into_iter().filter(is_gits));
        if written.is_empty() {
            return Ok(());
        }
        self.run_on(
            &["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"],
            &written,
            &[0],
        )?;
        for file in &written {
            let _never_written = std::fs::remove_file(self.dir.join(file));
        }
        // Status 1 is for the files that `from` does not have.
        self.run_on(
            &["checkout-index", "--quiet", "--force", "-u", "-z", "--stdin"],
            &written,
            &[0, 1],
        )
    }
}
