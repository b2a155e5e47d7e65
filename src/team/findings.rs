//! What `up` finds of a team that exists, and what it makes of each member that is down.

use anyhow::Result;
use serde::Serialize;

use super::Team;
use super::environment::Context;
use crate::agent;
use crate::model::{Event, MemberName, MemberSpec, Rules, State, TaskId, text};
use crate::store::{Store, Summary};

#[derive(Debug, Serialize)]
pub struct Finding {
    pub name: MemberName,
    /// `None` for a new member.
    pub found: Option<State>,
    pub action: Comeback,
    /// It was in the middle of something, and is told to carry on.
    pub unfinished: bool,
    pub task: Option<TaskId>,
    pub unread: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Comeback {
    Starts,
    /// In its last conversation.
    Resumes,
    StaysStopped,
}

impl Finding {
    pub(super) fn new(name: &MemberName) -> Self {
        let (name, action) = (name.clone(), Comeback::Starts);
        Self { name, found: None, action, unfinished: false, task: None, unread: 0 }
    }
}

impl Team {
    /// Runs a check of the files, and notes each repair that it makes.
    pub(super) fn mend(
        &self,
        audit: fn(&Store) -> Result<()>,
        notes: &mut Vec<String>,
    ) -> Result<Summary> {
        let mut cursor = self.store.peek_summary()?.cursor;
        audit(&self.store)?;
        self.store.history(&mut cursor, |entry| {
            notes.extend(entry.events.iter().filter_map(Event::damage));
            Ok(())
        })?;
        self.store.summary()
    }

    /// The members that are up and in their panes. A runner outlives its pane by a moment, and its
    /// lock outlives a kill.
    pub(super) fn running(&self, context: &Context) -> Result<Vec<MemberName>> {
        let is_up = |name: &MemberName| {
            let runner = self.live_status(name).filter(|status| !status.state.is_down());
            runner
                .and(self.store.last_runner(name))
                .is_some_and(|pid| self.runner_of(pid).is_some())
        };
        let mut seated = match self.is_up() {
            true => self.display_from(context.env.clone())?.seated()?,
            false => Vec::new(),
        };
        seated.retain(is_up);
        Ok(seated)
    }

    /// `restart` is set for a member that is restarted, to whether that is in a new conversation.
    pub(super) fn finding(
        &self,
        spec: &MemberSpec,
        summary: &Summary,
        restart: Option<bool>,
    ) -> Result<Finding> {
        let (name, trace) = (&spec.name, summary.member(&spec.name));
        let action = match restart {
            None if trace.stop.is_some() => Comeback::StaysStopped,
            Some(true) => Comeback::Starts,
            _ if spec.agent.is_ai() && agent::can_resume(trace.conversation.as_ref()) => {
                Comeback::Resumes
            }
            _ => Comeback::Starts,
        };
        Ok(Finding {
            name: name.clone(),
            found: self.spec().find(name).map(|_| self.status_of(name, summary).0.state),
            action,
            unfinished: spec.agent.is_ai() && trace.unfinished,
            task: summary.board.task_of(name),
            unread: self.store.unread_count(summary, name)?,
        })
    }

    /// Why a team that was not brought down is down as a whole.
    pub(super) fn cause(&self, summary: &Summary) -> Option<&'static str> {
        let due = || self.names().filter(|name| summary.member(name).stop.is_none());
        if !summary.should_run || self.is_up() || due().next().is_none() {
            None
        } else if due().any(|name| self.store.ran_in_another_boot(name)) {
            Some("the machine was restarted")
        } else if due().any(|name| self.store.last_runner(name).is_some()) {
            Some("its processes were killed")
        } else {
            Some(crate::display::ending(self.record().display))
        }
    }
}

/// A note for each command that has come or gone, since a person is to see what will be run.
pub(super) fn describe_commands(now: &Rules, before: &Rules) -> Vec<String> {
    let only_in = |these: &Rules, those: &Rules, verb: &str| {
        let gates = these.gates.iter().filter(|gate| !those.gates.contains(gate));
        Vec::from_iter(gates.map(|gate| format!("{} {verb} {}", gate.moment.name(), gate.title())))
    };
    let setup =
        now.worktrees.setup.iter().filter(|_| now.worktrees.setup != before.worktrees.setup);
    let setup = setup.map(|line| format!("each new worktree runs `{}`", text::line(line, 100)));
    [only_in(before, now, "no longer runs"), only_in(now, before, "runs the gate"), setup.collect()]
        .concat()
}

/// A note if the agent has deleted a conversation in which the member has had a turn.
pub(super) fn lost_conversation(spec: &MemberSpec, summary: &Summary) -> Option<String> {
    let trace = summary.member(&spec.name);
    let conversation = trace
        .conversation
        .as_ref()
        .filter(|it| trace.has_answered() && !agent::can_resume(Some(it)))?;
    Some(format!(
        "{}'s conversation is not in {}, so it starts a new one",
        spec.name,
        conversation.transcript.display()
    ))
}
