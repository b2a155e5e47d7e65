//! Delivering mail to one run of an agent, in order, a batch at a time.
//!
//! The next batch goes once the agent has taken the last. Mail goes again only if the agent sits
//! idle with no receipt for it, so a busy agent gets no retries.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::agent::Adapter;
use crate::model::{MessageId, text};
use crate::os;
use crate::team::Worker;

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// Each try may cost a model turn.
const MOST_TRIES: u32 = 3;
/// How many batches may wait in a busy agent's own queue, which is lost if it crashes.
const MOST_QUEUED: u32 = 5;

#[derive(Default)]
pub struct Courier {
    /// Sent, with no receipt yet.
    in_flight: Vec<MessageId>,
    batches: u32,
    /// Since when the agent has been idle with mail in flight.
    ignored_since: Option<Instant>,
    /// How often the oldest message has gone without a receipt.
    misses: u32,
    /// Given up on, as when a hook of the user's blocks them. They stay unread, and later mail passes.
    refused: Vec<MessageId>,
}

impl Courier {
    pub fn step(
        &mut self,
        worker: &mut Worker,
        agent: &mut dyn Adapter,
        is_idle: bool,
    ) -> Result<()> {
        let is_unread = |id: &MessageId| worker.store().is_unread(&worker.spec().name, *id);
        if self.in_flight.first().is_some_and(|oldest| !is_unread(oldest)) {
            self.misses = 0;
        }
        self.in_flight.retain(is_unread);
        self.refused.retain(is_unread);
        if !is_idle || self.in_flight.is_empty() || agent.holds_mail() {
            self.ignored_since = None;
        }
        if self.deadline(agent).is_some_and(|deadline| deadline <= Instant::now()) {
            self.miss(agent);
        }
        if let Some(room) =
            self.room(agent).filter(|_| worker.store().may_have_mail(&worker.spec().name))
        {
            let after = self.in_flight.last().max(self.refused.last()).copied().unwrap_or_default();
            let batch = worker.take_batch(after, room)?;
            if !batch.is_empty() {
                agent.deliver(&batch);
                self.batches = if self.in_flight.is_empty() { 1 } else { self.batches + 1 };
                self.in_flight.extend(batch.iter().map(|message| message.id));
            }
        }
        if is_idle && !self.in_flight.is_empty() && !agent.holds_mail() {
            self.ignored_since.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    /// For a time in which nothing is delivered, and so nothing is missed.
    pub fn stand_by(&mut self) {
        self.ignored_since = None;
    }

    /// Why a person is needed, if one is.
    pub fn trouble(&self, worker: &Worker) -> Option<String> {
        let (ids, name) = (text::list(&self.refused), &worker.spec().name);
        (!ids.is_empty() && self.in_flight.is_empty()).then(|| {
            format!("it does not take {ids}; `paneteam inbox --as {name}` shows and clears that")
        })
    }

    /// When to look for a receipt, where an agent's open transcript raises no event.
    pub fn next_look(&self) -> Option<Instant> {
        (!os::HEARS_OPEN_FILES && !self.in_flight.is_empty()).then(|| Instant::now() + LOOK_EVERY)
    }

    pub fn deadline(&self, agent: &dyn Adapter) -> Option<Instant> {
        self.ignored_since.map(|since| since + agent.patience())
    }

    /// After a miss the oldest message goes alone, so that it holds up no other if it is the cause.
    fn room(&self, agent: &dyn Adapter) -> Option<usize> {
        let may_follow = |&last: &MessageId| {
            self.misses == 0 && self.batches < MOST_QUEUED && agent.has_taken(last)
        };
        let room = agent.room().filter(|_| self.in_flight.last().is_none_or(may_follow))?;
        Some(if self.misses == 0 { room } else { 0 })
    }

    fn miss(&mut self, agent: &mut dyn Adapter) {
        (self.misses, self.ignored_since) = (self.misses + 1, None);
        if self.misses >= MOST_TRIES {
            self.refused.extend(self.in_flight.drain(..).next());
            self.misses = 0;
        } else if agent.try_another_route() {
            self.in_flight.clear();
        }
    }
}
