//! One change to a team: read, decide, and commit all of it or none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::dirlock::{self, Busy, DirLock};
use super::journal::Journal;
use super::replay;
use super::revisions::Revisions;
use super::stamp::Stamp;
use super::writes::Writes;
use super::{Cursor, Lock, Store};
use crate::model::{Event, MemberName, Task, TaskId, refuse};
use crate::os::files::{self, At};

/// The summary is saved each time that the journal has grown by this many bytes.
const SUMMARY_EVERY: u64 = 256 << 10;

pub struct Change<'a> {
    pub(super) store: &'a Store,
    pub(super) journal: Journal<'a>,
    /// The stamp as it will be: it counts this change's events too.
    pub(super) stamp: Stamp,
    stored_stamp: Stamp,
    pub(super) events: Vec<Event>,
    pub(super) writes: Writes,
    /// Each task that was looked at: what its file held, and what it is in this change.
    pub(super) seen: BTreeMap<TaskId, Seen>,
    /// The highest id that this change has given to a new task.
    pub(super) newest: Option<TaskId>,
    /// The whole journal has just been replayed, so what is still missing does not exist.
    pub(super) rebuilt: bool,
}

pub(super) struct Seen {
    pub on_disk: Option<Task>,
    pub now: Option<Task>,
}

/// A file that the journal knows of is missing or broken. The change is tried again after a replay.
#[derive(Debug, thiserror::Error)]
#[error("a file of the team's is missing, and could not be restored")]
pub(super) struct Missing;

impl Store {
    /// Runs `decide` under the team lock and commits what it recorded, unless it fails.
    ///
    /// `decide` runs again if another program is writing one of its tasks, so it must have no other
    /// effect that matters twice.
    pub fn change<T>(&self, mut decide: impl FnMut(&mut Change<'_>) -> Result<T>) -> Result<T> {
        let path = self.journal_path();
        let mut lock = Lock::new(files::open(&path)?);
        let mut attempt = |rebuild: bool| {
            let file = lock.write().at("lock", &path)?;
            let mut change = Change::begin(self, Journal { file: &file, path: &path }, rebuild)?;
            let decision = decide(&mut change)?;
            change.commit().map(|()| decision)
        };
        let settled = crate::os::poll(dirlock::STALE + Duration::from_secs(2), || {
            let outcome = match attempt(false) {
                Err(error) if error.is::<Missing>() => attempt(true),
                outcome => outcome,
            };
            (!outcome.as_ref().is_err_and(|error| error.is::<Busy>())).then_some(outcome)
        });
        match settled {
            Some(outcome) => outcome,
            None => {
                refuse!("another program keeps the task list of {} locked", self.name; "try again")
            }
        }
    }

    /// A change that is one event, and depends on nothing that is stored.
    pub fn append(&self, event: &Event) -> Result<()> {
        self.change(|change| {
            change.record(event.clone());
            Ok(())
        })
    }
}

impl<'a> Change<'a> {
    fn begin(store: &'a Store, journal: Journal<'a>, rebuild: bool) -> Result<Self> {
        let mut damage = Vec::new();
        let stamp = replay::catch_up(store, journal, rebuild, &mut damage)?;
        damage.extend(store.mend_record()?);
        let mut change = Self {
            store,
            journal,
            stored_stamp: stamp.clone(),
            stamp,
            events: Vec::new(),
            writes: Writes::default(),
            seen: BTreeMap::new(),
            newest: None,
            rebuilt: rebuild,
        };
        if damage.is_empty() {
            return Ok(change);
        }
        // In a change of their own, so that they are reported even if the caller's is refused.
        let journal_name = journal.path.to_string_lossy();
        if damage.iter().filter_map(Event::damage).any(|what| what.contains(&*journal_name)) {
            damage.extend(store.salvage_members()?);
        }
        damage.into_iter().for_each(|event| change.report_broken(event));
        Self { rebuilt: true, ..change }.commit()?;
        Ok(Self { rebuilt: rebuild, ..Self::begin(store, journal, false)? })
    }

