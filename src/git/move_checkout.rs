//! These methods move a checkout to another commit, unless that would touch uncommitted files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;
use crate::os::letter_case::is_same_entry;

impl Git {
    /// Moves this checkout and its branch from `head` to `commit`. If uncommitted files are in the
    /// way, it returns those and changes nothing.
    pub fn move_to(&self, head: &str, commit: &str) -> Result<Vec<PathBuf>> {
        let files = self.blocking_files(head, commit)?;
        if files.is_empty() {
            // These flags override settings of the user's that could stash their work, or refuse the
            // commits that we have just made on their machine.
            let flags = [
                "--no-squash",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-verify-signatures",
            ];
            let args = match self.contains(commit, head)? {
                true => [&["merge", "--quiet", "--ff-only"], &flags[..], &[commit]].concat(),
                false => vec!["reset", "--quiet", "--keep", commit],
            };
            self.move_checkout(head, commit, &args, &[0])?;
        }
        Ok(files)
    }

    /// Moves a detached checkout to `commit`. It fails if that would overwrite any file's changes.
    pub fn move_detached(&self, head: &str, commit: &str) -> Result<()> {
        let args = ["checkout", "--quiet", "--detach", "--no-overwrite-ignore", commit];
        self.move_checkout(head, commit, &args, &[0])
    }

    /// Makes this a clean checkout of `commit`, on `branch` or detached. It discards all changes to
    /// tracked files.
    pub fn overwrite(&self, head: &str, branch: Option<&str>, commit: &str) -> Result<()> {
        let place = branch.map_or(vec!["--detach"], |branch| vec!["-B", branch]);
        let args = [&["checkout", "--quiet", "--force"], &place[..], &[commit]].concat();
        self.move_checkout(head, commit, &args, &[0])
    }

    /// Deletes the new files that are not ignored, and forgets any unfinished operation.
    pub fn discard_leftovers(&self) -> Result<()> {
        match self.operation_in_progress()? {
            Some("bisect") => self.run(&["bisect", "reset", "HEAD"]).map(drop)?,
            Some(operation) => self.run(&[operation, "--quit"]).map(drop)?,
            None => {}
        }
        // Removing a placeholder would lift the sandbox's protection of that path.
        let kept =
            self.placeholders()?.into_iter().map(|it| format!("--exclude=/{}", it.display()));
        let mut clean = self.command(&["clean", "--quiet", "--force", "-d"]);
        self.run_checked(clean.args(kept), &[0]).map(drop)
    }

    /// Returns the uncommitted files that a move would overwrite. Ignored files count here.
    pub fn blocking_files(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        let written = BTreeSet::from_iter(self.changed_files(from, to)?);
        let folders: BTreeSet<_> = written.iter().flat_map(|file| file.ancestors()).collect();
        let overlaps = |file: &PathBuf| {
            folders.contains(file.as_path()) || file.ancestors().any(|it| written.contains(it))
        };
        let mut found: BTreeSet<_> = self.changes()?.all().into_iter().filter(overlaps).collect();
        let removed = self.removed(from, to)?;
        let vacated: BTreeSet<_> = removed.iter().flat_map(|file| file.ancestors()).collect();
        // Git shows a change of case as a deletion and an addition, which a disk may see as one file.
        let is_vacated = |path: &Path| {
            let is_same = |old: &&Path| is_same_entry(&self.dir.join(old), &self.dir.join(path));
            vacated.contains(path) || vacated.iter().any(is_same)
        };
        for added in self.added(from, to)? {
            let is_taken = |path: &&Path| self.blocks(path, &added) && !is_vacated(path);
            found.extend(added.ancestors().find(is_taken).map(PathBuf::from));
        }
        Ok(found.into_iter().collect())
    }

    /// Returns whether something at `path` prevents creating `new`, a file at or below that path.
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
