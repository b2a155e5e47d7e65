//! Finding work for an idle member. The runner does it, not the model, so it costs no turn.

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use crate::model::{
    AgentKind, Assignment, Availability, Board, MemberName, Refusal, Task, TaskId, TaskStatus,
};
use crate::store::{Change, Summary};
use crate::team::Team;
use crate::team::mail::notices;
use crate::team::tasks::assignment;

impl Worker {
    /// Claims the next ready task, if the member has none. An `exec` member's runner gives it the
    /// task; any other member gets it as mail, in the same change. With `only_reviews`, it is given no task.
    pub fn claim(&mut self, only_reviews: bool) -> Result<Option<Assignment>> {
        let (agent, self_claims) = (self.spec.agent, self.team.spec().self_claims(&self.spec));
        let next = |team: &Team, summary: &Summary| -> Result<_> {
            let member = &team.caller;
            let is_held_back = summary.member(member).is_held_back();
            let has_mail = agent.is_ai() && team.store.unread_count(summary, member)? > 0;
            Ok(Availability { self_claims, is_held_back, has_mail }.next_task(
                member,
                &summary.board,
                Timestamp::now(),
            ))
        };
        self.put_withdrawn_work_aside()?;
        // A held answer goes out with the outcome of the last task, before there is another.
        if self.held.is_some() && agent.is_ai() {
            return Ok(None);
        }
        if let Some((id, review)) = self.board().review_for(&self.spec.name)
            && self.board().task_of(&self.spec.name).is_none()
        {
            let has_mail =
                agent.is_ai() && self.store().unread_count(&self.summary, &self.spec.name)? > 0;
            if !review.is_handed_over && !has_mail && !self.is_held_back() {
                self.team.landing().hand_over_review(id)?;
                self.store().wake(&self.spec.name);
            }
            return Ok(None);
        }
        let mut prepared: Option<(String, Option<String>)> = None;
        while !only_reviews && let Some(expected) = next(&self.team, &self.summary)? {
            // We reset the worktree before the claim, so that no crash leaves the member with a
            // task but without the work that it depends on.
            let tip = self.summary.team_branch.tip().to_owned();
            let said = match prepared {
                Some((at, said)) if at == tip => said,
                earlier => {
                    let said = self.team.worktrees().prepare_for_task()?;
                    earlier.and_then(|(_, said)| said).or(said)
                }
            };
            // A task of the member's own may bring its earlier change into the worktree.
            let is_own = self.board().owned_by(&self.spec.name).contains(&expected);
            prepared = Some((if is_own { String::new() } else { tip }, said.clone()));
            let note = self.team.tasks().start_note(expected, said)?;
            let note = self
                .set_aside_note(expected)
                .into_iter()
                .chain(note)
                .reduce(|first, next| first + " " + &next);
            // An `exec` member may have been given a worktree during its last task, and must enter
            // it first.
            if agent == AgentKind::Exec && !self.is_workplace_ready() {
                self.store().wake(&self.spec.name);
                break;
            }
            // This gives `None` if the summary was out of date. The change refreshes it for the
            // next round.
            let claimed = self.change(|team, summary, _, change| {
                if next(team, summary)? != Some(expected)
                    || is_outdated(&team.caller, change, &mut summary.board, expected)?
                {
                    return Ok(None);
                }
                let claimed = Assignment {
                    note: note.clone(),
                    ..team.tasks().claim_within(change, expected)?
                };
                if agent != AgentKind::Exec {
                    change.queue(notices::handover(&team.caller, &claimed, agent), None);
                }
                Ok(Some(claimed))
            })?;
            if claimed.is_some() {
                self.last_set_aside = None;
                return Ok(claimed);
            }
        }
        Ok(None)
    }

    /// The member is between turns, so its worktree can be reset.
    fn put_withdrawn_work_aside(&mut self) -> Result<()> {
        let withdrawn = self.team.worktrees().with_withdrawn_work(&self.summary);
        match withdrawn.iter().find(|(member, _)| *member == self.spec.name) {
            Some(&(_, task)) => {
                self.team.worktrees().save_withdrawn_work(task).and_then(|()| self.catch_up())
            }
            None => Ok(()),
        }
    }

    /// Returns the open task of an `exec` member whose command was cut short. The command runs again
    /// from the start, so it gets a clean worktree.
    pub fn restart_task(&mut self) -> Result<Option<Assignment>> {
        let Some(open) = self.open_task()? else { return Ok(None) };
        let note = self.team.worktrees().prepare_for_task()?;
        if self.team.caller_with_worktree().is_some() {
            // This gives the clean worktree to the task.
            self.team
                .store
                .change(|change| self.team.tasks().update_metadata(change, open.task.id, |_| {}))?;
        }
        Ok(Some(Assignment { note, ..open }))
    }

    fn open_task(&mut self) -> Result<Option<Assignment>> {
        if self.board().task_of(&self.spec.name).is_none() {
            return Ok(None);
        }
        self.change(|team, summary, _, change| {
            let Some(id) = summary.board.task_of(&team.caller) else { return Ok(None) };
            match change.task(id)? {
                Some(task) if is_open_for(&task, &team.caller) && task.submission().is_none() => {
                    assignment(change, task).map(Some)
                }
                _ => Ok(None),
            }
        })
    }

    /// Submits or fails the task of an `exec` command, unless it has been taken away meanwhile, or
    /// the command has ended it itself.
    pub fn finish(&self, id: TaskId, outcome: Result<&str, &str>) -> Result<()> {
        let finished = self.team.tasks().get(id).and_then(|job| match outcome {
            _ if !is_open_for(&job.task, &self.spec.name) => Ok(job.task),
            Ok(result) => self.team.landing().complete(id, Some(result)),
            Err(reason) => self.team.tasks().fail(id, reason),
        });
        match finished {
            Err(error) if error.is::<crate::remote::OutOfReach>() => Err(error),
            Err(error) if error.is::<Refusal>() && outcome.is_ok() => {
                self.finish(id, Err(&error.to_string()))
            }
            Err(error) if !error.is::<Refusal>() => Err(error),
            _ => Ok(()),
        }
    }
}

/// Returns whether another program has written the files of a task or its blockers, so that the
/// task is no longer the next one. The board is corrected.
fn is_outdated(
    member: &MemberName,
    change: &mut Change<'_>,
    board: &mut Board,
    id: TaskId,
) -> Result<bool> {
    let Some(task) = change.task(id)? else {
        board.remove(id);
        return Ok(true);
    };
    let Assignment { task, waited_for, .. } = assignment(change, task)?;
    waited_for.iter().chain([&task]).for_each(|task| board.put(task));
    Ok(board.next_for(member, task.owner().is_none(), Timestamp::now()) != Some(id))
}

fn is_open_for(task: &Task, member: &MemberName) -> bool {
    task.status == TaskStatus::InProgress && task.is_owned_by(member) && task.review().is_none()
}
