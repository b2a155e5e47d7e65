//! Moving a checkout to another commit, so that a crash on the way loses nothing.
//!
//! Git writes the files first and the ref last. Before it starts, a note in its folder says what
//! it is going to write, and git itself holds that note's lock. A note that nobody holds is from a
//! move that was cut short, and is undone.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::{Git, Merge, STAND_IN};
use crate::os::files::{self, At, if_present};

const NOTE: &str = "paneteam-move";
/// A lock that was taken this long after a note is somebody else's.
const OUR_LOCKS: Duration = Duration::from_secs(60);
/// These overrule the user's settings, which could make a merge commit, or stash their work.
const PLAINLY: [&str; 4] = ["--quiet", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];

/// Why a commit could not be merged into a checkout, which is as it was.
pub enum Obstacle {
    Conflict(Vec<PathBuf>),
    /// The merge would write these files, which hold something that is not committed.
    Uncommitted(Vec<PathBuf>),
}

impl Git {
    /// Merges `commit` into this checkout.
    pub fn absorb(&self, commit: &str, message: &str) -> Result<Option<Obstacle>> {
        let head = self.head()?;
        match self.foresee(&head, commit, message)? {
            Ok(merged) if merged == head => Ok(None),
            Ok(merged) => {
                let args = [&["merge", "--ff-only"], &PLAINLY[..], &[&merged]].concat();
                self.travel(&head, &merged, &args, &[0]).map(|()| None)
            }
            Err(obstacle) => Ok(Some(obstacle)),
        }
    }

    /// The commit that [`Self::absorb`] would leave the checkout at.
    pub fn foresee(
        &self,
        head: &str,
        commit: &str,
        message: &str,
    ) -> Result<Result<String, Obstacle>> {
        let merged = match self.merge(head, commit, message)? {
            Merge::Clean(merged) if merged == head => return Ok(Ok(merged)),
            Merge::Clean(merged) => merged,
            Merge::Conflict { files, .. } => return Ok(Err(Obstacle::Conflict(files))),
        };
        let in_the_way = self.in_the_way(head, &merged)?;
        Ok(if in_the_way.is_empty() { Ok(merged) } else { Err(Obstacle::Uncommitted(in_the_way)) })
    }

    /// Starts a merge that conflicts, and leaves both sides in the files. Says whether it could.
    pub fn lay_out_conflict(&self, commit: &str, message: &str) -> Result<bool> {
        let head = self.head()?;
        let Merge::Conflict { tree, .. } = self.merge(&head, commit, message)? else {
            return Ok(false);
        };
        if !self.changes()?.tracked.is_empty() || !self.in_the_way(&head, &tree)?.is_empty() {
            return Ok(false);
        }
        let merge = ["merge", "--ff", "--no-commit", "-m", message];
        self.travel(&head, &tree, &[&STAND_IN[..], &merge, &PLAINLY, &[commit]].concat(), &[0, 1])?;
        Ok(true)
    }

    /// Makes this a clean checkout of `commit`, on `branch` or detached, at the cost of all else in
    /// it but ignored files.
    pub fn overwrite(&self, branch: Option<&str>, commit: &str) -> Result<()> {
        let place = branch.map_or(vec!["--detach"], |branch| vec!["-B", branch]);
        let args = [&["checkout", "--quiet", "--force"], &place[..], &[commit]].concat();
        self.travel(&self.head()?, commit, &args, &[0])?;
        self.run(&["clean", "--quiet", "--force", "-d"]).map(drop)
    }

    /// Undoes a move that was cut short, and says whether there was one. A file that has been edited
    /// since is left as it is.
    pub fn recover(&self) -> Result<bool> {
        let path = self.own_dir()?.join(NOTE);
        let Some(note) = if_present(File::open(&path)).at("read", &path)? else { return Ok(false) };
        note.lock().at("lock", &path)?;
        if !path.exists() {
            return Ok(false);
        }
        let branch = self.branch()?.map(|branch| format!("refs/heads/{branch}"));
        let written = note.metadata()?.modified()?;
        for name in ["index", "HEAD", "ORIG_HEAD"].into_iter().chain(branch.as_deref()) {
            let lock = self.git_path(&format!("{name}.lock"))?;
            if lock.metadata().and_then(|it| it.modified()).is_ok_and(|at| at < written + OUR_LOCKS)
            {
                files::remove_file(&lock)?;
            }
        }
        let (text, head) = (std::io::read_to_string(&note)?, self.head()?);
        let has_not_arrived = |(from, _): &(&str, &str)| *from == head;
        let undone = match text.split_once(' ').filter(has_not_arrived) {
            Some((from, to)) if self.under_way()?.is_none() => {
                self.undo(from, to).map(|()| true)?
            }
            _ => false,
        };
        files::remove_file(&path).map(|()| undone)
    }

    fn travel(&self, from: &str, to: &str, args: &[&str], expected: &[i32]) -> Result<()> {
        let path = self.own_dir()?.join(NOTE);
        let mut note = files::open(&path)?;
        note.lock().and_then(|()| write!(note, "{from} {to}")).at("write", &path)?;
        let mut command = self.command(args);
        // In a group of its own, so that Ctrl+C does not stop it halfway.
        let ran = self.finish(command.stdin(note).process_group(0), expected);
        drop(command);
        match ran {
            Ok(_) => files::remove_file(&path),
            Err(error) => self.recover().and(Err(error)),
        }
    }

    /// Puts back each file that holds what `to` has, or that git had got as far as clearing.
    fn undo(&self, from: &str, to: &str) -> Result<()> {
        let differing = self.with_index(|git| {
            git.run(&["read-tree", to])?;
            git.ask(&["update-index", "-q", "--refresh"])?;
            git.paths(&["diff-files", "-z", "--name-only"])
        })?;
        let only_before = self.of_kind("D", from, to)?;
        let others: BTreeSet<_> = differing.into_iter().chain(only_before).collect();
        let mut written = self.difference(from, to)?;
        let is_cleared =
            |file: &Path| !self.dir.join(file).symlink_metadata().is_ok_and(|it| it.len() > 0);
        written.retain(|file| !others.contains(file) || is_cleared(file));
        if written.is_empty() {
            return Ok(());
        }
        for file in written.iter().map(|file| self.dir.join(file)).filter(|it| !it.is_dir()) {
            let _never_written = std::fs::remove_file(file);
        }
        let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
        self.run_on(&reset, &written)?;
        self.run_on(&["checkout-index", "--quiet", "--force", "-u", "-z", "--stdin"], &written)
    }

    /// What is not committed among the files that a move would write. Ignored files count here.
    fn in_the_way(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        let written = BTreeSet::from_iter(self.difference(from, to)?);
        let folders: BTreeSet<_> = written.iter().flat_map(|file| file.ancestors()).collect();
        let meets = |file: &PathBuf| {
            folders.contains(file.as_path()) || file.ancestors().any(|it| written.contains(it))
        };
        let is_there =
            |file: &PathBuf| self.dir.join(file).symlink_metadata().is_ok_and(|it| !it.is_dir());
        let added = self.of_kind("A", from, to)?.into_iter().filter(is_there);
        let found = self.changes()?.all().into_iter().filter(meets).chain(added);
        Ok(BTreeSet::from_iter(found).into_iter().collect())
    }

    fn of_kind(&self, kind: &str, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter", kind, from, to])
    }
}
