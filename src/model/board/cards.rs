//! The open tasks, each as a `Card` with only the fields that scheduling needs. They are indexed
//! because every idle runner looks for its member's tasks whenever a task changes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use crate::model::task::is_zero;
use crate::model::{MemberName, OfferDelay, Review, TaskId};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<MemberName>,
    pub stage: Stage,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub blocked_by: Box<[TaskId]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub released_by: Box<[MemberName]>,
    #[serde(rename = "hold", skip_serializing_if = "Option::is_none")]
    pub delay: Option<OfferDelay>,
    #[serde(skip_serializing_if = "is_zero")]
    pub priority: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Box<Review>>,
}

impl Card {
    pub fn is_in_progress_for(&self, member: &MemberName) -> bool {
        self.is_in_progress() && self.review.is_none() && self.owner.as_ref() == Some(member)
    }

    pub fn is_in_progress(&self) -> bool {
        !matches!(self.stage, Stage::Pending | Stage::Failed)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Pending,
    InProgress,
    /// Its member has completed it, and it waits to land.
    Submitted,
    /// It is submitted, and an error keeps it from landing.
    Stalled,
    Failed,
}

/// Only `all` is stored. The indexes are rebuilt when it is read.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<TaskId, Card>")]
pub struct Cards {
    all: BTreeMap<TaskId, Card>,
    /// The ids for [`Self::naming_a_member`].
    naming_a_member: BTreeSet<TaskId>,
    timed: BTreeSet<(Timestamp, TaskId)>,
    /// This is made when it is needed, and dropped by a change that could reorder the cards.
    order: OnceLock<Order>,
}

#[derive(Debug)]
struct Order {
    ids: Vec<TaskId>,
    /// The length of the longest chain of tasks that wait for each task that has any.
    chains: HashMap<TaskId, usize>,
}

impl Cards {
    pub fn all(&self) -> &BTreeMap<TaskId, Card> {
        &self.all
    }

    /// Returns the cards that have an owner, or wait for the end of a member's turn.
    pub fn naming_a_member(&self) -> impl Iterator<Item = (&TaskId, &Card)> {
        self.naming_a_member.iter().filter_map(|id| self.all.get_key_value(id))
    }

    /// Returns when the next timed delay ends.
    pub fn next_offer(&self, now: Timestamp) -> Option<Timestamp> {
        let mut ends = self.timed.range((now, TaskId(0))..).map(|(time, _)| *time);
        ends.find(|time| *time > now)
    }

    /// Returns the cards in the order in which they are handed out: by priority, then by the longest
    /// chain of tasks that wait for them, and then by id.
    pub fn in_order(&self) -> impl Iterator<Item = (&TaskId, &Card)> {
        self.order().ids.iter().filter_map(|id| self.all.get_key_value(id))
    }

    pub fn chain_length(&self, id: TaskId) -> usize {
        self.order().chains.get(&id).copied().unwrap_or(0)
    }

    pub fn insert(&mut self, id: TaskId, card: Card) {
        let old = self.take(id);
        if old
            .is_none_or(|old| (old.priority, &old.blocked_by) != (card.priority, &card.blocked_by))
        {
            self.order.take();
        }
        self.index(id, &card);
        self.all.insert(id, card);
    }

    pub fn remove(&mut self, id: TaskId) {
        let old = self.take(id);
        if old.is_some_and(|old| old.blocked_by.iter().any(|it| self.all.contains_key(it))) {
            self.order.take();
        }
    }

    fn take(&mut self, id: TaskId) -> Option<Card> {
        self.naming_a_member.remove(&id);
        let card = self.all.remove(&id)?;
        if let Some(time) = card.delay.as_ref().and_then(OfferDelay::end) {
            self.timed.remove(&(time, id));
        }
        Some(card)
    }

    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            let (chains, mut ids) = (self.chain_lengths(), Vec::from_iter(&self.all));
            ids.sort_by_key(|(id, card)| Reverse((card.priority, chains.get(id).copied())));
            Order { ids: ids.into_iter().map(|(id, _)| *id).collect(), chains }
        })
    }

    /// Visits each task after all that wait for it. A cycle that another program has written is skipped.
    fn chain_lengths(&self) -> HashMap<TaskId, usize> {
        let (mut waiting, mut chains) = (HashMap::<TaskId, usize>::new(), HashMap::new());
        for blocker in self.all.values().flat_map(|card| &card.blocked_by) {
            *waiting.entry(*blocker).or_default() += 1;
        }
        let mut due = Vec::from_iter(self.all.keys().filter(|id| !waiting.contains_key(id)));
        while let Some(id) = due.pop() {
            let length = chains.get(id).copied().unwrap_or(0) + 1;
            for blocker in self.all.get(id).iter().flat_map(|card| &card.blocked_by) {
                chains.entry(*blocker).and_modify(|it| *it = length.max(*it)).or_insert(length);
                let left = waiting.entry(*blocker).or_insert(1);
                *left -= 1;
                due.extend((*left == 0).then_some(blocker));
            }
        }
        chains
    }

    fn index(&mut self, id: TaskId, card: &Card) {
        if card.owner.is_some() || matches!(card.delay, Some(OfferDelay::TurnOf(_))) {
            self.naming_a_member.insert(id);
        }
        if let Some(time) = card.delay.as_ref().and_then(OfferDelay::end) {
            self.timed.insert((time, id));
        }
    }
}

impl From<BTreeMap<TaskId, Card>> for Cards {
    fn from(all: BTreeMap<TaskId, Card>) -> Self {
        let mut cards = Self::default();
        for (&id, card) in &all {
            cards.index(id, card);
        }
        Self { all, ..cards }
    }
}

impl Serialize for Cards {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_indexes_say_what_the_cards_do_also_once_stored(
            edits in prop::collection::vec((0..4u64, 0..5u8, 0..3i64), 0..12),
            now in 0..3i64,
        ) {
            let (mut cards, at) = (Cards::default(), |second| Timestamp::new(second, 0).unwrap());
            for (id, kind, second) in edits {
                let (owner, delay) = match kind {
                    0 => (Some(MemberName::user()), None),
                    1 => (None, Some(OfferDelay::TurnOf(MemberName::user()))),
                    2 => (None, Some(OfferDelay::Until(at(second)))),
                    _ => (None, None),
                };
                cards.insert(TaskId(id), Card { owner, delay, ..Card::default() });
                if kind == 4 {
                    cards.remove(TaskId(second as u64));
                }
            }
            let stored = serde_json::from_slice(&serde_json::to_vec(&cards).unwrap()).unwrap();
            let names_one = |card: &Card| serde_json::to_string(card).unwrap().contains("user");
            let naming_a_member = Vec::from_iter(cards.all.iter().filter(|it| names_one(it.1)).map(|it| it.0));
            let is_delayed_until = |time: &_| cards.all.values().any(|it| it.delay == Some(OfferDelay::Until(*time)));
            for each in [&cards, &stored] {
                prop_assert_eq!(&Vec::from_iter(each.naming_a_member().map(|it| it.0)), &naming_a_member);
                prop_assert_eq!(each.next_offer(at(now)), (now + 1..3).map(at).find(is_delayed_until));
            }
        }
    }
}
