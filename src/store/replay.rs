//! Bringing the files up to date with the journal: its last lines after a crash, those since the
//! saved summary after a restart of the machine, or all of it when a file is found wanting.

use std::collections::BTreeMap;

use anyhow::Result;

use super::foreign_mail::predates;
use super::journal::{Journal, Line};
use super::mailbox::Tray;
use super::revisions::Revisions;
use super::stamp::Stamp;
use super::writes::Writes;
use super::{Cursor, Store, Summary};
use crate::model::{Event, Message, MessageId, Task, TaskId, text};
use crate::os::files;

/// Returns a stamp that covers the whole journal. Usually the stored one already does.
/// Events that tell of any damage are added to `damage`.
pub(super) fn catch_up(
    store: &Store,
    journal: Journal<'_>,
    rebuild: bool,
    damage: &mut Vec<Event>,
) -> Result<Stamp> {
    let (old, length) = (Stamp::read(store)?, journal.len()?);
    if old.as_ref().is_some_and(|stamp| stamp.applied.0 > length) {
        let what = format!(
            "{} has lost its end; what the other files hold is kept",
            journal.path.display()
        );
        damage.push(Event::Repaired { what });
    }
    let start = match old.clone().filter(|stamp| !rebuild && stamp.applied.0 <= length) {
        Some(stamp) if stamp.is_of_this_boot() && stamp.applied.0 == length => return Ok(stamp),
        Some(stamp) if stamp.is_of_this_boot() => Some(stamp),
        Some(Stamp { left_at, .. }) => Summary::saved(store, journal).map(|(summary, _)| {
            let mut stamp = Stamp::new(store);
            stamp.left_at = left_at;
            stamp.applied = summary.cursor;
            stamp.totals = summary.totals;
            stamp
        }),
        None => None,
    };
    let start = start.filter(|stamp| journal.has_place(stamp.applied));
    let mut stamp = start.unwrap_or_else(|| Stamp::new(store));
    let whole = stamp.applied == Cursor::default();
    let mut replay =
        Replay { store, journal, whole, tasks: BTreeMap::new(), unread: BTreeMap::new(), damage };
    let was_lost = whole && !store.scratch_dir().exists();
    if whole {
        store.reopen()?;
    }
    stamp.applied = replay.read(stamp.applied, |event| stamp.totals.count(event))?;
    if !whole && replay.damage.iter().any(|event| matches!(event, Event::SetAside { .. })) {
        // The files and the revisions may hold what the damaged line did.
        return catch_up(store, journal, true, damage);
    }
    if let Some(Stamp { totals, .. }) = old {
        // Ids are not given out again even if the journal has lost their lines.
        stamp.totals.last_task = stamp.totals.last_task.max(totals.last_task);
        stamp.totals.last_message = stamp.totals.last_message.max(totals.last_message);
    }
    if was_lost {
        store.renumber_newcomers(|id| replay.tasks.contains_key(&id), stamp.totals.last_task)?;
    }
    replay.finish(TaskId(stamp.totals.last_task))?;
    if length == 0 && store.list_tasks()?.ids.is_empty() {
        stamp.left_at = store.tasks_dir_time();
    }
    stamp.write(store)?;
    Ok(stamp)
}

struct Replay<'a> {
    store: &'a Store,
    journal: Journal<'a>,
    whole: bool,
    /// The latest of each task that the replayed lines speak of. `None` for a removed one.
    tasks: BTreeMap<TaskId, Option<Box<Task>>>,
    unread: BTreeMap<MessageId, Message>,
    damage: &'a mut Vec<Event>,
}

impl Replay<'_> {
    /// Reads to the end of the journal, mends the journal itself, and returns that end.
    fn read(&mut self, mut cursor: Cursor, mut count: impl FnMut(&Event)) -> Result<Cursor> {
        let (store, journal, mut damaged) = (self.store, self.journal, Vec::new());
        journal.read(&mut cursor, |start, line| match line {
            Line::Entry(entry) => {
                entry.events.into_iter().inspect(&mut count).try_for_each(|event| self.take(event))
            }
            Line::Damaged(line) => {
                damaged.push((start, line.to_vec()));
                Ok(())
            }
        })?;
        // One that is ahead of the journal would look sound again once the journal has grown.
        if !damaged.is_empty() || (self.whole && Summary::saved(store, journal).is_none()) {
            files::remove_file(&store.summary_path())?;
        }
        for (start, line) in damaged {
            let path = store.state_dir.join(format!("journal-{}.broken", start.0));
            files::write(&path, &line)?;
            journal.blank(start, &line)?;
            let reason = format!("it is a damaged line of {}", journal.path.display());
            self.damage.push(Event::SetAside { path, reason });
        }
        if journal.truncate(cursor)? {
            let what = format!("the last line of {} was cut short", journal.path.display());
            self.damage.push(Event::Repaired { what });
        }
        Ok(cursor)
    }

    fn take(&mut self, event: Event) -> Result<()> {
        let mut writes = Writes::default();
        match event {
            Event::Task { task, .. } => drop(self.tasks.insert(task.id, Some(task))),
            Event::TaskRemoved { id, .. } => drop(self.tasks.insert(id, None)),
            Event::Mail { message, file } => {
                let source = file.map(|name| self.store.tray(&message.to, Tray::New).join(name));
                // Long afterwards, a file of that name may be a new message.
                if let Some(source) = source.filter(|path| predates(path, message.sent)) {
                    writes.remove(source);
                }
                self.unread.insert(message.id, message);
            }
            Event::Delivered { member, ids } => {
                for id in ids {
                    let [new, cur] = [Tray::New, Tray::Cur]
                        .map(|tray| self.store.message_path(&member, tray, id));
                    let is_there = cur.metadata().is_ok_and(|file| file.len() > 0);
                    match self.unread.remove(&id).filter(|_| !is_there) {
                        Some(message) => writes.message(self.store, &message, Tray::Cur)?,
                        None if !is_there => writes.deliver(self.store, &member, id),
                        None => {}
                    }
                    writes.remove(new);
                }
            }
            _ => {}
        }
        writes.finish()
    }

    fn finish(self, last_task: TaskId) -> Result<()> {
        let store = self.store;
        if self.whole {
            store.create_folders()?;
        }
        // First, so that Claude Code cannot give out an id whose file is missing.
        store.restore_high_water_mark(last_task)?;
        let (mut tasks, mut messages) = (0, 0);
        for (&id, task) in &self.tasks {
            tasks += usize::from(store.restore_task(id, task.as_deref(), self.damage)?);
        }
        let slots = self.tasks.iter().map(|(&id, task)| (id, Revisions::of(task.as_deref())));
        let revisions = Revisions::open(store)?;
        if self.whole { revisions.replace(slots.collect()) } else { revisions.set(slots) }?;
        let mut writes = Writes::default();
        for message in self.unread.values() {
            let path = store.message_path(&message.to, Tray::New, message.id);
            if files::peek_json::<Message>(&path).as_ref() != Some(message) {
                writes.message(store, message, Tray::New)?;
                messages += 1;
            }
        }
        if tasks + messages > 0 {
            let (tasks, messages) = (text::count(tasks, "task"), text::count(messages, "message"));
            let what = format!("restored the files of {tasks} and {messages} from the journal");
            self.damage.push(Event::Repaired { what });
        }
        writes.finish()
    }
}
