//! Putting all that a checkout holds into one commit, with nothing in the checkout changed.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Git;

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
        let tree = self.with_index(|git| {
            std::fs::copy(
                self.own_dir()?.join("index"),
                git.env.path("GIT_INDEX_FILE").unwrap_or_default(),
            )?;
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

    /// Runs `work` with an empty index in place of the checkout's own.
    pub(super) fn with_index<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let (scratch, mut git) = (tempfile::tempdir()?, self.clone());
        git.env.set("GIT_INDEX_FILE", scratch.path().join("index"));
        work(&git)
    }
}
