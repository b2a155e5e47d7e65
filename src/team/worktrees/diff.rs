//! Finding the two commits whose difference is a task's change at any stage, or all that `merge`
//! would bring.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::Worktrees;
use super::repository::Repository;
use crate::git::{DiffLines, FileStat, Git, is_object_id};
use crate::model::{Task, TaskId, TaskStatus, refuse};

/// A change that can be shown.
pub struct Diff {
    git: Git,
    pub from: String,
    pub to: String,
    /// These tasks have landed and are missing from it, since they conflict with the user's branch.
    pub conflicting: Vec<TaskId>,
}

impl Diff {
    /// Starts `git diff` under the user's own settings. The lines may hold the files' escape codes.
    pub fn lines(&self, options: &[&str], for_pager: bool) -> Result<DiffLines<'_>> {
        self.git.diff_lines(options, &self.from, &self.to, for_pager)
    }

    /// Returns the shell line of the user's pager, and the folder to run it in.
    pub fn pager(&self) -> Result<Option<(OsString, &Path)>> {
        Ok(self.git.diff_pager()?.map(|pager| (pager, self.git.dir())))
    }

    pub fn files(&self) -> Result<Vec<FileStat>> {
        self.git.diff_files(&self.from, &self.to)
    }

    /// Returns at most `limit` bytes of the diff without colour, and whether there is more. The text
    /// may hold escape codes.
    pub fn start(&self, options: &[&str], limit: usize) -> Result<(String, bool)> {
        self.git.diff_start(options, &self.from, &self.to, &[], limit)
    }

    /// Like [`Self::start`], for these files alone.
    pub fn start_of(&self, paths: &[&str], limit: usize) -> Result<(String, bool)> {
        let options = ["--no-prefix", "--submodule=short"];
        self.git.diff_start(&options, &self.from, &self.to, paths, limit)
    }
}

impl Worktrees<'_> {
    /// Returns `None` if the task has no change, or has none yet.
    pub fn diff_of(&self, task: &Task) -> Result<Option<Diff>> {
        let repository = self.require_repository()?;
        let is_in_worktree = task.status == TaskStatus::InProgress
            && !task.submission().is_some_and(|it| it.is_committed);
        let in_worktree = if is_in_worktree { repository.work_in_progress(task.id)? } else { None };
        let saved = task.meta().change.clone().map(|change| (change.base, change.commit));
        let (git, conflicting) = (repository.git, Vec::new());
        Ok(in_worktree.or(saved).map(|(from, to)| Diff { git, from, to, conflicting }))
    }

    /// Returns a diff again, from the ids of its two commits.
    pub fn diff_between(&self, from: String, to: String) -> Result<Diff> {
        if !is_object_id(&from) || !is_object_id(&to) {
            refuse!("a diff needs the full ids of two commits"; "take them from `paneteam diff --json`");
        }
        Ok(Diff { git: self.require_repository()?.git, from, to, conflicting: Vec::new() })
    }

    /// Returns all that `merge` would bring. A task that conflicts with the user's branch is not in it.
    pub fn diff_of_merge(&self) -> Result<Diff> {
        let repository = self.require_repository()?;
        let refs = repository.branch_refs()?;
        let Some(from) = refs.users else { return repository.refuse_missing_base() };
        let mut recorded = repository.summary()?.team_branch;
        // The journal does not yet know the commits that were put on the team's branch by hand.
        if recorded.base.is_none() || refs.teams.map(|it| it.commit) != refs.last_set {
            recorded = repository.follow()?;
        }
        let (to, conflicting) = if recorded.base.as_ref() == Some(&from) {
            (recorded.tip().to_owned(), Vec::new())
        } else {
            let plan = repository.plan(&recorded, &from, &[])?;
            let conflicting = plan.conflicts.iter().filter_map(|(change, _)| change.task);
            (plan.branch.tip().to_owned(), conflicting.collect())
        };
        Ok(Diff { git: repository.git, from, to, conflicting })
    }

    pub(in crate::team) fn require_repository(&self) -> Result<Repository<'_>> {
        let Some(repository) = self.repository()? else {
            refuse!("{} has no worktrees, so its work is in your checkout already", self.team.name(); "look at it with `git status`");
        };
        Ok(repository)
    }
}

impl Repository<'_> {
    /// Returns the start of the task and a snapshot of its worktree, if it has one.
    fn work_in_progress(&self, task: TaskId) -> Result<Option<(String, String)>> {
        let summary = self.summary()?;
        let holder = summary.members().find(|(name, it)| {
            it.worktree.task == Some(task) && summary.board.is_working_on(name, task)
        });
        let Some((member, history)) = holder else { return Ok(None) };
        let worktree = self.worktree(member);
        if !worktree.is_checked_out()? {
            return Ok(None);
        }
        let (head, tip) = (worktree.head()?, summary.team_branch.tip());
        Ok(Some((self.work_base(&history.worktree, &head, tip)?, self.snapshot(member)?)))
    }
}
