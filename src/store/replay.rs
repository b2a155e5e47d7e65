//! Bringing the files up to date with the journal: its last lines after a crash, or all of it
//! when the files cannot be trusted.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Store;
use super::dirlock::DirLock;
use super::journal::Journal;
use super::mailbox::Tray;
use super::stamp::Stamp;
use super::task_file::Found;
use super::writes::Writes;
use crate::model::{Event, MemberName, Message, MessageId, Task, TaskId};
use crate::os::files;

/// Returns a stamp that covers the whole journal. Usually the stored one already does.
/// Each broken file that has to make way is added to `broken`.
pub(super) fn catch_up(
    store: &Store,
    journal: Journal<'_>,
    rebuild: bool,
    broken: &mut Vec<Event>,
) -> Result<Stamp> {
    let length = journal.len()?;
    let trusted = Stamp::read(store)?.filter(|stamp| !rebuild && stamp.applied.0 <= length);
    let (mut stamp, whole) = match trusted {
        Some(stamp) if stamp.applied.0 == length => return Ok(stamp),
        Some(stamp) => (stamp, false),
        None => (Stamp::new(store), true),
    };
    if whole {
        store.check_current()?;
        store.create_folders()?;
    }
    let mut replay = Replay {
        store,
        whole,
        tasks: BTreeMap::new(),
        unread: BTreeMap::new(),
        latest: BTreeMap::new(),
    };
    let mut cursor = stamp.applied;
    journal.read(&mut cursor, |entry| {
        entry.events.into_iter().try_for_each(|event| {
            stamp.count(&event);
            replay.take(event)
        })
    })?;
    journal.truncate(cursor)?;
    replay.finish(broken)?;
    stamp.applied = cursor;
    stamp.write(store)?;
    Ok(stamp)
}

/// The latest of each thing that the replayed lines speak of.
struct Replay<'a> {
    store: &'a Store,
    whole: bool,
    /// `None` for a removed task.
    tasks: BTreeMap<TaskId, Option<Box<Task>>>,
    unread: BTreeMap<MessageId, Message>,
    /// Each member's last conversation and last answer.
    latest: BTreeMap<(MemberName, &'static str), Event>,
}

impl Replay<'_> {
    fn take(&mut self, event: Event) -> Result<()> {
        let mut writes = Writes::default();
        match event {
            Event::Task { task, .. } => drop(self.tasks.insert(task.id, Some(task))),
            Event::TaskRemoved { id, .. } => drop(self.tasks.insert(id, None)),
            Event::Mail { message, file } => {
                let source = file.map(|name| self.store.tray(&message.to, Tray::New).join(name));
                // Long afterwards, a file of that name may be a new message.
                if let Some(source) =
                    source.filter(|path| super::mailbox::predates(path, message.sent))
                {
                    writes.remove(source);
                }
                self.unread.insert(message.id, message);
            }
            Event::Delivered { ref ids, .. } => {
                writes.event(self.store, &event)?;
                std::mem::take(&mut writes).finish()?;
                for message in ids.iter().filter_map(|id| self.unread.remove(id)) {
                    if !self.store.message_path(&message.to, Tray::Cur, message.id).exists() {
                        writes.message(self.store, &message, Tray::Cur)?;
                    }
                }
            }
            Event::Conversation { ref member, .. } => {
                drop(self.latest.insert((member.clone(), "conversation"), event))
            }
            Event::Answer { ref member, .. } => {
                drop(self.latest.insert((member.clone(), "answer"), event))
            }
            _ => {}
        }
        writes.finish()
    }

    fn finish(self, broken: &mut Vec<Event>) -> Result<()> {
        for (&id, task) in &self.tasks {
            self.restore(id, task.as_deref(), broken)?;
        }
        let mut writes = Writes::default();
        for message in self.unread.values() {
            let path = self.store.message_path(&message.to, Tray::New, message.id);
            if files::peek_json::<Message>(&path).as_ref() != Some(message) {
                writes.message(self.store, message, Tray::New)?;
            }
        }
        self.latest.values().try_for_each(|event| writes.event(self.store, event))?;
        writes.finish()
    }

    /// A file with the journal's revision is left alone: it is right, or holds an outside edit.
    fn restore(&self, id: TaskId, task: Option<&Task>, broken: &mut Vec<Event>) -> Result<()> {
        let found = self.store.read_task(id)?;
        let is_current = match (&found, task) {
            (Found::Task(file), Some(task)) => {
                file.marks().rev >= task.marks().rev || (self.whole && file.marks().rev == 0)
            }
            // Another program may have given a removed task's id to a new one.
            (Found::Task(file), None) => file.marks().rev == 0,
            (Found::Nothing, None) => true,
            _ => false,
        };
        if is_current {
            return Ok(());
        }
        let _lock = DirLock::take(&self.store.task_path(id))?;
        let mut writes = Writes::default();
        // An empty file is only what a power cut leaves.
        if let Found::Broken { path, reason } = found
            && path.metadata().is_ok_and(|file| file.len() > 0)
        {
            broken.push(writes.set_aside(path, self.store.tasks_dir(), reason));
        }
        match task {
            Some(task) => writes.task(self.store, task, true)?,
            None => {
                writes.event(self.store, &Event::TaskRemoved { id, by: MemberName::system() })?
            }
        }
        writes.finish()
    }
}
