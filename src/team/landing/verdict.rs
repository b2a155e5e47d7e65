//! Recording that a submitted task has landed or is refused, and telling whoever has to know.

use anyhow::Result;
use jiff::Timestamp;

use super::send_back::{SendBack, send_back, set_aside};
use crate::model::{
    AgentKind, Candidate, Event, GateEvent, GateRefusal, LandingStage, MemberName, Refusal,
    RefusalKind, Review, State, StopOrder, Task, TaskAction, TaskId, WorktreeContents,
};
use crate::store::{Change, Summary};
use crate::team::Team;
use crate::team::tasks::{assignment, unfinished};
use crate::team::worktrees::Trouble;

pub enum Objection {
    Gate(GateRefusal),
    Conflict(Trouble),
    Trouble(Trouble),
}

impl Objection {
    fn describe(&self) -> (RefusalKind, String) {
        match self {
            Self::Gate(gate) => (RefusalKind::Gate, format!("the gate {}", gate.feedback)),
            Self::Conflict(trouble) => (RefusalKind::Conflict, trouble.why.clone()),
            Self::Trouble(trouble) => (RefusalKind::Other, trouble.why.clone()),
        }
    }
}

pub struct Verdicts<'a> {
    pub team: &'a Team,
    pub owner: &'a MemberName,
    /// A runner has to mail a refusal. Any other process prints it for its caller.
    pub is_runner: bool,
    /// The task has been reviewed, so its owner has gone on to other work.
    pub is_accepted: bool,
    /// A refused task becomes pending again, with this owner.
    pub restores: Option<&'a Option<String>>,
}

pub fn stays_open(task: &Task, Trouble { why, remedy }: &Trouble) -> Refusal {
    Refusal::new(
        format!("{} stays open, since {why}", task.title()),
        format!("{remedy}, and complete the task again"),
    )
}

