//! A member's worktree: repairing it, saving what it holds, and moving it to another commit.

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;

use super::Worktrees;
use super::repository::{Repository, full};
use crate::git::CommitData;
use crate::model::{Event, MemberName, Repo, TaskChange, TaskId, WorktreeContents};
use crate::os::{files, lock};
use crate::remote::Checkout;

/// Something that only the member can put right.
pub struct Trouble {
    pub why: String,
    pub remedy: String,
}

impl Trouble {
    pub fn new(why: String, remedy: impl Into<String>) -> Self {
        Self { why, remedy: remedy.into() }
    }
}

impl Worktrees<'_> {
    /// Whoever lands the member's task holds this lock, as does whoever saves or resets its worktree.
    pub(in crate::team) fn lock_path(&self, member: &MemberName) -> PathBuf {
        match Repo::has_branch(member) {
            true => self.team.store.member_dir(member).join("worktree.lock"),
            false => self.team.store.state_dir().join("spare-worktree.lock"),
        }
    }
}

impl Repository<'_> {
    pub(super) fn lock_worktree(&self, member: &MemberName) -> Result<File> {
        files::create_dir(&self.team.store.member_dir(member))?;
        lock::acquire(
            &self.team.worktrees().lock_path(member),
            &format!("{member}'s worktree"),
            lock::TIMEOUT,
        )
    }

    /// Returns the worktree, repaired after any deletion or crash.
    pub(super) fn enter(&self, place: &MemberName) -> Result<Checkout> {
        self.provide(place)?;
        let worktree = self.worktree(place);
        // Another host does this as it provides the worktree.
        if let Checkout::Here(git) = &worktree {
            git.clear_worktree_locks(&self.repo.common, &full(&self.branch(place)))?;
            git.recover()?;
        }
        Ok(worktree)
    }

    /// Returns why the worktree is not simply on its own branch, if it is not.
    pub(super) fn detour(&self, member: &MemberName) -> Result<Option<Trouble>> {
        let (worktree, branch) = (self.worktree(member), self.branch(member));
        let dir = worktree.describe();
        Ok(match worktree.operation_in_progress()? {
            Some(what) => Some(Trouble::new(
                format!("a {what} is unfinished in {dir}"),
                "finish it and commit",
            )),
            None if worktree.branch()?.as_ref() == Some(&branch) => None,
            None => Some(Trouble::new(
                format!("{dir} is not on {branch}"),
                "switch back to that branch, merge your commits into it",
            )),
        })
    }

    /// Returns a commit of all in `head` that is not the member's own work: its start, and whatever it
    /// has merged or rebased on since. Those branches may have lost that again, and it must not return.
    pub(super) fn work_base(
        &self,
        contents: &WorktreeContents,
        head: &str,
        tip: &str,
    ) -> Result<String> {
        if contents.base.as_deref() == Some(head) {
            return Ok(head.to_owned());
        }
        let mut others =
            self.git.former_tips(&[&full(&self.team_branch()), &full(&self.repo.base)])?;
        others.extend(contents.base.iter().cloned().chain([tip.to_owned()]));
        let range =
            Vec::from_iter(others.iter().map(|it| format!("^{it}")).chain([head.to_owned()]));
        let own = self.git.read_commits(
            &["--ignore-missing"],
            &Vec::from_iter(range.iter().map(String::as_str)),
        )?;
        let mut starts = Vec::from_iter(own.iter().flat_map(|it| &it.parents).map(String::as_str));
        starts.retain(|parent| !own.iter().any(|it| it.id == *parent));
        starts.extend(own.is_empty().then_some(head));
        let mut base = contents.base.clone();
        for start in starts.into_iter().filter(|&start| contents.base.as_deref() != Some(start)) {
            let start = self.below_own_work(contents, start, tip)?;
            base = Some(base.map_or(Ok(start.clone()), |base| self.git.join(&base, &start))?);
        }
        Ok(base.unwrap_or(tip.to_owned()))
    }

    /// Steps down from `start` past what is the member's work although a branch has held it: a rejected
    /// landing of this very task, or commits that the user has merged to try them and dropped again.
    fn below_own_work(
        &self,
        contents: &WorktreeContents,
        start: &str,
        tip: &str,
    ) -> Result<String> {
        let branches = Vec::from_iter(self.team.names().map(|name| full(&self.branch(name))));
        let made = self.git.made_on(&Vec::from_iter(branches.iter().map(String::as_str)))?;
        let (mut commit, users) = (self.git.read_commit(start)?, self.branch_refs()?.users);
        while made.contains(&commit.id)
            && contents.base.as_ref() != Some(&commit.id)
            && !self.git.contains(users.as_deref().unwrap_or(tip), &commit.id)?
            && !self.git.contains(tip, &commit.id)?
        {
            commit = self.git.read_commit(commit.parent())?;
        }
        let is_own = contents.task.is_some_and(|id| self.tasks_named_in(&commit.message) == [id]);
        Ok(if is_own { commit.parent().to_owned() } else { commit.id })
    }

    /// Saves any work in the member's worktree, under its task's ref if it has a task. With `reset_to`,
    /// the worktree then becomes a clean checkout of that commit. Returns the ref of work that had no
    /// task. The caller holds the worktree's lock.
    pub(super) fn put_work_aside(
        &self,
        member: &MemberName,
        reset_to: Option<&str>,
    ) -> Result<Option<String>> {
        let (worktree, summary) = (self.enter(member)?, self.summary()?);
        let (contents, tip) = (summary.member(member).worktree, summary.team_branch.tip());
        let (head, is_tidy) = (worktree.head()?, self.is_tidy(member)?);
        let (mut saved_as, mut change) = (None, None);
        if !is_tidy || (head != tip && Some(&head) != contents.base.as_ref()) {
            let snapshot = self.snapshot(member)?;
            let base = self.work_base(&contents, &head, tip)?;
            match contents.task {
                _ if snapshot == base => {}
                Some(id) => change = Some((id, self.save_work(id, base, &snapshot)?)),
                None => saved_as = Some(self.save(member, &snapshot)?),
            }
        }
        if let Some((id, saved)) = change {
            self.team.store.change(|change| {
                // Another member may be landing its own work on the task by now.
                change.note(&self.team.caller, id, |task| {
                    if task.landing_stage().is_none() {
                        task.meta_mut().change = Some(saved.clone());
                    }
                })
            })?;
        }
        let Some(to) = reset_to else { return Ok(saved_as) };
        if head != to || !is_tidy {
            self.overwrite(member, &head, to, !is_tidy)?;
        }
        files::remove_file(&self.team.worktrees().edits_path(member))?;
        let reset = WorktreeContents { base: Some(to.to_owned()), task: None };
        if contents != reset {
            self.record_contents(member, reset)?;
        }
        Ok(saved_as)
    }

    /// The worktree must hold nothing that is not saved.
    pub(super) fn overwrite(
        &self,
        place: &MemberName,
        head: &str,
        to: &str,
        has_leftovers: bool,
    ) -> Result<()> {
        let branch = Repo::has_branch(place).then(|| self.branch(place));
        self.worktree(place).overwrite(head, branch, to, has_leftovers)
    }

    pub(super) fn is_tidy(&self, member: &MemberName) -> Result<bool> {
        Ok(self.worktree(member).changes()?.is_empty() && self.detour(member)?.is_none())
    }

    pub(super) fn record_contents(
        &self,
        member: &MemberName,
        contents: WorktreeContents,
    ) -> Result<()> {
        self.team.store.append(&Event::Worktree { member: member.clone(), contents })
    }

    fn save_work(&self, task: TaskId, base: String, snapshot: &str) -> Result<TaskChange> {
        let (snapshot, message) =
            (self.git.read_commit(snapshot)?, format!("Unfinished work on task {task}"));
        self.save_change(task, base, CommitData { message, ..snapshot })
    }

    /// Saves the difference between `base` and `work` as one commit, with `work` as its second parent.
    pub(super) fn save_change(
        &self,
        task: TaskId,
        base: String,
        work: CommitData,
    ) -> Result<TaskChange> {
        let parents = vec![base.clone(), work.id.clone()];
        let commit = self.git.write_commit(CommitData { parents, ..work }, false)?.id;
        Ok(TaskChange { base, saved_as: self.save_for_task(task, &commit)?, commit })
    }
}
