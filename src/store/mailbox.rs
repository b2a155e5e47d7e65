//! Each reader's maildir: unread mail in `new/`, delivered mail in `cur/`, one file a message.
//!
//! Any other file that appears in `new/` is another program's message.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::change::Missing;
use super::totals::Tally;
use super::{Change, Lock, Store, Summary};
use crate::model::{Event, MemberName, Message, MessageId};
use crate::os::files::{self, At, if_present};

const SUFFIX: &str = ".paneteam.json";

#[derive(Clone, Copy)]
pub(super) enum Tray {
    Tmp,
    New,
    Cur,
}

/// What is in a `new/`: our messages, oldest first, and the names of other files.
#[derive(Default)]
struct Listing {
    ours: Vec<MessageId>,
    others: Vec<PathBuf>,
}

impl Change<'_> {
    pub fn post(&mut self, from: &MemberName, to: &MemberName, text: String) -> MessageId {
        self.queue(Message::new(from.clone(), to, text), None)
    }

    /// Records that `reader` has these messages. Those that it had already are skipped.
    pub fn mark_delivered(&mut self, reader: &MemberName, ids: &[MessageId]) {
        let ids: Vec<_> =
            ids.iter().copied().filter(|&id| self.store.is_unread(reader, id)).collect();
        if !ids.is_empty() {
            self.record(Event::Delivered { member: reader.clone(), ids });
        }
    }

    /// `file` is the name that it came under, if it is another program's.
    pub fn queue(&mut self, message: Message, file: Option<String>) -> MessageId {
        let id = MessageId(self.stamp.totals.last_message + 1);
        self.record(Event::Mail {
            message: Message { id, unverified: file.is_some(), ..message },
            file,
        });
        id
    }

    /// Only under the team lock: a listing that races a sender can miss a message and show its successor.
    fn list(&mut self, reader: &MemberName) -> Result<Listing> {
        let dir = self.store.tray(reader, Tray::New);
        let entries = if_present(fs::read_dir(&dir)).at("read", &dir)?.ok_or(Missing)?;
        let mut listing = Listing::default();
        for entry in entries {
            let name = entry.at("read", &dir)?.file_name();
            let id = name
                .to_str()
                .and_then(|name| name.strip_suffix(SUFFIX)?.parse().ok())
                .map(MessageId);
            match id.filter(|&id| id.0 <= self.stamp.totals.last_message && name == *file_name(id))
            {
                Some(id) => listing.ours.push(id),
                None if is_hidden(&name) => {}
                None => listing.others.push(dir.join(name)),
            }
        }
        listing.ours.sort();
        let found = Tally::of(&listing.ours);
        if found != self.stamp.totals.unread(reader) {
            if !self.rebuilt {
                return Err(Missing.into());
            }
            // What a replay has left is mail whose line the journal has lost.
            self.stamp.totals.unread.insert(reader.clone(), found);
        }
        Ok(listing)
    }

    /// `None` if there was something to put right first.
    fn read_unread(
        &mut self,
        reader: &MemberName,
        after: MessageId,
        bytes: usize,
    ) -> Result<Option<Vec<Message>>> {
        let listing = self.list(reader)?;
        self.take_in_mail(reader, listing.others);
        let (mut messages, mut total) = (Vec::new(), 0);
        for id in listing.ours.into_iter().filter(|&id| id > after) {
            let path = self.store.message_path(reader, Tray::New, id);
            match files::parse_json::<Message>(&fs::read(&path).at("read", &path)?) {
                Ok(message) if message.id == id => {
                    total += message.text.len() + Message::FRAME;
                    if total > bytes && !messages.is_empty() {
                        break;
                    }
                    messages.push(message);
                }
                _ if !self.rebuilt => return Err(Missing.into()),
                _ => self.set_aside(
                    &path,
                    &self.store.mailbox(reader),
                    "the journal has no such message",
                ),
            }
        }
        Ok(self.events.is_empty().then_some(messages))
    }
}

impl Store {
    /// The folder in which `reader`'s mail appears.
    pub fn inbox_dir(&self, reader: &MemberName) -> PathBuf {
        self.tray(reader, Tray::New)
    }

