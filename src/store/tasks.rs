//! Reading and writing tasks, alongside other programs that do the same.
//!
//! Another program's edit is journalled before anything is decided on that task.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::change::{Missing, Seen};
use super::dirlock::Busy;
use super::task_file::{Found, digest, is_foreign};
use super::{Change, Cursor, Store};
use crate::model::{Event, Hold, MemberName, Task, TaskAction, TaskId, limits, refuse};
use crate::os::files;

/// How long another program's task is left alone. Claude Code adds a task first, and its
/// dependencies in a later step.
const QUIET_MOMENT: SignedDuration = SignedDuration::from_secs(3);

/// Claude Code writes a new task in place, so a young file may be unfinished and not broken.
pub(super) const WRITING_TIME: Duration = Duration::from_secs(1);

impl Change<'_> {
    /// The task as this change has left it so far. `None` if there is no such task.
    pub fn task(&mut self, id: TaskId) -> Result<Option<Task>> {
        if !self.seen.contains_key(&id) {
            self.load(id)?;
        }
        Ok(self.seen[&id].now.clone())
    }

    /// Writes a task that came from [`Self::task`], or has an id from [`Self::new_task_ids`].
    pub fn put(&mut self, action: TaskAction, by: &MemberName, task: &mut Task) {
        task.marks_mut().rev += 1;
        task.marks_mut().digest = digest(task);
        self.seen.entry(task.id).or_insert(Seen { on_disk: None, now: None }).now =
            Some(task.clone());
        self.record(Event::Task { action, by: by.clone(), task: Box::new(task.clone()) });
    }

    pub fn remove(&mut self, by: &MemberName, id: TaskId) {
        self.seen.entry(id).and_modify(|seen| seen.now = None);
        self.record(Event::TaskRemoved { id, by: by.clone() });
    }

    /// Ids for `count` new tasks, above any that this list has ever had.
    pub fn new_task_ids(&mut self, count: usize) -> Result<Vec<TaskId>> {
        if self.stamp.tasks + count as u64 > limits::TASKS {
            refuse!("a team holds at most 100,000 tasks"; "start a new run with `paneteam up --fresh`");
        }
        let last = self.stamp.last_task.max(self.store.high_water_mark());
        // Claude Code's new tasks follow on from the mark without raising it.
        let free = (last.saturating_add(1)..u64::MAX)
            .map(TaskId)
            .filter(|&id| !self.store.task_path(id).exists());
        let ids: Vec<_> = free.take(count).collect();
        if ids.len() < count {
            refuse!("the task list has no ids left"; "correct the number in its .highwatermark");
        }
        self.newest = ids.last().copied().or(self.newest);
        Ok(ids)
    }

    fn load(&mut self, id: TaskId) -> Result<()> {
        let on_disk = match self.read_settled(id)? {
            Found::Task(task) => Some(*task),
            _ if !self.rebuilt && id.0 <= self.stamp.last_task => return Err(Missing.into()),
            _ => None,
        };
        self.seen.insert(id, Seen { now: on_disk.clone(), on_disk: on_disk.clone() });
        if let Some(mut task) = on_disk.filter(is_foreign) {
            if task.marks().rev == 0 && id.0 <= self.stamp.last_task {
                // The other program may have dropped our marks from a task that we know.
                task.marks_mut().rev = self.last_revision(id)?;
            }
            task.marks_mut().hold = Some(Hold::Until(Timestamp::now() + QUIET_MOMENT));
            self.put(TaskAction::Imported, &MemberName::system(), &mut task);
        }
        Ok(())
    }

    pub(super) fn set_aside_if_broken(&mut self, id: TaskId) -> Result<()> {
        if let Found::Broken { path, reason } = self.read_settled(id)? {
            self.set_aside(&path, self.store.tasks_dir(), &reason);
        }
        Ok(())
    }

    fn read_settled(&self, id: TaskId) -> Result<Found> {
        match self.store.read_task(id)? {
            Found::Broken { path, .. } if files::is_younger(&path, WRITING_TIME) => {
                Err(Busy(path).into())
            }
            found => Ok(found),
        }
    }

    fn last_revision(&self, id: TaskId) -> Result<u64> {
        let mut revision = 0;
        self.follow(&mut Cursor::default(), |event| match event {
            Event::Task { task, .. } if task.id == id => revision = task.marks().rev,
            Event::TaskRemoved { id: removed, .. } if *removed == id => revision = 0,
            _ => {}
        })?;
        Ok(revision)
    }
}

impl Store {
    /// Passes every task to `each`, with no lock held meanwhile, and returns a place in the journal
    /// from which following it misses nothing. If files were missing they are restored, and then
    /// `each` sees every task a second time.
    pub fn each_task(&self, mut each: impl FnMut(Task)) -> Result<Cursor> {
        let mut read_all = || -> Result<_> {
            let (cursor, expected) =
                self.change(|change| Ok((change.cursor(), change.stamp.tasks)))?;
            let mut known = 0;
            for id in self.task_ids()? {
                if let Found::Task(task) = self.read_task(id)? {
                    known += u64::from(task.marks().rev > 0);
                    each(*task);
                }
            }
            Ok((cursor, known >= expected))
        };
        match read_all()? {
            (cursor, true) => Ok(cursor),
            _ => self.rebuild().and_then(|()| Ok(read_all()?.0)),
        }
    }

    pub(super) fn rebuild(&self) -> Result<()> {
        self.change(|change| if change.rebuilt { Ok(()) } else { Err(Missing.into()) })
    }
}
