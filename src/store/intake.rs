//! Taking in what other programs do to the task directory while a team runs.

use std::collections::HashMap;

use anyhow::Result;

use super::task_file::{Found, is_foreign};
use super::{Cursor, Store};
use crate::model::{Event, TaskId};

pub struct Intake<'a> {
    store: &'a Store,
    /// Each task's latest revision, which tells a deleted or stale file from a current one.
    revisions: HashMap<TaskId, u64>,
    cursor: Cursor,
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        let mut revisions = HashMap::new();
        let cursor = store.each_task(|task| revisions.extend([(task.id, task.marks().rev)]))?;
        Ok(Self { store, revisions, cursor })
    }

    /// [`Self::look_at`] every task that has a file, or should have.
    pub fn look_at_all(&mut self) -> Result<()> {
        let mut ids = self.store.task_ids()?;
        ids.extend(self.revisions.keys());
        self.look_at(ids)
    }

    /// Journals outside edits of these tasks, sets broken files aside, and restores those that are
    /// gone or stale.
    pub fn look_at(&mut self, ids: impl IntoIterator<Item = TaskId>) -> Result<()> {
        self.follow()?;
        let mut lost = Vec::new();
        for id in ids {
            let known = self.revisions.get(&id).copied().unwrap_or(0);
            match self.store.read_task(id)? {
                Found::Task(task) if is_foreign(&task) => {
                    self.store.change(|change| change.task(id).map(drop))?
                }
                Found::Task(task) if task.marks().rev >= known => {}
                Found::Broken { .. } => {
                    self.store.change(|change| change.set_aside_if_broken(id))?;
                    lost.push(id);
                }
                _ => lost.push(id),
            }
        }
        // A task that has been removed meanwhile is not lost.
        self.follow()?;
        if lost.iter().any(|id| self.revisions.contains_key(id)) {
            self.store.rebuild()
        } else {
            Ok(())
        }
    }

    fn follow(&mut self) -> Result<()> {
        if !self.store.has_grown(self.cursor) && self.store.tasks_dir().exists() {
            return Ok(());
        }
        self.store.change(|change| {
            change.follow(&mut self.cursor, |event| match event {
                Event::Task { task, .. } => self.revisions.extend([(task.id, task.marks().rev)]),
                Event::TaskRemoved { id, .. } => drop(self.revisions.remove(id)),
                _ => {}
            })
        })
    }
}
