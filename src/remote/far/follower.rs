//! Carries out home's orders on an agent's adapter, and tells home whatever that reports.

use std::collections::BTreeSet;
use std::time::Instant;

use super::home::Home;
use crate::agent::{Adapter, RECEIPT_POLL, Report};
use crate::model::{Message, MessageId, MessageKind};
use crate::os;
use crate::remote::protocol::{Observation, Order, ToHome};

pub struct Follower {
    pub adapter: Box<dyn Adapter>,
    orders: u64,
    /// The mail that has come just as the agent could take none.
    waiting: Vec<Message>,
    /// The mail that the adapter has been given, and that has no receipt yet.
    in_flight: BTreeSet<MessageId>,
    /// The mail that has been taken back since the last was delivered.
    taken_back: Vec<MessageId>,
    last_sent: Option<Observation>,
}

impl Follower {
    pub fn new(adapter: Box<dyn Adapter>, first_prompt: Option<MessageId>) -> Self {
        let (waiting, taken_back, in_flight) =
            (Vec::new(), Vec::new(), first_prompt.into_iter().collect());
        Self { adapter, orders: 0, waiting, in_flight, taken_back, last_sent: None }
    }

    pub fn deadline(&self) -> Option<Instant> {
        let polls = !os::OPEN_FILES_RAISE_EVENTS && !self.in_flight.is_empty();
        self.adapter
            .deadline()
            .into_iter()
            .chain(polls.then(|| Instant::now() + RECEIPT_POLL))
            .min()
    }

    pub fn step(&mut self, home: &Home<'_>) {
        loop {
            while let Some(order) = home.next_order() {
                self.carry_out(order, home);
            }
            self.deliver();
            let (activity, reports) = self.adapter.observe(home);
            self.deliver();
            for report in &reports {
                if let Report::Received(ids) = report {
                    self.in_flight.retain(|id| !ids.contains(id));
                }
            }
            let Self { adapter, waiting, .. } = self;
            let observation = Observation {
                orders: self.orders,
                activity,
                capacity: adapter.capacity().filter(|_| waiting.is_empty()),
                taken: self.in_flight.iter().copied().filter(|&id| adapter.has_taken(id)).collect(),
                taken_back: self.taken_back.clone(),
                holds_mail: adapter.holds_mail() || !waiting.is_empty(),
                receipt_timeout: adapter.receipt_timeout(),
                conversation_size: adapter.conversation_size(),
                is_broken: adapter.is_broken(),
            };
            if !reports.is_empty() || self.last_sent.as_ref() != Some(&observation) {
                self.last_sent = Some(observation.clone());
                let _link_has_ended =
                    home.writer.send(&ToHome::Observed(observation.into(), reports));
            }
            if home.orders.borrow().is_empty() {
                return;
            }
        }
    }

    fn deliver(&mut self) {
        if !self.waiting.is_empty() && self.adapter.capacity().is_some() {
            let batch = std::mem::take(&mut self.waiting);
            self.adapter.deliver(&batch);
            self.in_flight.extend(batch.iter().map(|it| it.id));
        }
    }

    fn carry_out(&mut self, order: Order, home: &Home<'_>) {
        let reply = |reply| drop(home.writer.send(&ToHome::Reply(reply)));
        self.orders += 1;
        match order {
            Order::Deliver(mut batch) => {
                // A review request names the reviewer's worktree.
                let reviews = batch
                    .iter_mut()
                    .filter(|it| matches!(it.kind, Some(MessageKind::Review { .. })));
                reviews.for_each(|review| review.text = home.folders.localize(&review.text));
                self.taken_back.clear();
                self.waiting.extend(batch);
                self.deliver();
            }
            Order::TakeBackMail => {
                let mail = self.adapter.take_back_mail().into_iter().chain(self.waiting.drain(..));
                self.taken_back.extend(mail.map(|it| it.id));
            }
            Order::TryAnotherRoute => _ = self.adapter.try_another_route(),
            Order::StartNewConversation => self.adapter.start_new_conversation(),
            Order::Nudge => self.adapter.nudge(),
            Order::Decide(id, answer) => self.adapter.decide(&id, &answer),
            Order::Interrupt => reply(self.adapter.interrupt(home)),
            Order::WouldLoseDraft => reply(self.adapter.would_lose_draft(home)),
        }
    }
}
