//! These methods work on commits and refs, and never touch a checkout.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Git;
use crate::os::command::file_with;

pub struct Ref {
    pub commit: String,
    /// The checkout, the user's or a worktree, that is on this branch.
    pub checkout: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Commit {
    pub id: String,
    pub date: String,
    pub subject: String,
}

impl Git {
    /// Returns the commit that `revision` names, if there is one.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.query(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")])
    }

    /// Returns each ref at or below any of `prefixes`, by its full name.
    pub fn refs(&self, prefixes: &[&str]) -> Result<BTreeMap<String, Ref>> {
        let list = ["for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)"];
        let parse = |line: &str| {
            let [name, commit, path] = Vec::from_iter(line.splitn(3, ' ')).try_into().ok()?;
            let checkout = Some(PathBuf::from(path)).filter(|path| path.exists());
            Some((name.to_owned(), Ref { commit: commit.to_owned(), checkout }))
        };
        Ok(self.line(&[&list, prefixes].concat())?.lines().filter_map(parse).collect())
    }

    /// Returns the latest commits that the branch has been at, newest first, each with its second.
    pub fn reflog(&self, branch: &str) -> Result<Vec<(String, i64)>> {
        let walk = ["log", "--walk-reflogs", "--no-show-signature", "-200", "--date=unix"];
        let parse = |line: &str| {
            let (commit, selector) = line.split_once(' ')?;
            Some((
                commit.to_owned(),
                selector.rsplit_once("@{")?.1.strip_suffix('}')?.parse().ok()?,
            ))
        };
        let listing = self.line(&[&walk[..], &["--format=%H %gd", branch, "--"]].concat())?;
        Ok(listing.lines().filter_map(parse).collect())
    }

    /// Returns the commits that these branches are at or have lately been at. A missing one is skipped.
    pub fn former_tips(&self, branches: &[&str]) -> Result<Vec<String>> {
        let walk = ["rev-list", "--ignore-missing", "--walk-reflogs", "-1000"];
        Ok(self.line(&[&walk, branches, &["--"]].concat())?.lines().map(str::to_owned).collect())
    }

    /// Returns the commits, other than merges, that have lately been made on these branches.
    pub fn made_on(&self, branches: &[&str]) -> Result<Vec<String>> {
        let walk = ["log", "--ignore-missing", "--walk-reflogs", "-1000", "--format=%H"];
        let made = ["--no-show-signature", "--no-merges", "--grep-reflog=^commit"];
        Ok(self
            .line(&[&walk[..], &made, branches, &["--"]].concat())?
            .lines()
            .map(str::to_owned)
            .collect())
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.query(&["merge-base", one, other])
    }

    pub fn contains(&self, commit: &str, ancestor: &str) -> Result<bool> {
        Ok(self.query(&["merge-base", "--is-ancestor", ancestor, commit])?.is_some())
    }

    /// Returns the commits that these arguments of `git log` select, newest first.
    pub fn log(&self, selection: &[&str]) -> Result<Vec<Commit>> {
        let format = ["log", "--no-show-signature", "--ignore-missing", "--format=%h %as %s"];
        let commit = |line: &str| {
            let mut parts = line.splitn(3, ' ').map(str::to_owned);
            Some(Commit { id: parts.next()?, date: parts.next()?, subject: parts.next()? })
        };
        Ok(self.line(&[&format, selection].concat())?.lines().filter_map(commit).collect())
    }

    /// Returns the files that differ between two commits or trees.
    pub fn changed_files(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to])
    }

    pub(super) fn added(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", from, to])
    }

    pub(super) fn removed(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", from, to])
    }

    /// Sets some of our refs in one step. Each is a name, its new commit, and the commit that it has
    /// to be at, if any. An empty commit stands for no ref.
    pub fn set_refs(&self, updates: &[(&str, &str, Option<&str>)]) -> Result<()> {
        let order = |&(name, new, old): &(&str, &str, Option<&str>)| match old {
            _ if new.is_empty() => format!("delete {name}\n"),
            Some("") => format!("create {name} {new}\n"),
            Some(old) => format!("update {name} {new} {old}\n"),
            None => format!("update {name} {new}\n"),
        };
        let (git, orders) =
            (self.clone().unattended(), String::from_iter(updates.iter().map(order)));
        let update = || {
            let mut command = git.command(&["-c", "core.fsync=reference", "update-ref", "--stdin"]);
            git.run_checked(command.stdin(file_with(orders.as_bytes())?), &[0]).map(drop)
        };
        update().or_else(|error| {
            let names = Vec::from_iter(updates.iter().map(|update| update.0));
            if self.clear_ref_locks(&names)? { update() } else { Err(error) }
        })
    }

    /// Does nothing if the branch is gone already, or if the user has checked it out.
    pub fn delete_branch(&self, name: &str) -> Result<()> {
        self.query(&["branch", "--delete", "--force", name]).map(drop)
    }

    /// A worktree that has the branch checked out follows it.
    pub fn rename_branch(&self, from: &str, to: &str) -> Result<()> {
        self.run(&["branch", "--move", from, to]).map(drop)
    }

    /// Returns where git keeps its file `name` for this checkout.
    pub(super) fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.dir.join(self.line(&["rev-parse", "--git-path", name])?))
    }
}
