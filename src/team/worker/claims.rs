//! Finding work for an idle member. The runner does it, not the model, so it costs no turn.

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use crate::model::{AgentKind, Assignment, Board, MemberName, Refusal, Task, TaskId, TaskStatus};
use crate::store::{Change, Summary};
use crate::team::tasks::assignment;
use crate::team::{Team, notices};

impl Worker {
    /// Claims the next ready task, if the member has none. An `exec` member's runner gives it the
    /// task; any other member gets it as mail, in the same change.
    pub fn claim(&mut self) -> Result<Option<Assignment>> {
        let (agent, self_claim) = (self.spec.agent, self.team.spec().self_claims(&self.spec));
        let next = |board: &Board, member: &MemberName| match board.task_of(member) {
            None => board.next_for(member, self_claim, Timestamp::now()),
            Some(_) => None,
        };
        while let Some(foreseen) = next(self.board(), &self.spec.name) {
            // Not under the hands of one that is about to act on its mail.
            if !self.team.is_free(agent, &self.summary)? {
                break;
            }
            // Before the claim, so that no crash leaves the member with a task and without the work
            // that it waited for.
            let note = self.team.ready_worktree(foreseen)?;
            // A command goes from task to task, and may have been given a worktree during the last.
            if agent == AgentKind::Exec && !self.is_settled_in() {
                self.store().ring(&self.spec.name);
                break;
            }
            // `None` if the summary was behind. It no longer is, for the next round.
            let claimed = self.change(|team, summary, _, change| {
                if !team.is_free(agent, summary)?
                    || next(&summary.board, &team.caller) != Some(foreseen)
                    || team.is_outdated(change, &mut summary.board, foreseen)?
                {
                    return Ok(None);
                }
                let claimed =
                    Assignment { note: note.clone(), ..team.claim_within(change, foreseen)? };
                if agent != AgentKind::Exec {
                    let handover = notices::handover(&claimed, Some(agent));
                    change.post(&MemberName::system(), &team.caller, handover);
                }
                Ok(Some(claimed))
            })?;
            if claimed.is_some() {
                return Ok(claimed);
            }
        }
        Ok(None)
    }

    /// The task that the member has in progress.
    pub fn open_task(&mut self) -> Result<Option<Assignment>> {
        if self.board().task_of(&self.spec.name).is_none() {
            return Ok(None);
        }
        self.change(|team, summary, _, change| {
            let Some(id) = summary.board.task_of(&team.caller) else { return Ok(None) };
            match change.task(id)? {
                Some(task) if is_open_for(&task, &team.caller) => {
                    assignment(change, task).map(Some)
                }
                _ => Ok(None),
            }
        })
    }

    /// Completes or fails the task of an `exec` command, unless it has been taken away meanwhile, or
    /// the command has ended it itself.
    pub fn finish(&self, id: TaskId, outcome: Result<&str, &str>) -> Result<()> {
        let finished = self.team.task(id).and_then(|job| match outcome {
            _ if !is_open_for(&job.task, &self.spec.name) => Ok(job.task),
            Ok(result) => self.team.complete(id, Some(result)),
            Err(reason) => self.team.fail(id, reason),
        });
        match finished {
            Err(error) if error.is::<Refusal>() && outcome.is_ok() => {
                self.finish(id, Err(&error.to_string()))
            }
            Err(error) if !error.is::<Refusal>() => Err(error),
            _ => Ok(()),
        }
    }
}

impl Team {
    /// Whether the caller may be handed a task: it is not held back, and has no mail to act on first.
    fn is_free(&self, agent: AgentKind, summary: &Summary) -> Result<bool> {
        let has_mail = agent.is_ai() && self.store.unread_count(summary, &self.caller)? > 0;
        Ok(!has_mail && !summary.member(&self.caller).is_held_back())
    }

    /// Whether the files of a task or its blockers say otherwise than the board, because another
    /// program has written them. The board is corrected.
    fn is_outdated(&self, change: &mut Change<'_>, board: &mut Board, id: TaskId) -> Result<bool> {
        let Some(task) = change.task(id)? else {
            board.remove(id);
            return Ok(true);
        };
        let Assignment { task, waited_for, .. } = assignment(change, task)?;
        waited_for.iter().chain([&task]).for_each(|task| board.put(task));
        Ok(board.next_for(&self.caller, task.owner().is_none(), Timestamp::now()) != Some(id))
    }
}

fn is_open_for(task: &Task, member: &MemberName) -> bool {
    task.status == TaskStatus::InProgress && task.is_owned_by(member)
}
