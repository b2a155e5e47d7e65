//! Each task starts from the tip of the team's branch, in a clean worktree. The work on a task that
//! leaves its member without landing is saved under that task's ref.

use std::path::PathBuf;

use anyhow::Result;

use super::Worktrees;
use crate::model::{AgentKind, MemberName, MemberSpec, Task, TaskId, refuse};
use crate::remote::OutOfReach;
use crate::store::Summary;

impl Worktrees<'_> {
    /// Resets the caller's worktree, and returns what the caller has to know before it starts a task.
    pub(in crate::team) fn prepare_for_task(&self) -> Result<Option<String>> {
        let member = &self.team.caller;
        let Some(repository) =
            self.team.caller_with_worktree().map_or(Ok(None), |_| self.repository())?
        else {
            return Ok(self.team.team_work_hint(member));
        };
        let _lock = repository.lock_worktree(member)?;
        let branch = repository.follow()?;
        let saved = repository.put_work_aside(member, Some(branch.tip()))?.map(|saved| {
            format!("Your worktree held work that belonged to no task. It is saved as {saved}, and the worktree is clean.")
        });
        let behind = branch.conflict.map(|conflict| {
            format!(
                "Your worktree lacks the latest commits of {}, since {}.",
                repository.repo.base,
                repository.explain(&conflict).cause
            )
        });
        Ok(saved.into_iter().chain(behind).reduce(|first, next| first + " " + &next))
    }

    /// Returns what to tell the caller of the earlier work on a task that it is about to start. A
    /// change of its own that was sent back is put into its worktree, which has just been reset.
    pub(in crate::team) fn offer_earlier_work(&self, task: &Task) -> Result<Option<String>> {
        let (Some(change), Some(repository)) = (&task.meta().change, self.repository()?) else {
            return Ok(None);
        };
        let reworks = |it: &&MemberSpec| {
            task.meta().is_sent_back && task.is_owned_by(&it.name) && it.agent != AgentKind::Exec
        };
        let Some(member) = self.team.caller_with_worktree().filter(reworks) else {
            let saved = &change.saved_as;
            repository.worktree(&self.team.caller).share_ref(saved, &change.commit)?;
            return Ok(Some(format!(
                "Earlier work on it is saved. To start from that, run: git cherry-pick -n -m 1 {saved}"
            )));
        };
        let _lock = repository.lock_worktree(&member.name)?;
        repository.restore_change(&member.name, change).map(Some)
    }

    /// Moves the caller's worktree to the commit that it is to review. Returns the worktree, and the
    /// ref of any work that it held.
    pub(in crate::team) fn prepare_for_review(
        &self,
        commit: &str,
    ) -> Result<Option<(PathBuf, Option<String>)>> {
        let (Some(worktree), Some(repository)) = (self.team.own_worktree(), self.repository()?)
        else {
            return Ok(None);
        };
        let _lock = repository.lock_worktree(&self.team.caller)?;
        repository
            .put_work_aside(&self.team.caller, Some(commit))
            .map(|saved| Some((worktree, saved)))
    }

    /// Refuses if the member's worktree holds the work of a task other than `id`. Returns whether it
    /// holds that of `id`.
    pub(in crate::team) fn check_free_for(
        &self,
        summary: &Summary,
        member: &MemberName,
        id: TaskId,
    ) -> Result<bool> {
        let has_worktree =
            self.team.spec().find(member).is_some_and(|it| self.team.has_worktree(it));
        let open = summary
            .member(member)
            .worktree
            .task
            .filter(|&task| has_worktree && summary.board.is_working_on(member, task));
        match open {
            Some(other) if other != id && summary.board.is_submitted(other) => {
                refuse!("task {other} is being tested in {member}'s worktree"; "end your turn, or wait until it has landed")
            }
            Some(other) if other != id => {
                refuse!("{member}'s worktree holds its work on task {other}"; "complete, fail or release that first")
            }
            _ => Ok(open.is_some()),
        }
    }

    /// Returns the members whose worktrees hold the work of a task that has left them.
    pub(in crate::team) fn with_withdrawn_work(
        &self,
        summary: &Summary,
    ) -> Vec<(MemberName, TaskId)> {
        let members = self.team.spec().members.iter().filter(|it| self.team.has_worktree(it));
        let tasks = members
            .filter_map(|it| Some((it.name.clone(), summary.member(&it.name).worktree.task?)));
        tasks.filter(|(member, task)| !summary.board.is_working_on(member, *task)).collect()
    }

    /// Saves the work on `task` of any member that it has left. That member's worktree is reset too,
    /// unless its program may still be writing there. Its runner then does that when the turn ends.
    pub(in crate::team) fn save_withdrawn_work(&self, task: TaskId) -> Result<()> {
        let Some(repository) = self.repository()? else { return Ok(()) };
        let holders = || -> Result<Vec<_>> {
            let all = self.with_withdrawn_work(&repository.summary()?).into_iter();
            Ok(all.filter(|(_, held)| *held == task).map(|(member, _)| member).collect())
        };
        for member in holders()? {
            let _lock = repository.lock_worktree(&member)?;
            let is_busy =
                self.team.live_status(&member).is_some_and(|it| it.mid_turn || it.background);
            let tip = repository.summary()?.team_branch.tip().to_owned();
            if holders()?.contains(&member) {
                let is_own = member == self.team.caller;
                match repository.put_work_aside(&member, (is_own || !is_busy).then_some(&tip)) {
                    // The member's runner saves it once the host is back.
                    Err(error) if error.is::<OutOfReach>() => {}
                    saved => drop(saved?),
                }
            }
        }
        Ok(())
    }

    /// Returns whether the caller has a worktree that has changed since it was last reset.
    pub(in crate::team) fn has_own_work(&self) -> Result<bool> {
        let (Some(member), Some(repository)) =
            (self.team.caller_with_worktree(), self.repository()?)
        else {
            return Ok(false);
        };
        let base = repository.summary()?.member(&member.name).worktree.base;
        Ok(Some(repository.worktree(&member.name).head()?) != base
            || !repository.is_tidy(&member.name)?)
    }

    /// Moves the caller's worktree to the team's tip, if it holds no work.
    pub(in crate::team) fn fast_forward_own(&self) -> Result<()> {
        let Some(repository) =
            self.team.caller_with_worktree().map_or(Ok(None), |_| self.repository())?
        else {
            return Ok(());
        };
        let (member, summary) = (&self.team.caller, repository.summary()?);
        let (contents, tip) = (summary.member(member).worktree, summary.team_branch.tip());
        let is_in_use = contents.task.is_some() || summary.board.review_for(member).is_some();
        if is_in_use || contents.base.as_ref().is_none_or(|base| base == tip) {
            return Ok(());
        }
        let _lock = repository.lock_worktree(member)?;
        if Some(repository.enter(member)?.head()?) == contents.base && repository.is_tidy(member)? {
            repository.put_work_aside(member, Some(tip))?;
        }
        Ok(())
    }
}
