//! Each reader's mailbox. An unread message is a file in `new/`, and a delivered one is in the
//! journal alone. Any other file that appears in `new/` is another program's message.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::handle::{MESSAGE_SUFFIX, MailFolder};
use super::long_texts::TextRestorer;
use super::message_index::MessageIndex;
use super::replay::NeedsReplay;
use super::totals::UnreadChecksum;
use super::writes::BrokenFile;
use super::{Change, Store, Summary};
use crate::model::{Event, MemberName, Message, MessageId};
use crate::os::files::{self, At, if_present};
use crate::os::lock;

/// The width of each message id in a reader's `.handed` file.
const MARK_DIGITS: usize = 20;

/// The contents of a `new/` folder: our messages, oldest first, and the paths of other files.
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

    /// Queues a message. `file` is its file name, if another program put it in the mailbox.
    pub fn queue(&mut self, message: Message, file: Option<String>) -> MessageId {
        let id = MessageId(self.stamp.totals.last_message + 1);
        self.record(Event::Mail {
            message: Message { id, unverified: file.is_some(), ..message },
            file,
        });
        id
    }

    /// Returns any message of the team, delivered or not.
    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        if !(1..=self.stamp.totals.last_message).contains(&id.0) {
            return Ok(None);
        }
        let line = Some(MessageIndex::open(self.store)?.get(id))
            .filter(|&it| self.journal.is_line_start(it));
        let mut entry = line.map_or(Ok(None), |line| self.journal.entry_at(line))?;
        entry.iter_mut().for_each(|entry| TextRestorer::default().restore(self.store, entry));
        let message =
            entry.into_iter().flat_map(|entry| entry.events).find_map(|event| match event {
                Event::Mail { message, .. } if message.id == id => Some(message),
                _ => None,
            });
        if message.is_none() && !self.rebuilt { Err(NeedsReplay.into()) } else { Ok(message) }
    }

    /// Lists a mailbox. This needs the team lock, because a listing that races with a sender could
    /// skip a message and include the next one.
    fn list(&mut self, reader: &MemberName) -> Result<Listing> {
        let dir = self.store.inbox_dir(reader);
        let entries = if_present(fs::read_dir(&dir)).at("read", &dir)?.ok_or(NeedsReplay)?;
        let mut listing = Listing::default();
        for entry in entries {
            let name = entry.at("read", &dir)?.file_name();
            let id = name
                .to_str()
                .and_then(|name| name.strip_suffix(MESSAGE_SUFFIX)?.parse().ok())
                .map(MessageId);
            let is_ours = |&id: &MessageId| {
                id.0 <= self.stamp.totals.last_message
                    && self.store.message_path(reader, MailFolder::New, id).ends_with(&name)
            };
            match id.filter(is_ours) {
                Some(id) => listing.ours.push(id),
                None if is_hidden(&name) => {}
                None => listing.others.push(dir.join(name)),
            }
        }
        listing.ours.sort();
        let found = UnreadChecksum::of(&listing.ours);
        if found != self.stamp.totals.unread(reader) {
            if !self.rebuilt {
                return Err(NeedsReplay.into());
            }
            // The files still differ after a replay, so the journal has lost their lines. Keep
            // them.
            self.stamp.totals.unread.insert(reader.clone(), found);
        }
        Ok(listing)
    }

    /// Returns `None` if mail had to be imported or set aside first. The caller then tries again.
    fn read_unread(
        &mut self,
        reader: &MemberName,
        after: MessageId,
        bytes: usize,
    ) -> Result<Option<Vec<Message>>> {
        let listing = self.list(reader)?;
        self.import_mail(reader, listing.others);
        let (mut messages, mut total) = (Vec::new(), 0);
        for id in listing.ours.into_iter().filter(|&id| id > after) {
            let path = self.store.message_path(reader, MailFolder::New, id);
            match files::parse_json::<Message>(&fs::read(&path).at("read", &path)?) {
                Ok(message) if message.id == id => {
                    total += message.text.len() + Message::FRAME;
                    if total > bytes && !messages.is_empty() {
                        break;
                    }
                    messages.push(message);
                }
                _ if !self.rebuilt => return Err(NeedsReplay.into()),
                _ => {
                    let reason = "the journal has no such message".to_owned();
                    self.broken.push(BrokenFile { path, home: self.store.mailbox(reader), reason });
                }
            }
        }
        Ok((self.events.is_empty() && self.broken.is_empty()).then_some(messages))
    }
}

