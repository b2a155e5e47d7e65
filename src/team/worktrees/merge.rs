//! `merge`: the team's branch goes into the user's, whole, or nothing is changed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::follow::Plan;
use super::repository::{Repository, named};
use super::selection::{Choice, Selection};
use crate::git::Commit;
use crate::model::{BranchStatus, LandedChange, Refusal, Repo, TaskId, text};

/// What a merge has done, or would do.
#[derive(Debug, Serialize)]
pub struct Merged {
    pub branch: String,
    pub into: String,
    pub merged: bool,
    pub tasks: Vec<TaskId>,
    /// There is one for each task, newest first.
    pub commits: Vec<Commit>,
    pub files: Vec<PathBuf>,
    pub conflicts: Vec<PathBuf>,
    /// The members' branches that hold more.
    pub left_behind: Vec<BranchStatus>,
    /// The changes that the user's branch has passed over.
    pub left_out: Vec<LandedChange>,
    /// These tasks are in review, or have been accepted and have yet to land.
    pub in_review: Vec<TaskId>,
    /// The refs with work that has not landed.
    pub saved: Vec<String>,
    /// An earlier merge had been cut short, and was undone first.
    pub repaired: bool,
    /// Why it is not done, or could not be.
    pub refusal: Option<Refusal>,
    /// Nothing was merged, since this commit has to pass the gates first.
    #[serde(skip)]
    pub(in crate::team) ungated: Option<String>,
}

impl Repository<'_> {
    /// With `check`, it makes the same plan and moves nothing, except to undo a merge that was cut short.
    pub(in crate::team) fn merge(&self, choice: &Choice, check: bool) -> Result<Merged> {
        let _lock = self.lock_branch()?;
        let repaired = self.git.recover()?;
        let mut refs = self.branch_refs()?;
        let old = self.carry_over(&mut refs)?;
        let Some(head) = refs.users.clone() else { return self.refuse_missing_base() };
        let plan = self.plan(&old, &head, &[])?;
        let conflict = plan.first_conflict().filter(|_| choice.takes_all());
        let selection = match conflict {
            // What does apply is still listed.
            Some(_) => self.select_from(&Plan { conflicts: Vec::new(), ..plan.clone() }, choice)?,
            None => self.select_from(&plan, choice)?,
        };
        let (tip, mut merged) = (&selection.tip, self.describe(&plan, &selection, repaired)?);
        if let Some((_, files)) = plan.conflicts.first().filter(|_| conflict.is_some()) {
            merged.conflicts.clone_from(files);
            merged.files =
                Vec::from_iter(BTreeSet::from_iter(merged.files.iter().chain(files).cloned()));
        }
        merged.refusal = self.check_checkout()?.or(conflict.as_ref().map(|it| self.explain(it)));
        if merged.refusal.is_none() && *tip != head {
            merged.refusal = self.check_files(&head, tip)?;
        }
        merged.ungated = (merged.refusal.is_none() && selection.needs_gates).then(|| tip.clone());
        if check || merged.ungated.is_some() || (merged.refusal.is_some() && conflict.is_none()) {
            return Ok(merged);
        }
        if choice.takes_all() || plan.conflicts.is_empty() {
            self.carry_out(&mut refs, old, plan)?;
        }
        if merged.refusal.is_none() && *tip != head {
            merged.refusal = refuse_files(&self.git.move_to(&head, tip)?);
            merged.merged = merged.refusal.is_none();
            merged.left_out = self.follow_locked()?.left_out;
        }
        Ok(merged)
    }

    fn describe(
        &self,
        plan: &Plan,
        Selection { base, tip, tasks, .. }: &Selection,
        repaired: bool,
    ) -> Result<Merged> {
        let mut left_behind = self.team.worktrees().branches();
        left_behind.retain(|it| it.changes > 0 || (it.unmerged > 0 && it.place != Repo::team()));
        let is_taken = |change: &LandedChange| change.task.is_some_and(|id| tasks.contains(&id));
        let passed_over =
            &plan.branch.landed[..plan.branch.landed.iter().rposition(is_taken).unwrap_or(0)];
        let left_out =
            plan.branch.left_out.iter().chain(passed_over.iter().filter(|it| it.task.is_some()));
        Ok(Merged {
            branch: self.team_branch(),
            into: self.repo.base.clone(),
            merged: false,
            tasks: tasks.clone(),
            commits: self.git.log(&[tip, "--not", base, "--"])?,
            files: self.git.changed_files(base, tip)?,
            conflicts: Vec::new(),
            left_behind,
            left_out: left_out.filter(|it| !is_taken(it)).cloned().collect(),
            in_review: self.summary()?.board.reviews().map(|(id, _)| id).collect(),
            saved: self.saved_work()?,
            repaired,
            refusal: None,
            ungated: None,
        })
    }
}

fn refuse_files(files: &[PathBuf]) -> Option<Refusal> {
    let cause = format!("the merge would touch your uncommitted work in {}", named(files));
    (!files.is_empty())
        .then(|| Refusal::new(cause, "commit, stash or move that, and run `paneteam merge` again"))
}

impl Repository<'_> {
    /// Returns the refs of what was put aside from worktrees, and the latest of each open task that
    /// nobody is on.
    fn saved_work(&self) -> Result<Vec<String>> {
        let (prefix, board) = (self.own_refs() + "/", self.summary()?.board);
        let (mut saved, mut tasks) = (Vec::new(), BTreeSet::new());
        for name in self.git.refs(&[&prefix])?.into_keys() {
            match Vec::from_iter(name[prefix.len()..].split('/'))[..] {
                ["tasks", id, _] => {
                    tasks.extend(id.parse().ok().filter(|&id| board.is_pending(id)))
                }
                [_] => saved.push(name.clone()),
                _ => {}
            }
        }
        for id in tasks {
            let task = self.team.store.change(|change| change.task(id))?;
            saved.extend(task.and_then(|task| task.metadata.paneteam.change).map(|it| it.saved_as));
        }
        Ok(saved)
    }

    fn check_files(&self, head: &str, tip: &str) -> Result<Option<Refusal>> {
        if self.git.is_index_locked()? {
            let cause = format!("another git has locked {}", self.repo.top.display());
            return Ok(Some(Refusal::new(
                cause,
                "wait for it, or if none runs, delete .git/index.lock",
            )));
        }
        Ok(refuse_files(&self.git.blocking_files(head, tip)?))
    }

    /// Why the user's checkout can take no merge at all.
    fn check_checkout(&self) -> Result<Option<Refusal>> {
        let (base, top, now) = (&self.repo.base, self.repo.top.display(), self.git.branch()?);
        Ok(match self.git.operation_in_progress()? {
            Some(what) => Some(Refusal::new(
                format!("a {what} is unfinished in {top}"),
                "finish or abort it first",
            )),
            None if now.as_ref() != Some(base) => Some(Refusal::new(
                format!(
                    "the team started from {base}, and {top} is on {}",
                    now.as_deref().unwrap_or("a detached HEAD")
                ),
                format!(
                    "run `git switch {base}`; to have the work here instead, run `git merge {}`",
                    self.team_branch()
                ),
            )),
            None => None,
        })
    }
}

impl Merged {
    /// Says how much the merge brings, as in "2 commits and 5 files".
    pub fn size(&self) -> String {
        let (commits, files) = (self.commits.len(), self.files.len());
        format!("{} and {}", text::count(commits, "commit"), text::count(files, "file"))
    }
}
