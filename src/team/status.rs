//! How a team is doing. A member whose runner has died is never shown as it last was.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::Team;
use crate::model::{
    AgentKind, Board, Counts, MemberName, Standing, State, Status, Task, TaskId, TaskStatus,
    TeamName, text,
};
use crate::store::Change;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub team: TeamName,
    pub folder: PathBuf,
    pub goal: Option<String>,
    pub members: Vec<MemberView>,
    pub tasks: Counts,
    /// Messages that wait for the user.
    pub unread: usize,
}

#[derive(Debug, Serialize)]
pub struct MemberView {
    pub name: MemberName,
    pub agent: AgentKind,
    pub lead: bool,
    pub state: State,
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
    pub pid: Option<u32>,
    pub pane: Option<String>,
    pub conversation: Option<String>,
    pub folder: PathBuf,
    pub task: Option<TaskId>,
    pub unread: usize,
    pub tokens: u64,
}

/// Every task, by id.
pub struct TaskList {
    pub tasks: BTreeMap<TaskId, Task>,
}

impl TaskList {
    /// How a task stands, in a word or two: "done", "blocked by 1, 2".
    pub fn progress(&self, task: &Task) -> String {
        let is_open =
            |id: &&TaskId| self.tasks.get(id).is_some_and(|blocker| !blocker.is_completed());
        let blockers: Vec<_> = task.blocked_by.iter().filter(is_open).collect();
        match task.status {
            TaskStatus::Completed => "completed".to_owned(),
            TaskStatus::InProgress => "in progress".to_owned(),
            TaskStatus::Pending if task.failure().is_some() => "failed".to_owned(),
            TaskStatus::Pending if blockers.is_empty() => "ready".to_owned(),
            TaskStatus::Pending => text::line(&format!("blocked by {}", text::list(blockers)), 24),
        }
    }
}

impl Team {
    pub fn overview(&self) -> Result<Overview> {
        let (mut board, mut cursor) = self.board()?;
        let (standings, unread) = self.store.change(|change| {
            change.follow(&mut cursor, |event| board.apply(event))?;
            Ok((self.standings(change)?, change.unread_count(&MemberName::user())?))
        })?;
        Ok(Overview {
            team: self.name().clone(),
            folder: self.record().folder.clone(),
            goal: self.spec().goal.clone(),
            members: standings.into_iter().map(|standing| self.view(standing, &board)).collect(),
            tasks: board.counts(),
            unread,
        })
    }

    pub fn task_list(&self) -> Result<TaskList> {
        let mut tasks = BTreeMap::new();
        self.store.each_task(|task| drop(tasks.insert(task.id, task)))?;
        Ok(TaskList { tasks })
    }

    /// Every member at one instant: runners publish under the same lock.
    pub(super) fn standings(&self, change: &Change<'_>) -> Result<Vec<Standing<'_>>> {
        let standings = self.spec().members.iter().map(|spec| {
            let (status, alive) = self.current_status(&spec.name);
            Ok(Standing { spec, alive, status, unread: change.unread_count(&spec.name)? })
        });
        standings.collect()
    }

    /// A member's status, and whether its runner lives.
    pub(super) fn current_status(&self, member: &MemberName) -> (Status, bool) {
        let (alive, last) = (self.store.is_alive(member), self.store.last_status(member));
        let gone = |state, reason| Status {
            state,
            reason,
            tokens: last.tokens,
            mid_turn: last.mid_turn,
            ..Status::default()
        };
        let status = match last.state {
            _ if alive && last.runner.is_some() => last,
            _ if alive => gone(State::Starting, None),
            State::Exited | State::Failed => {
                Status { since: last.since, ..gone(last.state, last.reason.clone()) }
            }
            _ => gone(State::Crashed, Some("its runner was killed".to_owned())),
        };
        (status, alive)
    }

    fn view(
        &self,
        Standing { spec, status, unread, .. }: Standing<'_>,
        board: &Board,
    ) -> MemberView {
        MemberView {
            name: spec.name.clone(),
            agent: spec.agent,
            lead: spec.name == *self.spec().lead(),
            state: status.state,
            reason: self.store.recent_error(&spec.name).or(status.reason),
            since: status.since,
            pid: status.program.map(|program| program.pid),
            pane: status.pane,
            conversation: self.store.conversation(&spec.name).map(|conversation| conversation.id),
            folder: spec.folder.clone(),
            task: board.task_of(&spec.name),
            unread,
            tokens: status.tokens,
        }
    }
}