    /// The end of the journal, before this change.
    pub fn cursor(&self) -> Cursor {
        self.stamp.applied
    }

    /// Whether no other program has added, replaced or removed a task file since we last looked.
    pub(super) fn is_as_left(&self) -> bool {
        self.stamp.left_at.is_some() && self.stamp.left_at == self.store.tasks_dir_time()
    }

    pub fn record(&mut self, event: Event) {
        self.stamp.totals.count(&event);
        self.events.push(event);
    }

    /// Moves a broken file into `broken/` under `home`, and tells the user.
    pub(super) fn set_aside(&mut self, path: &Path, home: &Path, reason: &str) {
        let event = self.writes.set_aside(path.to_owned(), home, reason.to_owned());
        self.report_broken(event);
    }

    fn report_broken(&mut self, event: Event) {
        if let Event::SetAside { path, reason } = &event {
            let report = format!("A broken file was moved to {}: {reason}", path.display());
            self.post(&MemberName::system(), &MemberName::user(), report);
        }
        self.record(event);
    }

    fn commit(mut self) -> Result<()> {
        if self.events.is_empty() {
            if let Some(reserved) = self.newest {
                self.store.restore_high_water_mark(reserved)?;
            }
            if self.stamp != self.stored_stamp {
                let _found_out_again = self.stamp.write(self.store);
            }
            return self.writes.finish();
        }
        // A mailbox that is merely made anew would hide the mail that was in it.
        let has_no_mailbox = |event: &Event| match event {
            Event::Mail { message, .. } => !self.store.inbox_dir(&message.to).exists(),
            _ => false,
        };
        if !self.rebuilt && self.events.iter().any(has_no_mailbox) {
            return Err(Missing.into());
        }
        let revisions: Vec<_> = self.events.iter().filter_map(Revisions::slot).collect();
        let was_as_left = !revisions.is_empty() && self.is_as_left();
        let locks = self.lock_tasks()?;
        for event in &self.events {
            self.writes.event(self.store, event)?;
        }
        if let Some(newest) = self.newest {
            // Before the journal, so that after a crash Claude Code cannot give out the same id.
            self.store.raise_high_water_mark(newest)?;
        }
        let start = self.cursor();
        self.stamp.applied = self.journal.append(start, std::mem::take(&mut self.events))?;

        // The change holds from here on. If the rest fails, the next holder of the lock does it.
        let finish = || {
            if !revisions.is_empty() {
                Revisions::open(self.store)?.set(revisions)?;
            }
            std::mem::take(&mut self.writes).finish()?;
            drop(locks);
            if was_as_left {
                self.stamp.left_at = self.store.tasks_dir_time();
            }
            self.stamp.write(self.store)
        };
        if finish().is_ok() && start.0 / SUMMARY_EVERY != self.cursor().0 / SUMMARY_EVERY {
            let _saved_in_passing = self.summary();
        }
        Ok(())
    }

    /// Takes Claude Code's locks on the tasks to be written, and checks that none has changed.
    fn lock_tasks(&self) -> Result<Vec<DirLock>> {
        let written: BTreeSet<_> = self.events.iter().filter_map(Event::task_id).collect();
        let mut locks = Vec::new();
        if self.newest.is_some() {
            locks.push(self.store.lock_file(&self.store.list_lock_path())?);
        }
        for id in written {
            let path = self.store.task_path(id);
            let expected = self.seen.get(&id).and_then(|seen| seen.on_disk.as_ref());
            // The list's lock covers a task that does not exist yet.
            if expected.is_some() {
                locks.push(self.store.lock_file(&path)?);
            }
            if !self.store.read_task(id)?.is(expected) {
                return Err(Busy(path).into());
            }
        }
        Ok(locks)
    }
}
