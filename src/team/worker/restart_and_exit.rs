//! Tells a restarted member how to carry on, and handles the tasks and notices of a member that has
//! ended.

use anyhow::Result;

use super::Worker;
use crate::agent;
use crate::model::{
    AgentKind, MemberName, Message, MessageKind, State, Status, Task, TaskAction, TaskId, limits,
    text,
};
use crate::os::{OrLog, files};
use crate::store::{Change, Summary};
use crate::team::Team;
use crate::team::mail::notices;
use crate::team::member_state::RUNNER_KILLED;

/// How much of a failed member's last output the notice holds.
const QUOTED_LINES: usize = 15;

impl Worker {
    /// Tells an agent that is about to start what it needs to carry on, since it will not by
    /// itself. One that was idle is told nothing, and costs no turn.
    pub fn tell_to_carry_on(&mut self) -> Result<()> {
        self.catch_up()?;
        let (agent, unfinished) = (self.spec.agent, self.published.unfinished);
        let conversation = self.history().conversation.filter(|it| it.agent == agent);
        let far = self.team.far_member(&self.spec.name).zip(conversation.as_ref());
        let there = far.map(|(far, conversation)| far.can_resume(conversation)).transpose()?;
        let can_resume = || there.unwrap_or_else(|| agent::can_resume(conversation.as_ref()));
        let review = self.board().review_for(&self.spec.name).filter(|(_, it)| it.is_handed_over);
        if let Some((task, _)) = review.filter(|_| agent.is_ai() && !can_resume()) {
            let unread = self.team.mail().peek(limits::TEXT)?;
            if !unread.iter().any(|it| it.kind == Some(MessageKind::Review { task })) {
                self.team.landing().take_review_back(task)?;
            }
        }
        let task =
            self.board().task_of(&self.spec.name).filter(|&id| !self.board().is_submitted(id));
        if !agent.is_ai() || (!unfinished && task.is_none()) {
            return Ok(());
        }
        let name = &self.spec.name;
        let mut notice = Message::new(MemberName::system(), name, notices::CUT_OFF.to_owned());
        if !can_resume() {
            let unread = self.team.mail().peek(limits::TEXT)?;
            let is_on_its_way =
                |task| unread.iter().any(|it| it.kind == Some(MessageKind::Handover { task }));
            notice.text = notices::LOST_CONVERSATION.to_owned();
            if let Some(id) = task.filter(|&id| !is_on_its_way(id)) {
                notice = notices::handover(name, &self.team.tasks().get(id)?, agent);
                notice.text += &format!("\n\n{}", notices::LOST_CONVERSATION);
            }
        }
        if !unfinished && notice.kind.is_none() {
            return Ok(());
        }
        let status = Status { unfinished: false, ..self.status_in(State::Starting, None) };
        self.publish(status, None, None, |_, _, change| {
            change.queue(notice.clone(), None);
            Ok(())
        })
    }

    /// Tells an agent whose turn has broken off to try again, unless it has mail that will do so.
    pub fn nudge(&mut self) -> Result<()> {
        self.change(|team, summary, _, change| {
            if team.store.unread_count(summary, &team.caller)? == 0 {
                change.post(&MemberName::system(), &team.caller, notices::NUDGE.to_owned());
            }
            Ok(())
        })
    }

    /// Records the death of the member's runner, and keeps its program on record to be ended.
    pub(in crate::team) fn note_lost_runner(&mut self) -> Result<()> {
        if self.published.state == State::Crashed {
            return Ok(());
        }
        let program = self.published.program.clone();
        self.update(Status {
            program,
            ..self.status_in(State::Crashed, Some(RUNNER_KILLED.into()))
        })
    }

