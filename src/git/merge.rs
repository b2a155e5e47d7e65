//! Merging two commits, with no checkout and no ref touched.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Git;

/// How many commits are tried as the one that a branch was squashed into.
const SQUASH_CANDIDATES: usize = 100;

/// Two branches have nothing in common once the user has amended a repository's first commit.
pub(super) const UNRELATED: &str = "--allow-unrelated-histories";

pub enum Merge {
    /// This commit holds both sides. It is one of them, if that holds the other.
    Clean(String),
    /// The tree has conflict markers in these files.
    Conflict { tree: String, files: Vec<PathBuf> },
}

impl Git {
    pub fn merge(&self, ours: &str, theirs: &str, message: &str) -> Result<Merge> {
        match self.ask(&["merge-base", ours, theirs])? {
            Some(base) if base == theirs => return Ok(Merge::Clean(ours.to_owned())),
            Some(base) if base == ours => return Ok(Merge::Clean(theirs.to_owned())),
            _ => {}
        }
        Ok(match self.merge_trees(&[], ours, theirs)? {
            (tree, None) => Merge::Clean(self.commit_tree(&tree, &[ours, theirs], message)?),
            (tree, Some(files)) => Merge::Conflict { tree, files },
        })
    }

    /// Whether `branch` has, or once had, every change of `commit`, as it does after a squash or
    /// a rebase.
    pub fn has_changes_of(&self, branch: &str, commit: &str) -> Result<bool> {
        // A driver of the user's may settle a conflict by dropping one side.
        let drivers =
            self.ask(&["config", "--name-only", "--get-regexp", r"^merge\..*\.driver$"])?;
        let disabled = drivers.iter().flat_map(|it| it.lines()).map(|key| format!("{key}=false"));
        let disabled = Vec::from_iter(disabled);
        let options = Vec::from_iter(disabled.iter().flat_map(|setting| ["-c", setting]));
        let adds_nothing = |to: &str| -> Result<Option<bool>> {
            let (tree, conflicts) = self.merge_trees(&options, to, commit)?;
            let own = self.line(&["rev-parse", &format!("{to}^{{tree}}")])?;
            Ok(conflicts.is_none().then_some(tree == own))
        };
        if let Some(answer) = adds_nothing(branch)? {
            return Ok(answer);
        }
        // The same lines may have been changed again since.
        let later = self.line(&["rev-list", "--reverse", branch, "--not", commit, "--"])?;
        for candidate in later.lines().take(SQUASH_CANDIDATES) {
            if adds_nothing(candidate)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files of this checkout that have gained, since `from`, the marker that ends a conflict
    /// with a team's branch. It names a commit or that branch, unlike an example in a text.
    pub fn with_new_markers(&self, from: &str) -> Result<Vec<PathBuf>> {
        let marker = "-G^>{7} ([0-9a-f]{40,}|paneteam/.*)\r?$";
        let mut files =
            self.paths(&["diff-tree", "-r", "-z", "--name-only", marker, from, "HEAD"])?;
        files.retain(|file| self.has_marker(file));
        Ok(files)
    }

    pub fn has_marker(&self, file: &Path) -> bool {
        let text = std::fs::read(self.dir.join(file)).unwrap_or_default();
        text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b">>>>>>> "))
    }

    /// The merged tree, and the files that conflict if there is a conflict.
    fn merge_trees(
        &self,
        options: &[&str],
        ours: &str,
        theirs: &str,
    ) -> Result<(String, Option<Vec<PathBuf>>)> {
        let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", UNRELATED];
        let output = self.finish(self.command(options).args(args).args([ours, theirs]), &[0, 1])?;
        let mut listed = super::paths(&output.stdout).into_iter();
        let tree = listed.next().unwrap_or_default().to_string_lossy().into_owned();
        Ok((tree, (!output.status.success()).then(|| listed.collect())))
    }
}
