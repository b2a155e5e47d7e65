//! Keeps results in the lead's mailbox until it has something to decide, so that one turn takes all.

use anyhow::Result;

use crate::model::{MessageId, MessageKind, limits};
use crate::team::Worker;

#[derive(Default)]
pub struct HeldResults {
    /// The newest message that is held. All unread mail up to it is results.
    newest: Option<MessageId>,
}

impl HeldResults {
    /// Returns whether the mail after the message `after` is to wait.
    pub fn check(&mut self, worker: &mut Worker, after: MessageId) -> Result<bool> {
        let (spec, held) = (worker.spec(), self.newest.take());
        if spec.name != *worker.store().spec().lead() || !spec.agent.is_ai() {
            return Ok(false);
        }
        let newer = worker.store().unread(&spec.name, held.unwrap_or(after), limits::TEXT)?;
        let newest = newer.last().map(|it| it.id).or(held);
        let are_results = newer.iter().all(|it| it.kind == Some(MessageKind::Results));
        if newest.is_some() && are_results && worker.results_can_wait()? {
            self.newest = newest;
        }
        Ok(self.is_holding())
    }

    pub fn release(&mut self) {
        self.newest = None;
    }

    pub fn is_holding(&self) -> bool {
        self.newest.is_some()
    }
}
