//! Sending mail, and reading it by hand.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::Team;
use crate::model::{MemberName, Message, MessageId, Refusal, limits, refuse};
use crate::store::Watch;

/// A message that is safely queued.
#[derive(Debug, Serialize)]
pub struct Sent {
    pub id: MessageId,
    pub to: MemberName,
    /// Its reader is down, so it waits.
    pub waits: bool,
}

impl Team {
    /// `to` is a member, `user` or `all`. Either every reader gets the message or none does.
    pub fn send(&self, to: &str, text: &str) -> Result<Vec<Sent>> {
        limits::check_size("the message", text.len())?;
        let readers = self.readers(to)?;
        if text.trim().is_empty() {
            refuse!("the message is empty"; "give some text to send");
        }
        let ids: Vec<_> = self.store.change(|change| {
            Ok(readers
                .iter()
                .map(|reader| change.post(&self.caller, reader, text.to_owned()))
                .collect())
        })?;
        let waits = |reader: &MemberName| {
            !reader.is_user()
                && self.live_status(reader).is_none_or(|status| status.state.is_down())
        };
        Ok(ids
            .into_iter()
            .zip(readers)
            .map(|(id, to)| Sent { id, waits: waits(&to), to })
            .collect())
    }

    /// The reader that an agent's own messaging tool means by `to`, if it is one of this team.
    pub fn native_addressee(&self, to: &str) -> Option<MemberName> {
        let lead = self.spec().lead();
        let session_name = || to.strip_prefix(self.name().as_str())?.strip_prefix('-');
        let named = [Some(to), session_name()]
            .into_iter()
            .flatten()
            .find_map(|name| self.spec().resolve(name).ok());
        // A reply to a notice, or to another program's mail, is for whoever is in charge.
        let in_charge = if self.caller == *lead { MemberName::user() } else { lead.clone() };
        named.or(["paneteam", "team-lead"].contains(&to).then_some(in_charge))
    }

    /// Passes the caller's oldest unread mail, up to about `bytes`, to `show`. It counts as
    /// delivered only once `show` has succeeded. Returns whether there was any.
    pub fn read_mail(
        &self,
        bytes: usize,
        show: impl FnOnce(&[Message]) -> Result<()>,
    ) -> Result<bool> {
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
        loop {
            // The mailbox raises no event when the whole task directory is moved away.
            let lists = self.store.lists_dir();
            watch.set(&[self.store.inbox_dir(&self.caller), lists]);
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
        let Some(message) = self.store.message(&self.caller, id) else {
            refuse!("{} has no message {id}", self.caller; "use the id in the message's label");
        };
        self.confirm(&[id]).map(|()| message)
    }

    pub(super) fn confirm(&self, ids: &[MessageId]) -> Result<()> {
        self.store.change(|change| {
            change.mark_delivered(&self.caller, ids);
            Ok(())
        })
    }

    fn readers(&self, to: &str) -> Result<Vec<MemberName>, Refusal> {
        let own_team =
            to.rsplit_once('@').filter(|(_, team)| team.eq_ignore_ascii_case(self.name().as_str()));
        let to = own_team.map_or(to.trim_start_matches('@'), |(name, _)| name);
        if !to.eq_ignore_ascii_case("all") {
            return Ok(vec![self.spec().resolve(to)?]);
        }
        let others: Vec<_> = self
            .spec()
            .members
            .iter()
            .map(|member| member.name.clone())
            .filter(|name| *name != self.caller)
            .collect();
        if others.is_empty() {
            refuse!("there is nobody else in the team"; "send it to `user`");
        }
        Ok(others)
    }
}