    /// Publishes that the member will do no more by itself, and tells whoever has to know. One that
    /// has failed or is stopped gives up its work. `output` is the last that its pane showed.
    pub fn leave(&mut self, mut status: Status, output: &str) -> Result<()> {
        self.catch_up()?;
        let (name, state) = (&self.spec.name, status.state);
        let is_news = state != self.history().state || state == State::Crashed;
        if state == State::Failed && is_news {
            files::write(&self.store().last_output_path(name), output.as_bytes())?;
        }
        let gives_up = matches!(state, State::Failed | State::Stopped);
        status.unfinished &= !(gives_up && self.board().task_of(name).is_some());
        let (agent, reason) = (self.spec.agent, status.reason.clone());
        let open = self.board().task_of(name).filter(|_| gives_up);
        self.publish(status, None, None, |team, summary, change| {
            let task =
                summary.board.task_of(&team.caller).filter(|&id| !summary.board.is_submitted(id));
            let released = if gives_up {
                let leaving =
                    if state == State::Failed { Leaving::HasFailed } else { Leaving::IsStopped };
                give_up_tasks(team, change, summary, leaving, agent)?
            } else {
                Vec::new()
            };
            let tasks = match task {
                _ if !released.is_empty() => format!(" It has given up {}.", released.join(", ")),
                Some(id) => format!(" It still has task {id}."),
                None => String::new(),
            };
            let (in_charge, user) = (team.spec().superior(&team.caller), MemberName::user());
            let stopped_by = summary.member(&team.caller).stop.map(|order| order.by);
            let mut readers = match state {
                _ if !is_news || !summary.should_run => Vec::new(),
                State::Failed => vec![in_charge, user],
                State::Crashed => vec![in_charge],
                _ if tasks.is_empty() || stopped_by.as_ref() == Some(&in_charge) => Vec::new(),
                _ => vec![in_charge],
            };
            readers.dedup();
            let notice = exit_notice(&team.caller, state, reason.as_deref(), &tasks, output);
            for reader in readers {
                change.post(&MemberName::system(), &reader, notice.clone());
            }
            Ok(())
        })?;
        open.map(|id| self.team.worktrees().save_withdrawn_work(id).or_log("save a task's work"));
        Ok(())
    }
}

/// Why a member gives up its tasks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    /// It keeps those that it had not started.
    HasFailed,
    IsStopped,
    /// It also gives up those that it has completed, since their gates cannot run.
    HostIsAway,
}

/// Returns the titles of the tasks.
pub(super) fn give_up_tasks(
    team: &Team,
    change: &mut Change<'_>,
    summary: &Summary,
    leaving: Leaving,
    agent: AgentKind,
) -> Result<Vec<String>> {
    let (member, mut titles) = (&team.caller, Vec::new());
    // The supervisor lands a task that the member has completed.
    let can_land = |&id: &TaskId| summary.board.is_submitted(id) && leaving != Leaving::HostIsAway;
    for id in summary.board.owned_by(member).into_iter().filter(|id| !can_land(id)) {
        let is_started = summary.board.is_working_on(member, id);
        let is_open = |task: &Task| {
            task.is_owned_by(member) && !task.is_completed() && task.review().is_none()
        };
        let task = change.task(id)?.filter(is_open);
        let Some(mut task) = task.filter(|_| is_started || leaving != Leaving::HasFailed) else {
            continue;
        };
        if leaving == Leaving::HasFailed {
            task.take_from_failed(member)
        } else {
            task.disown()
        }
        if is_started && agent != AgentKind::Exec {
            change.queue(
                notices::task_withdrawn(member, &task, "was released while you were down"),
                None,
            );
        }
        change.put(TaskAction::Released, member, &mut task);
        let failed = if task.failure().is_some() { ", which has failed" } else { "" };
        titles.push(format!("{}{failed}", task.title()));
    }
    Ok(titles)
}

fn exit_notice(
    name: &MemberName,
    state: State,
    reason: Option<&str>,
    tasks: &str,
    output: &str,
) -> String {
    let verb = if state == State::Failed { "failed" } else { "stopped" };
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let lines: Vec<_> = output.lines().map(|line| text::line(line, 200)).collect();
    let quoted = match lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n") {
        quoted if quoted.is_empty() => quoted,
        quoted => format!("\nIts last output:\n{}", text::indented(&quoted)),
    };
    format!("{name} has {verb}{reason}.{tasks}{quoted}")
}
