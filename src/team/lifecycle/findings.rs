//! Describes the state in which `up` finds an existing team, and what it will do with each member
//! that is down.

use anyhow::Result;
use serde::Serialize;

use crate::agent;
use crate::model::{Event, Gate, MemberName, MemberSpec, Rules, State, TaskId, text};
use crate::store::{Store, Summary};
use crate::team::Team;
use crate::team::environment::Context;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub name: MemberName,
    /// `None` for a new member.
    pub found: Option<State>,
    pub action: RecoveryAction,
    /// It was in the middle of something, and is told to carry on.
    pub unfinished: bool,
    pub task: Option<TaskId>,
    pub unread: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RecoveryAction {
    Starts,
    /// The member resumes its last conversation.
    Resumes,
    StaysStopped,
}

impl Finding {
    pub(super) fn new(name: &MemberName) -> Self {
        let (name, action) = (name.clone(), RecoveryAction::Starts);
        Self { name, found: None, action, unfinished: false, task: None, unread: 0 }
    }

    /// `restart` is `Some(fresh)` for a member that is being restarted, where `fresh` asks for a
    /// new conversation.
    pub(super) fn of(
        team: &Team,
        spec: &MemberSpec,
        summary: &Summary,
        restart: Option<bool>,
    ) -> Result<Finding> {
        let (name, history) = (&spec.name, summary.member(&spec.name));
        let action = match restart {
            None if history.stop.is_some() => RecoveryAction::StaysStopped,
            Some(true) => RecoveryAction::Starts,
            _ if spec.agent.is_ai() && may_resume(spec, history.conversation.as_ref()) => {
                RecoveryAction::Resumes
            }
            _ => RecoveryAction::Starts,
        };
        Ok(Finding {
            name: name.clone(),
            found: team.spec().find(name).map(|_| team.status_of(name, summary).0.state),
            action,
            unfinished: spec.agent.is_ai() && history.unfinished,
            task: summary.board.task_of(name),
            unread: team.store.unread_count(summary, name)?,
        })
    }
}

/// Runs a check of the files, and notes each repair that it makes.
pub fn repair(
    team: &Team,
    audit: fn(&Store) -> Result<()>,
    notes: &mut Vec<String>,
) -> Result<Summary> {
    let mut cursor = team.store.peek_summary()?.cursor;
    audit(&team.store)?;
    team.store.history(&mut cursor, |entry| {
        notes.extend(entry.events.iter().filter_map(Event::damage));
        Ok(())
    })?;
    team.store.summary()
}

/// Returns the members that are running and have a pane. We check both, since a runner outlives its
/// pane by a moment, and its lock is still held just after a kill.
pub(super) fn running(team: &Team, context: &Context) -> Result<Vec<MemberName>> {
    let is_up = |name: &MemberName| {
        let runner = team.live_status(name).filter(|status| !status.state.is_down());
        runner.and(team.store.last_runner(name)).is_some_and(|pid| team.runner_of(pid).is_some())
    };
    let mut members_with_panes = match team.is_up() {
        true => team.panes().display_from(context.env.clone())?.members_with_panes()?,
        false => Vec::new(),
    };
    members_with_panes.retain(is_up);
    Ok(members_with_panes)
}

/// Returns why the whole team is down, if nobody ran `down`.
pub(super) fn why_team_is_down(team: &Team, summary: &Summary) -> Option<&'static str> {
    let due = || team.names().filter(|name| summary.member(name).stop.is_none());
    if !summary.should_run || team.is_up() || due().next().is_none() {
        None
    } else if due().any(|name| team.store.ran_in_another_boot(name)) {
        Some("the machine was restarted")
    } else if due().any(|name| team.store.last_runner(name).is_some()) {
        Some("its processes were killed")
    } else {
        Some(crate::display::why_panes_are_gone(team.record().display))
    }
}

/// Returns a note for each command that was added or removed, so that the user sees what will be
/// run.
pub(super) fn describe_commands(now: &Rules, before: &Rules) -> Vec<String> {
    let bare = |gate: &Gate| Gate { awaits_trust_in: None, ..gate.clone() };
    let only_in = |these: &Rules, those: &Rules, verb: &str| {
        let gates =
            these.gates.iter().filter(|gate| those.gates.iter().all(|it| bare(it) != bare(gate)));
        Vec::from_iter(gates.map(|gate| format!("{} {verb} {}", gate.event.name(), gate.title())))
    };
    let held_back = now.gates.iter().filter(|gate| gate.awaits_trust_in.is_some()).map(Gate::title);
    let held_back = Some(text::list(held_back)).filter(|list| !list.is_empty()).map(|list| {
        format!("the project's hooks do not run until you trust its folder in Claude Code: {list}")
    });
    let setup =
        now.worktrees.setup.iter().filter(|_| now.worktrees.setup != before.worktrees.setup);
    let setup = setup.map(|line| format!("each new worktree runs `{}`", text::line(line, 100)));
    let run = now.worktrees.run.iter().filter(|_| now.worktrees.run != before.worktrees.run);
    let setup = setup
        .chain(run.map(|line| format!("each worktree keeps `{}` running", text::line(line, 100))));
    [
        only_in(before, now, "no longer runs"),
        only_in(now, before, "runs the gate"),
        Vec::from_iter(held_back),
        setup.collect(),
    ]
    .concat()
}

/// Another host is not asked, since that could make us wait. The member's runner asks it.
fn may_resume(spec: &MemberSpec, conversation: Option<&crate::model::Conversation>) -> bool {
    if spec.host.is_some() { conversation.is_some() } else { agent::can_resume(conversation) }
}

/// Returns a note if the agent has deleted a conversation in which the member had a turn.
pub(super) fn lost_conversation(spec: &MemberSpec, summary: &Summary) -> Option<String> {
    let history = summary.member(&spec.name);
    let conversation = history
        .conversation
        .as_ref()
        .filter(|it| history.has_answered() && !may_resume(spec, Some(it)))?;
    Some(format!(
        "{}'s conversation is not in {}, so it starts a new one",
        spec.name,
        conversation.transcript.display()
    ))
}
