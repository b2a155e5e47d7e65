//! These methods keep a sandbox's placeholder files out of a member's work.
//!
//! On Linux a sandbox protects a path that does not exist, such as `.bashrc`, by mounting something
//! on it. That leaves an empty, read-only file in the checkout for as long as a command runs. Git
//! never checks out a file as read-only, so no file of the project looks like one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{FileChanges, Git};

/// The ids of the empty file, in SHA-1 and in SHA-256.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

pub(super) fn is_placeholder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|it| it.is_file() && it.len() == 0 && it.permissions().readonly())
}

/// Returns the files that `changes` add, and that are empty.
pub fn new_empty_files(changes: &FileChanges) -> Vec<PathBuf> {
    let is_new_and_empty = |[old, new]: &[String; 2]| {
        old.starts_with("000000") && EMPTY_BLOBS.iter().any(|blob| new.ends_with(blob))
    };
    changes
        .iter()
        .filter(|(_, sides)| is_new_and_empty(sides))
        .map(|(file, _)| file.clone())
        .collect()
}

impl Git {
    /// Returns the placeholders among the empty files that this checkout's `HEAD` has added. A member's
    /// `git add --all` can commit them. One that has gone since counts too, but a file that a sparse
    /// checkout keeps off the disk does not.
    pub fn placeholders_among(&self, empty: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let is_missing = |file: &PathBuf| self.dir.join(file).symlink_metadata().is_err();
        let mut found = empty.to_vec();
        found.retain(|file| is_placeholder(&self.dir.join(file)) || is_missing(file));
        if found.iter().any(is_missing) {
            let overlooked = HashSet::<_>::from_iter(self.overlooked_files()?);
            found.retain(|file| !(is_missing(file) && overlooked.contains(file)));
        }
        Ok(found)
    }

    /// Returns `tree` without `files`.
    pub fn tree_without(&self, tree: &str, files: &[PathBuf]) -> Result<String> {
        if files.is_empty() {
            return Ok(tree.to_owned());
        }
        self.with_index(|git, _| {
            git.run(&["read-tree", tree])?;
            git.remove_from_index(files)?;
            git.line(&["write-tree"])
        })
    }

    pub(super) fn remove_from_index(&self, files: &[PathBuf]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        self.run_with_files(&["update-index", "--force-remove", "-z", "--stdin"], files, &[0])
    }

    /// Returns the placeholders that are neither tracked nor ignored.
    pub(super) fn placeholders(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        files.retain(|file| is_placeholder(&self.dir.join(file)));
        Ok(files)
    }
}
