//! Git in the repository of a team that has worktrees.

use std::path::PathBuf;

use anyhow::Result;

use super::Worktrees;
use crate::git::Git;
use crate::model::{MemberName, Repo, TaskId, text};
use crate::os::Environment;
use crate::remote::{Checkout, FarWorktree};
use crate::store::Summary;
use crate::team::Team;

/// How many files a sentence names.
const NAMED_FILES: usize = 20;

/// A team that has worktrees, with git in the user's checkout.
pub struct Repository<'a> {
    pub(super) team: &'a Team,
    pub(super) repo: &'a Repo,
    pub(super) git: Git,
}

impl<'a> Worktrees<'a> {
    pub(in crate::team) fn repository(&self) -> Result<Option<Repository<'a>>> {
        if self.team.record().repo.is_none() {
            return Ok(None);
        }
        self.repository_with(self.team.own_environment())
    }

    /// Git runs with the variables `env`.
    pub(in crate::team) fn repository_with(
        &self,
        env: Environment,
    ) -> Result<Option<Repository<'a>>> {
        let Some(repo) = &self.team.record().repo else { return Ok(None) };
        let place = if repo.top.exists() { &repo.top } else { &repo.common };
        Ok(Some(Repository { team: self.team, repo, git: Git::new(env, place)?.at(place) }))
    }
}

impl Repository<'_> {
    pub(super) fn branch(&self, place: &MemberName) -> String {
        self.team.branch_of(place)
    }

    pub(super) fn team_branch(&self) -> String {
        self.branch(&Repo::team())
    }

    /// Returns git in a worktree that is on this machine.
    pub(super) fn checkout(&self, place: &MemberName) -> Git {
        self.git.at(&self.repo.worktree(place)).unattended()
    }

    /// Returns the worktree of `place`, on whichever host it is.
    pub(in crate::team) fn worktree(&self, place: &MemberName) -> Checkout {
        match self.far_worktree(place) {
            Some(far) => Checkout::There(far.into()),
            None => Checkout::Here(self.checkout(place)),
        }
    }

    pub(super) fn far_worktree(&self, place: &MemberName) -> Option<FarWorktree> {
        Some(FarWorktree { member: self.team.far_member(place)?, git: self.git.clone() })
    }

    pub(super) fn summary(&self) -> Result<Summary> {
        self.team.store.change(|change| change.summary())
    }

    /// Keeps `commit` under a ref that nothing of ours deletes, and returns the ref.
    pub(super) fn save(&self, place: &MemberName, commit: &str) -> Result<String> {
        self.keep(format!("{}/{place}-{}", self.own_refs(), text::head(commit, 8)), commit)
    }

    /// Keeps `commit` under a ref of the task. `rm` deletes those of a task that has been delivered.
    pub(in crate::team) fn save_for_task(&self, task: TaskId, commit: &str) -> Result<String> {
        self.keep(self.task_ref(task, commit), commit)
    }

    pub(super) fn task_ref(&self, task: TaskId, commit: &str) -> String {
        format!("{}/tasks/{task}/{}", self.own_refs(), text::head(commit, 8))
    }

    /// Returns a commit of all that the worktree of `place` holds.
    pub(super) fn snapshot(&self, place: &MemberName) -> Result<String> {
        let branch =
            if Repo::has_branch(place) { full(&self.branch(place)) } else { "HEAD".to_owned() };
        self.worktree(place).snapshot(&branch, &format!("What {place}'s worktree held"))
    }

    /// All of this run's refs that are not branches are below this.
    pub(super) fn own_refs(&self) -> String {
        format!("refs/paneteam/{}", self.repo.home.file_name().unwrap_or_default().display())
    }

    fn keep(&self, name: String, commit: &str) -> Result<String> {
        self.git.set_refs(&[(&name, commit, None)]).map(|()| name)
    }
}

/// A branch's name, as no tag or file can be mistaken for it.
pub(super) fn full(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

pub fn named(files: &[PathBuf]) -> String {
    let names = files.iter().take(NAMED_FILES).map(|it| text::line(&it.to_string_lossy(), 200));
    let more = files.len().checked_sub(NAMED_FILES).filter(|&more| more > 0);
    text::list(names.chain(more.map(|more| format!("and {more} more"))))
}

/// Several at a time, since git waits on the disk as much as it computes.
pub(super) fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    crate::os::in_threads(8, items, work)
}
