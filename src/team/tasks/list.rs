//! Reading tasks.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Tasks;
use crate::model::{Assignment, Stage, Task, TaskId, refuse, text};
use crate::store::Change;

pub struct TaskList {
    pub tasks: BTreeMap<TaskId, Task>,
}

impl TaskList {
    /// Describes a task's progress in a word or two: "completed", "blocked by 1, 2".
    pub fn progress(&self, task: &Task) -> String {
        if task.stage() != Stage::Pending {
            return task.stage_name().to_owned();
        }
        let is_open =
            |id: &&TaskId| self.tasks.get(id).is_some_and(|blocker| !blocker.is_completed());
        match text::list(task.blocked_by.iter().filter(is_open)) {
            blockers if blockers.is_empty() => "ready".to_owned(),
            blockers => text::line(&format!("blocked by {blockers}"), 24),
        }
    }
}

impl Tasks<'_> {
    pub fn get(&self, id: TaskId) -> Result<Assignment> {
        self.team.store.change(|change| {
            let task = existing(change, id)?;
            assignment(change, task)
        })
    }

    pub fn find(&self, id: TaskId) -> Result<Option<Task>> {
        self.team.store.change(|change| change.task(id))
    }

    pub fn list(&self) -> Result<TaskList> {
        let mut tasks = BTreeMap::new();
        self.team.store.each_task(|task| drop(tasks.insert(task.id, task)))?;
        Ok(TaskList { tasks })
    }
}

pub fn existing(change: &mut Change<'_>, id: TaskId) -> Result<Task> {
    match change.task(id)? {
        Some(task) => Ok(task),
        None => refuse!("there is no task {id}"; "see `paneteam task list`"),
    }
}

/// A blocker that no longer exists blocks nothing.
pub fn assignment(change: &mut Change<'_>, task: Task) -> Result<Assignment> {
    let waited_for = task
        .blocked_by
        .iter()
        .filter_map(|&id| change.task(id).transpose())
        .collect::<Result<_>>()?;
    Ok(Assignment { task, waited_for, note: None })
}

pub fn unfinished(assignment: &Assignment) -> Vec<TaskId> {
    assignment.waited_for.iter().filter(|task| !task.is_completed()).map(|task| task.id).collect()
}
