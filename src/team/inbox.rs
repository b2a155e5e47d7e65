//! Reading one's own mail. An agent's runner does that for it.

use std::time::Duration;

use anyhow::Result;

use super::{Relation, Team};
use crate::model::{Message, MessageId, refuse};
use crate::store::Watch;

impl Team {
    /// Passes the caller's oldest unread mail, up to about `bytes`, to `show`. It counts as
    /// delivered only once `show` has succeeded. Returns whether there was any.
    pub fn read_mail(
        &self,
        bytes: usize,
        show: impl FnOnce(&[Message]) -> Result<()>,
    ) -> Result<bool> {
        if self.relation == Relation::Member
            && self.store.summary()?.member(&self.caller).paused.is_some()
        {
            return Ok(false);
        }
        let mut turn = self.store.reading_lock(&self.caller)?;
        let _only_reader = turn.write()?;
        let messages = self.store.unread(&self.caller, MessageId::default(), bytes)?;
        if messages.is_empty() {
            return Ok(false);
        }
        self.store.hand_out(&self.caller, &messages)?;
        show(&messages)?;
        self.confirm(&messages.iter().map(|message| message.id).collect::<Vec<_>>())?;
        Ok(true)
    }

    /// Blocks until `look` says that it is done, calling it whenever the caller may have new mail.
    pub fn watch_mail(&self, mut look: impl FnMut() -> Result<bool>) -> Result<()> {
        let mut watch = Watch::for_this_thread(&self.store);
        let mut paths = self.store.mail_bells(&self.caller);
        // The mailbox raises no event when the whole task directory is moved away.
        paths.push(self.store.lists_dir());
        loop {
            watch.set(&paths);
            if look().or_else(|error| self.store.reopen().and(Err(error)))? {
                return Ok(());
            }
            watch.sleep(Duration::MAX);
        }
    }

    /// Whether the caller's runner hands it its mail, so that reading it too would double it.
    pub fn mail_is_pushed(&self) -> bool {
        self.caller_is_ai() && self.store.is_alive(&self.caller)
    }

    /// The caller's oldest unread mail, left unread.
    pub fn peek_mail(&self, bytes: usize) -> Result<Vec<Message>> {
        self.store.unread(&self.caller, MessageId::default(), bytes)
    }

    /// One of the caller's messages, which counts as delivered from now on.
    pub fn message(&self, id: MessageId) -> Result<Message> {
        let message = self.own_message(id)?;
        self.confirm(&[id]).map(|()| message)
    }

    pub(super) fn confirm(&self, ids: &[MessageId]) -> Result<()> {
        self.store.change(|change| {
            change.mark_delivered(&self.caller, ids);
            Ok(())
        })
    }

    pub(super) fn own_message(&self, id: MessageId) -> Result<Message> {
        match self.store.message(&self.caller, id) {
            Some(message) => Ok(message),
            None => {
                refuse!("{} has no message {id}", self.caller; "use the id in the message's label")
            }
        }
    }
}
