//! Delivering mail to one run of an agent, one batch at a time.
//!
//! The next batch goes when the last has its receipts. A batch goes again only if the agent sits
//! idle without it, so a busy agent gets no retries.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::agent::Adapter;
use crate::model::MessageId;
use crate::team::Worker;

/// How long an idle agent has to show a batch. It doubles with each try.
const PATIENCE: Duration = Duration::from_secs(10);
/// Each try may cost a model turn, so after this many a person is needed.
const MOST_TRIES: u32 = 3;

#[derive(Default)]
pub struct Courier {
    in_flight: Vec<MessageId>,
    /// Since when the agent has been idle with the batch in flight.
    ignored_since: Option<Instant>,
    /// Batches in a row that went without a receipt.
    misses: u32,
}

impl Courier {
    pub fn step(
        &mut self,
        worker: &mut Worker,
        agent: &mut dyn Adapter,
        is_idle: bool,
    ) -> Result<()> {
        let (store, name, before) = (worker.store(), &worker.spec().name, self.in_flight.len());
        self.in_flight.retain(|&id| store.is_unread(name, id));
        if self.in_flight.len() < before {
            self.misses = 0;
        }
        if !is_idle || self.in_flight.is_empty() {
            self.ignored_since = None;
        }
        if self.deadline().is_some_and(|deadline| deadline <= Instant::now()) {
            (self.misses, self.ignored_since) = (self.misses + 1, None);
            if !self.has_given_up() && agent.try_another_route() {
                self.in_flight.clear();
            }
        }
        if let Some(room) =
            agent.room().filter(|_| self.in_flight.is_empty() && store.may_have_mail(name))
        {
            let batch = worker.take_batch(room)?;
            if !batch.is_empty() {
                agent.deliver(&batch);
                self.in_flight = batch.iter().map(|message| message.id).collect();
            }
        }
        if is_idle && !self.in_flight.is_empty() {
            self.ignored_since.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    pub fn has_given_up(&self) -> bool {
        self.misses >= MOST_TRIES
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.ignored_since
            .filter(|_| !self.has_given_up())
            .map(|since| since + PATIENCE * (1 << self.misses))
    }
}