impl Store {
    /// Returns the paths to watch for `reader`'s mail. They include the drafts, which are written
    /// before the journal is synced. A reader that wakes then is already waiting for the lock when
    /// the message arrives.
    pub fn mail_watch_paths(&self, reader: &MemberName) -> Vec<PathBuf> {
        // The user's drafts are left out, because every watch uses that folder for its test event.
        let drafts = (!reader.is_user()).then(|| self.mail_folder(reader, MailFolder::Tmp));
        [self.inbox_dir(reader)].into_iter().chain(drafts).collect()
    }

    /// Checks for mail quickly, without the lock. Returns true if it cannot tell.
    pub fn may_have_mail(&self, reader: &MemberName) -> bool {
        !fs::read_dir(self.inbox_dir(reader)).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Counts unread mail. Other programs' files are included only while the mailbox is small
    /// enough to list.
    pub fn unread_count(&self, summary: &Summary, reader: &MemberName) -> Result<usize> {
        let (queued, dir) = (summary.totals.unread(reader).0, self.inbox_dir(reader));
        if queued > 64 {
            return Ok(queued);
        }
        let entries = if_present(fs::read_dir(&dir)).at("read", &dir)?.into_iter().flatten();
        Ok(entries.flatten().filter(|entry| !is_hidden(&entry.file_name())).count().max(queued))
    }

    pub fn is_unread(&self, reader: &MemberName, id: MessageId) -> bool {
        self.message_path(reader, MailFolder::New, id).exists()
    }

    /// A reader holds this lock from reading mail until it marks it delivered, so that two readers
    /// do not show the same message.
    pub fn lock_inbox(&self, reader: &MemberName) -> Result<File> {
        lock::acquire(&self.handed_path(reader), &format!("{reader}'s inbox"), lock::TIMEOUT)
    }

    /// Returns the oldest unread messages after `after` that fit in `bytes`. The first one is
    /// returned even if it is larger.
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
                if !messages.is_empty() {
                    let [handed, handed_in_pause] = self.handed(reader);
                    for it in &mut messages {
                        it.repeat =
                            it.id <= handed || (it.id <= handed_in_pause && it.is_from_user());
                    }
                }
                return Ok(messages);
            }
        }
    }

    /// Like [`Self::unread`], but a paused reader gets only the user's messages.
    pub fn deliverable(
        &self,
        reader: &MemberName,
        mut after: MessageId,
        bytes: usize,
        is_paused: bool,
    ) -> Result<Vec<Message>> {
        loop {
            let mut messages = self.unread(reader, after, bytes)?;
            let Some(last) = messages.last().filter(|_| is_paused) else { return Ok(messages) };
            after = last.id;
            messages.retain(Message::is_from_user);
            if !messages.is_empty() {
                return Ok(messages);
            }
        }
    }

    /// Records that these messages are about to be sent to `reader`. If they are read again, they
    /// are marked as repeats. A paused reader gets only the user's mail, so a pause has a mark of
    /// its own. Otherwise the older mail that was held back would count as repeats too.
    pub fn mark_sent(
        &self,
        reader: &MemberName,
        messages: &[Message],
        is_paused: bool,
    ) -> Result<()> {
        let Some(last) = messages.last() else { return Ok(()) };
        let mut marks = self.handed(reader);
        let mark = &mut marks[usize::from(is_paused)];
        if last.id <= *mark {
            return Ok(());
        }
        *mark = last.id;
        // Older versions can read the file only while it holds one mark. A second stays in place.
        let kept = if is_paused { &marks[..] } else { &marks[..1] };
        let text = String::from_iter(kept.iter().map(|mark| format!("{:0MARK_DIGITS$}", mark.0)));
        files::write_start(&self.handed_path(reader), text.as_bytes())
    }

    /// Returns the newest message that was sent in order, and the newest that was sent in a pause.
    fn handed(&self, reader: &MemberName) -> [MessageId; 2] {
        let marks = fs::read_to_string(self.handed_path(reader)).unwrap_or_default();
        [0, MARK_DIGITS].map(|at| {
            MessageId(marks.get(at..at + MARK_DIGITS).and_then(|it| it.parse().ok()).unwrap_or(0))
        })
    }

    fn handed_path(&self, reader: &MemberName) -> PathBuf {
        self.state_dir.join(format!("{reader}.handed"))
    }
}

/// Returns whether another program has put this file in a mailbox.
pub(super) fn is_foreign_mail(path: &Path) -> bool {
    !path.to_string_lossy().ends_with(MESSAGE_SUFFIX) && path.exists()
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