    /// What to watch for `reader`'s mail. Its draft is written before the sync, so a reader that
    /// wakes for that is already at the lock when the message is there.
    pub fn mail_bells(&self, reader: &MemberName) -> Vec<PathBuf> {
        // The user's drafts are where each watch tests itself.
        let trays: &[_] = if reader.is_user() { &[Tray::New] } else { &[Tray::New, Tray::Tmp] };
        trays.iter().map(|&tray| self.tray(reader, tray)).collect()
    }

    /// A quick look that takes no lock. True when in doubt.
    pub fn may_have_mail(&self, reader: &MemberName) -> bool {
        !fs::read_dir(self.inbox_dir(reader)).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// With files that other programs have dropped in, unless there is too much mail to look through.
    pub fn unread_count(&self, summary: &Summary, reader: &MemberName) -> Result<usize> {
        let (queued, dir) = (summary.totals.unread(reader).0, self.inbox_dir(reader));
        if queued > 64 {
            return Ok(queued);
        }
        let entries = if_present(fs::read_dir(&dir)).at("read", &dir)?.into_iter().flatten();
        Ok(entries.flatten().filter(|entry| !is_hidden(&entry.file_name())).count().max(queued))
    }

    pub fn is_unread(&self, reader: &MemberName, id: MessageId) -> bool {
        self.message_path(reader, Tray::New, id).exists()
    }

    /// Held from reading mail to confirming it, so that two readers do not both show it.
    pub fn reading_lock(&self, reader: &MemberName) -> Result<Lock> {
        files::open(&self.handed_path(reader)).map(Lock::new)
    }

    /// The oldest unread messages past `after` that fit in `bytes`; one at least, if there is any.
    pub fn unread(
        &self,
        reader: &MemberName,
        after: MessageId,
        bytes: usize,
    ) -> Result<Vec<Message>> {
        loop {
            if let Some(mut messages) =
                self.change(|change| change.read_unread(reader, after, bytes))?
            {
                let handed = if messages.is_empty() { MessageId(0) } else { self.handed(reader) };
                messages.iter_mut().for_each(|message| message.repeat = message.id <= handed);
                return Ok(messages);
            }
        }
    }

    /// Notes that these are about to go to `reader`. If they have to go again, they say so.
    pub fn hand_out(&self, reader: &MemberName, messages: &[Message]) -> Result<()> {
        let Some(last) = messages.last().filter(|last| !last.repeat) else { return Ok(()) };
        files::write_start(&self.handed_path(reader), format!("{:020}", last.id.0).as_bytes())
    }

    /// One of `reader`'s messages, read or not.
    pub fn message(&self, reader: &MemberName, id: MessageId) -> Option<Message> {
        [Tray::New, Tray::Cur]
            .into_iter()
            .find_map(|tray| files::peek_json(&self.message_path(reader, tray, id)))
    }

    pub(super) fn tray(&self, reader: &MemberName, tray: Tray) -> PathBuf {
        self.mailbox(reader).join(match tray {
            Tray::Tmp => "tmp",
            Tray::New => "new",
            Tray::Cur => "cur",
        })
    }

    pub(super) fn message_path(&self, reader: &MemberName, tray: Tray, id: MessageId) -> PathBuf {
        self.tray(reader, tray).join(file_name(id))
    }

    pub(super) fn create_mailbox(&self, reader: &MemberName) -> Result<()> {
        let trays = [Tray::Tmp, Tray::New, Tray::Cur];
        trays.into_iter().try_for_each(|tray| files::create_dir(&self.tray(reader, tray)))
    }

    pub(super) fn mailbox(&self, reader: &MemberName) -> PathBuf {
        self.tasks_dir().join("mail").join(reader.as_str())
    }

    fn handed(&self, reader: &MemberName) -> MessageId {
        let mark = fs::read_to_string(self.handed_path(reader)).unwrap_or_default();
        MessageId(mark.parse().unwrap_or(0))
    }

    fn handed_path(&self, reader: &MemberName) -> PathBuf {
        self.state_dir.join(format!("{reader}.handed"))
    }
}

/// Whether this file in a mailbox is another program's.
pub(super) fn is_strangers(path: &Path) -> bool {
    !path.to_string_lossy().ends_with(SUFFIX) && path.exists()
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn file_name(id: MessageId) -> String {
    format!("{:08}{SUFFIX}", id.0)
}
