//! A worktree on this machine or on another host. Each call is written once, and runs where the
//! worktree is. The commits that it takes or returns are copied between the two repositories.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::far_worktree::FarWorktree;
use crate::git::{Changes, Git};
use crate::model::refuse;

pub enum Checkout {
    Here(Git),
    There(Box<FarWorktree>),
}

/// Makes a method of [`Checkout`] and a variant of [`GitCall`] of each function, in which `$git`
/// stands for the worktree.
macro_rules! git_calls {
    ($git:ident; $($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: &$type:ty),*) -> $answer:ty $body:block)+) => {
        #[derive(Serialize, Deserialize)]
        #[expect(non_camel_case_types)]
        pub(super) enum GitCall {
            $($name { $($argument: <$type as ToOwned>::Owned),* },)+
        }

        impl Checkout {
            $($(#[$doc])* $visibility fn $name(&self, $($argument: &$type),*) -> Result<$answer> {
                match self {
                    Self::Here($git) => $body,
                    Self::There(far) => far.ask(&GitCall::$name { $($argument: $argument.to_owned()),* }),
                }
            })+

            pub(super) fn answer(&self, call: GitCall) -> Result<Value> {
                Ok(match call {
                    $(GitCall::$name { $($argument),* } => serde_json::to_value(self.$name($(&$argument),*)?)?,)+
                })
            }
        }
    };
}

git_calls! {
    git;

    pub fn is_checked_out() -> bool { Ok(git.is_checked_out()) }

    pub fn branch() -> Option<String> { git.branch() }

    pub fn changes() -> Changes { git.changes() }

    pub fn operation_in_progress() -> Option<String> {
        Ok(git.operation_in_progress()?.map(str::to_owned))
    }

    pub fn discard_leftovers() -> () { git.discard_leftovers() }

    pub fn repositories_among(paths: &[PathBuf]) -> Vec<PathBuf> {
        Ok(paths.iter().filter(|path| git.is_repository(path)).cloned().collect())
    }

    pub fn repositories_with_work() -> Vec<PathBuf> { git.repositories_with_work() }

    pub fn placeholders_among(empty: &[PathBuf]) -> Vec<PathBuf> { git.placeholders_among(empty) }

    pub fn files_with_new_conflict_markers(from: &str) -> Vec<PathBuf> {
        git.files_with_new_conflict_markers(from)
    }

    pub fn files_without_conflict_markers(files: &[PathBuf]) -> Vec<PathBuf> {
        Ok(files.iter().filter(|file| !git.has_conflict_marker(file)).cloned().collect())
    }

    pub fn stash_subjects() -> Vec<String> { git.stash_subjects() }

    fn stage(new: &[PathBuf]) -> Vec<String> { git.stage_for_commit(new) }

    fn commit_id(revision: &str) -> Option<String> { git.commit(revision) }

    fn snapshot_id(branch: &str, message: &str) -> String { git.snapshot(branch, message) }

    fn move_to(head: &str, branch: &Option<String>, to: &str, has_leftovers: &bool) -> () {
        git.overwrite(head, branch.as_deref(), to)?;
        if *has_leftovers {
            git.discard_leftovers()?;
        }
        git.update_submodules(head)
    }
}

impl Checkout {
    /// Says where it is, for a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Here(git) => git.dir().display().to_string(),
            Self::There(far) => far.describe(),
        }
    }

    /// Returns the commit that `revision` names in this worktree, if there is one.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.commit_id(revision)?.map(|commit| self.fetched(commit)).transpose()
    }

    pub fn head(&self) -> Result<String> {
        let Some(head) = self.commit("HEAD")? else {
            refuse!("{} has no commit yet", self.describe(); "make a first commit");
        };
        Ok(head)
    }

    /// See [`Git::snapshot`].
    pub fn snapshot(&self, branch: &str, message: &str) -> Result<String> {
        self.fetched(self.snapshot_id(branch, message)?)
    }

    /// Makes this a clean checkout of `to`, on `branch` or detached.
    pub fn overwrite(
        &self,
        head: &str,
        branch: Option<String>,
        to: &str,
        has_leftovers: bool,
    ) -> Result<()> {
        if let Self::There(far) = self {
            far.send(to, None)?;
        }
        self.move_to(head, &branch, to, &has_leftovers)
    }

    /// Makes sure that git in this worktree knows `commit` by the ref `name`, as it does at home.
    pub fn share_ref(&self, name: &str, commit: &str) -> Result<()> {
        match self {
            Self::Here(_) => Ok(()),
            Self::There(far) => far.send(commit, Some(name)),
        }
    }

    /// Stages the files `new`. Returns the command that commits them and all changes to tracked
    /// files. It runs the repository's hooks, and reads the message from its standard input.
    pub fn commit_command(&self, new: &[PathBuf]) -> Result<Command> {
        let arguments = self.stage(new)?;
        Ok(match self {
            Self::Here(git) => git.command_with_hooks(&arguments),
            Self::There(far) => far.git_command(&arguments),
        })
    }

    fn fetched(&self, commit: String) -> Result<String> {
        match self {
            Self::Here(_) => Ok(commit),
            Self::There(far) => far.fetch(&commit).map(|()| commit),
        }
    }
}