impl Verdicts<'_> {
    /// Completes the task, and returns true, unless it has been given a new blocker meanwhile.
    pub fn land(
        &self,
        change: &mut Change<'_>,
        summary: &Summary,
        mut task: Task,
        candidate: Option<&Candidate>,
    ) -> Result<bool> {
        let (member, result) = (self.owner.clone(), task.meta().result.clone());
        if let Err(refusal) =
            task.complete(&member, &unfinished(&assignment(change, task.clone())?), result)
        {
            task.reopen();
            task.meta_mut().refusal = Some(refusal);
            change.put(TaskAction::Released, &self.team.caller, &mut task);
            return Ok(false);
        }
        let commit = candidate.and_then(|it| it.commit.clone());
        match commit.clone().filter(|commit| candidate.is_some_and(|it| it.on != *commit)) {
            Some(commit) => {
                task.meta_mut().stage = Some(LandingStage::Landed);
                change.record(Event::Landed { member: member.clone(), task: task.id, commit });
            }
            None => {
                // A member that has not asked for its worktree only runs things there.
                let edits =
                    self.team.spec().find(&member).is_some_and(|it| it.worktree == Some(true));
                let meta = task.meta_mut();
                (meta.change, meta.stage) = (None, edits.then_some(LandingStage::NoChange));
            }
        }
        self.report(change, &mut task);
        if !self.is_accepted {
            self.team.tasks().keep_follow_up(change, &task, &member)?;
        }
        change.put(TaskAction::Completed, &self.team.caller, &mut task);
        self.free_worktree(change, summary, task.id, commit);
        let is_helper = self.team.spec().find(&member).is_some_and(|it| it.once);
        if self.is_accepted && is_helper && summary.board.owned_by(&member) == [task.id] {
            let order =
                StopOrder { by: self.team.spec().superior(&member), deadline: Timestamp::now() };
            change.record(Event::Stop { member, order });
        }
        self.wake_lone_agent(change, &task).map(|()| true)
    }

    /// Puts a task that has passed its gates in review.
    pub fn hold(
        &self,
        change: &mut Change<'_>,
        summary: &Summary,
        mut task: Task,
        review: Review,
    ) -> Result<()> {
        let gated = review.gated.clone();
        task.set_review(review);
        change.put(TaskAction::Noted, &self.team.caller, &mut task);
        self.free_worktree(change, summary, task.id, gated);
        self.wake_lone_agent(change, &task)
    }

    /// Records that the owner's worktree, which is at `commit`, no longer holds the task's work.
    fn free_worktree(
        &self,
        change: &mut Change<'_>,
        summary: &Summary,
        task: TaskId,
        commit: Option<String>,
    ) {
        let held = summary.member(self.owner).worktree;
        if held.task == Some(task) {
            let contents = WorktreeContents { base: commit.or(held.base), task: None };
            change.record(Event::Worktree { member: self.owner.clone(), contents });
        }
    }

    pub fn refuse(&self, id: TaskId, objection: &Objection) -> Result<()> {
        let (team, owner) = (self.team, self.owner);
        let is_command =
            self.is_runner && team.spec().find(owner).is_some_and(|it| it.agent == AgentKind::Exec);
        team.store.change(|change| {
            let Some(mut task) = change.task(id)?.filter(|task| task.is_submitted_by(owner)) else {
                return Ok(());
            };
            let (kind, why) = objection.describe();
            if self.is_accepted {
                // A conflict with what was accepted before it is no fault of the task's.
                let how = if kind == RefusalKind::Conflict {
                    SendBack::Freely
                } else {
                    SendBack::AsAttempt
                };
                return send_back(team, change, task, kind, &why, how);
            }
            change.record(Event::TaskRefused { task: id, kind, reason: why.clone() });
            task.withdraw();
            task.meta_mut().refusals += 1;
            let times = task.meta().refusals;
            let is_set_aside = times >= team.spec().rules.max_attempts.get() && !owner.is_user();
            let mut refusal = match objection {
                Objection::Conflict(trouble) | Objection::Trouble(trouble) => {
                    stays_open(&task, trouble)
                }
                Objection::Gate(gate) => {
                    let (what, tells) =
                        (format!("{} stays open", task.title()), !is_command && !is_set_aside);
                    team.tasks().record_refusal(
                        change,
                        GateEvent::TaskCompleted,
                        gate,
                        &what,
                        tells,
                    )?
                }
            };
            let history = change.summary()?.member(owner);
            let is_gone =
                self.is_runner && (history.stop.is_some() || history.state == State::Failed);
            let action = if is_command || is_set_aside {
                let reason = if is_command { why } else { set_aside(times, &why) };
                refusal = Refusal::new(
                    format!("{} has failed: {reason}", task.title()),
                    "stop work on it",
                );
                task.fail(reason)?;
                TaskAction::Failed
            } else if is_gone {
                task.disown();
                TaskAction::Released
            } else {
                if let Some(before) = self.restores {
                    task.reopen();
                    task.owner.clone_from(before);
                } else if self.is_runner {
                    change.post(
                        &MemberName::system(),
                        owner,
                        format!("{}\nNext: {}.", refusal.cause, refusal.hint),
                    );
                }
                TaskAction::Noted
            };
            if action != TaskAction::Noted {
                self.report(change, &mut task);
            }
            if action == TaskAction::Failed
                && self.is_runner
                && !is_command
                && owner == team.spec().lead()
            {
                change.post(&MemberName::system(), owner, refusal.cause.clone());
            }
            task.meta_mut().refusal = Some(refusal);
            change.put(action, &team.caller, &mut task);
            Ok(())
        })
    }

    /// An agent's runner sends the outcome together with the agent's last answer.
    fn report(&self, change: &mut Change<'_>, task: &mut Task) {
        let has_answer =
            self.is_runner && self.team.caller_is_ai() && self.team.store.is_alive(self.owner);
        if self.team.caller == *self.team.spec().lead() {
            return;
        }
        if self.is_accepted {
            self.team.tasks().tell_superior(change, std::slice::from_ref(task), None, false);
        } else if has_answer {
            task.meta_mut().report_due = Some(self.owner.clone());
        } else {
            self.team.tasks().report(change, task);
        }
    }

    /// An agent that claims its own tasks has ended its turn, and nobody would hand it the next one.
    fn wake_lone_agent(&self, change: &mut Change<'_>, task: &Task) -> Result<()> {
        let spec = self.team.spec();
        if !(self.is_runner || self.is_accepted)
            || !self.team.caller_is_ai()
            || spec.members.iter().any(|it| spec.self_claims(it))
        {
            return Ok(());
        }
        let mut board = change.summary()?.board;
        board.put(task);
        let next = |unowned_too| board.next_for(self.owner, unowned_too, Timestamp::now());
        if next(false).is_none() && next(true).is_some() && board.task_of(self.owner).is_none() {
            let notice =
                format!("Your {} has passed. Take the next with claim_task.", task.title());
            change.post(&MemberName::system(), self.owner, notice);
        }
        Ok(())
    }
}
