//! Decides whether a member's next job starts in a new conversation, and prepares that one.
//!
//! The job's message stays unread throughout, and the recap is queued before the old conversation is
//! left. So a crash at any point loses neither.

use anyhow::Result;
use jiff::Timestamp;

use super::{LaunchEnv, Worker};
use crate::agent;
use crate::model::{
    ContextRule, ConversationSize, Event, MemberName, Message, MessageKind, limits,
};
use crate::team::mail::notices;

/// A longer recap might not reach the agent together with its task.
const MAX_RECAP_BYTES: usize = 30_000;

impl Worker {
    pub fn context_rule(&self) -> ContextRule {
        let leads = self.spec.name == *self.team.spec().lead();
        self.spec.context.unwrap_or(if leads { ContextRule::Keep } else { ContextRule::Auto })
    }

    /// `size` is known only of a conversation that the agent can leave without a restart.
    pub fn wants_fresh_start(
        &mut self,
        job: &Message,
        size: Option<ConversationSize>,
    ) -> Result<bool> {
        let (Some(conversation), Some(task)) = (self.history().conversation, job.job()) else {
            return Ok(false);
        };
        let since = self.published.since.unwrap_or_else(Timestamp::now);
        let idle_for = Timestamp::now().duration_since(since).try_into().unwrap_or_default();
        let size = match (self.context_rule(), size) {
            (ContextRule::Fresh, _) => return Ok(true),
            // A member is forked for the sake of what the conversation holds.
            (ContextRule::Auto, Some(size)) if conversation.forked_at.is_none() => size,
            _ => return Ok(false),
        };
        if !size.is_worth_leaving(idle_for, 0) {
            return Ok(false);
        }
        let recap_bytes = self.recap_text()?.len();
        let found = self.store().change(|change| change.task(task))?;
        let waits_for = found.map(|it| it.blocked_by).unwrap_or_default();
        Ok(!self.recap.continues(job.id, task, &waits_for)
            && recap_bytes <= MAX_RECAP_BYTES
            && size.is_worth_leaving(idle_for, recap_bytes))
    }

    /// Returns whether the member's conversation has had no response yet.
    pub fn is_in_new_conversation(&self) -> bool {
        let conversation = self.history().conversation;
        conversation.is_none_or(|it| self.published.spent.tokens <= it.tokens_before)
    }

    /// Records what the user has typed in the conversation that the member is about to leave.
    pub fn record_typed_words(&mut self, launch_env: &LaunchEnv) -> Result<()> {
        let Some(conversation) = self.history().conversation else { return Ok(()) };
        let entries = self.team.read_conversation(&conversation, &self.spec, &launch_env.env)?;
        let typed = agent::typed_by_user(&entries, &self.spec);
        self.change(|team, _, _, change| {
            for (at, text) in typed.iter().cloned() {
                let said = at.unwrap_or_else(Timestamp::now);
                let (member, by) = (team.caller.clone(), MemberName::user());
                change.record(Event::Told { member, by, text, said });
            }
            Ok(())
        })
    }

    /// Queues all that a new conversation has to know for `job`, and returns whether there was any.
    /// Before its first job, a member that is in a new conversation has lost nothing.
    pub fn queue_recap(&mut self, job: &Message) -> Result<bool> {
        let (unread, text) = (self.team.mail().peek(limits::TEXT)?, self.recap_text()?);
        if text.is_empty()
            || unread.iter().any(|it| it.kind == Some(MessageKind::Recap))
            || (self.is_in_new_conversation() && !self.recap.has_job_before(job.id))
        {
            return Ok(false);
        }
        self.change(|team, _, _, change| {
            change.queue(notices::recap(&team.caller, text.clone()), None);
            Ok(true)
        })
    }

    /// Makes the member's next program start in a new conversation.
    pub fn leave_conversation(&mut self, reason: &str) -> Result<()> {
        let (member, reason) = (self.spec.name.clone(), Some(reason.to_owned()));
        self.store().append(&Event::Restart { member, fresh: true, reason })?;
        self.catch_up()
    }

    /// Reads the journal from where the last call stopped.
    fn recap_text(&mut self) -> Result<String> {
        let Self { team, spec, recap, recap_cursor, .. } = self;
        let superiors = Vec::from_iter(spec.spawned_by.iter().chain([team.spec().lead()]));
        team.store.history(recap_cursor, |entry| {
            for event in entry.events {
                recap.apply(entry.at, event, &spec.name, &superiors);
            }
            Ok(())
        })?;
        Ok(recap.text(|id| team.store.is_unread(&spec.name, id)))
    }
}
