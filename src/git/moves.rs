//! Moving a checkout to another commit, unless that would touch what is not committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::merge::UNRELATED;
use super::{Git, Merge, STAND_IN};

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
        let merge = ["merge", "--ff", "--no-commit", UNRELATED, "-m", message];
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

    /// What is not committed among the files that a move would write. Ignored files count here.
    fn in_the_way(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        let written = BTreeSet::from_iter(self.difference(from, to)?);
        let folders: BTreeSet<_> = written.iter().flat_map(|file| file.ancestors()).collect();
        let meets = |file: &PathBuf| {
            folders.contains(file.as_path()) || file.ancestors().any(|it| written.contains(it))
        };
        let mut found: BTreeSet<_> = self.changes()?.all().into_iter().filter(meets).collect();
        let removed = self.removed(from, to)?;
        let giving_way: BTreeSet<_> = removed.iter().flat_map(|file| file.ancestors()).collect();
        for added in self.added(from, to)? {
            let is_taken = |path: &&Path| self.blocks(path, &added) && !giving_way.contains(path);
            found.extend(added.ancestors().find(is_taken).map(PathBuf::from));
        }
        Ok(found.into_iter().collect())
    }

    /// Whether what is at `path` leaves no room for `new`, a file at or below it.
    fn blocks(&self, path: &Path, new: &Path) -> bool {
        let place = self.dir.join(path);
        match place.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                path == new && !place.read_dir().is_ok_and(|mut it| it.next().is_none())
            }
            found => found.is_ok(),
        }
    }
}
