//! Putting all that a checkout holds into one commit, with nothing in the checkout changed.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::Git;
use crate::os::files::{self, At};

impl Git {
    /// Its tree has the files as they are. Its parents are `HEAD`, what is staged, the other side of
    /// a merge that is under way, and the commit that a rebase started from.
    pub fn snapshot(&self, message: &str) -> Result<String> {
        let head = self.head()?;
        let mut parents = BTreeSet::new();
        let mut under_way = vec!["MERGE_HEAD"];
        under_way.extend(self.under_way()?.map(|_| "ORIG_HEAD"));
        for name in under_way {
            parents.extend(self.commit(name)?.filter(|commit| *commit != head));
        }
        let tree = self.with_index(|git, index| {
            copy_index(&self.own_dir()?.join("index"), index)?;
            // An index with a conflict has no tree; both its sides are among the parents.
            if let Ok(staged) = git.line(&["write-tree"])
                && !git.difference(&head, &staged)?.is_empty()
            {
                parents.insert(git.commit_tree(&staged, &[&head], "What was staged")?);
            }
            git.run(&["add", "--all"])?;
            git.line(&["write-tree"])
        })?;
        if parents.is_empty() && self.difference(&head, &tree)?.is_empty() {
            return Ok(head);
        }
        let parents = [&head].into_iter().chain(&parents).map(String::as_str);
        self.commit_tree(&tree, &Vec::from_iter(parents), message)
    }

    /// Runs `work` with an empty index, at the path that it is given, in place of the checkout's own.
    pub(super) fn with_index<T>(&self, work: impl FnOnce(&Self, &Path) -> Result<T>) -> Result<T> {
        let (scratch, mut git) = (tempfile::tempdir()?, self.clone());
        let index = scratch.path().join("index");
        git.env.set("GIT_INDEX_FILE", &index);
        work(&git, &index)
    }
}

/// With its time, since that is how git knows to read a file that was changed in the same second.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let written = from.metadata().and_then(|found| found.modified()).at("read", from)?;
    std::fs::copy(from, to).at("copy", from)?;
    files::open(to)?.set_modified(written).at("write", to)
}
