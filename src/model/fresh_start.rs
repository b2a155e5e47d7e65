//! Decides whether a task starts in a new conversation.
//!
//! Every request pays again for all that its conversation holds, so finished work is worth leaving
//! behind. A new conversation has a price of its own, and loses what the member has read.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Refusal;

/// These are the prices of a cached token and of one that is written to the cache, where a plain
/// input token costs 1.
const READ_PRICE: f64 = 0.1;
const WRITE_PRICE: f64 = 1.25;
/// A conversation that has been idle for this long is no longer in the cache.
const CACHE_LIFE: Duration = Duration::from_secs(300);
/// A new conversation writes about this many tokens again: the briefing, and the agent's own notes.
const OPENING_TOKENS: u64 = 3_000;

/// The member's `context` setting.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ContextRule {
    Auto,
    Fresh,
    Keep,
}

impl ContextRule {
    pub const NAMES: [&str; 3] = ["auto", "fresh", "keep"];

    pub fn parse(name: &str) -> Result<Self, Refusal> {
        let mut rules = [Self::Auto, Self::Fresh, Self::Keep].into_iter().zip(Self::NAMES);
        let known = rules.find(|(_, known)| known.eq_ignore_ascii_case(name));
        known.map(|(rule, _)| rule).ok_or_else(|| Refusal::unknown("context", name, &Self::NAMES))
    }
}

/// How far a conversation has grown, by the input tokens of its requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ConversationSize {
    requests: u32,
    first: u64,
    latest: u64,
}

impl ConversationSize {
    pub fn add_request(&mut self, input_tokens: u64) {
        // A compaction shrinks the conversation, which then counts as a new one.
        if self.requests == 0 || input_tokens < self.first {
            *self = Self { first: input_tokens, ..Self::default() };
        }
        self.requests += 1;
        self.latest = input_tokens;
    }

    /// Returns whether a new conversation is likely to cost less than this one, if it has to be told
    /// `recap_bytes` again. We expect as many further requests as there have been, so many small
    /// tasks add up to a fresh start as one large task does.
    pub fn is_worth_leaving(self, idle_for: Duration, recap_bytes: usize) -> bool {
        let rewrite = if idle_for > CACHE_LIFE { WRITE_PRICE } else { 0.0 };
        let price = READ_PRICE * f64::from(self.requests) + rewrite;
        let recap = recap_bytes as u64 / 4;
        let dropped = (self.latest - self.first).saturating_sub(recap);
        dropped as f64 * price > (OPENING_TOKENS + recap) as f64 * WRITE_PRICE
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    fn grown(requests: u64, each: u64) -> ConversationSize {
        let mut size = ConversationSize::default();
        (0..requests).for_each(|nth| size.add_request(12_000 + nth * each));
        size
    }

    #[test]
    fn a_conversation_is_left_after_one_large_task_or_many_small_ones() {
        let (warm, cold) = (Duration::ZERO, 2 * CACHE_LIFE);
        for (size, idle_for, recap_bytes, is_left) in [
            (grown(6, 5_000), warm, 0, true),
            (grown(6, 5_000), warm, 100_000, false),
            (grown(5, 250), warm, 0, false),
            (grown(20, 250), warm, 0, true),
            (grown(2, 5_000), warm, 0, false),
            (grown(2, 5_000), cold, 0, true),
            (grown(0, 0), cold, 0, false),
        ] {
            assert_eq!(size.is_worth_leaving(idle_for, recap_bytes), is_left, "{size:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_conversation_that_has_not_grown_is_never_left(inputs in prop::collection::vec(1..50_000u64, 0..20)) {
            let mut size = ConversationSize::default();
            inputs.iter().chain(inputs.iter().min()).for_each(|&tokens| size.add_request(tokens));
            prop_assert!(!size.is_worth_leaving(Duration::MAX, 0));
        }
    }
}
