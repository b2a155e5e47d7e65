//! What the builder tracks for one member.

use jiff::Timestamp;

use super::{Period, StatePeriod};
use crate::model::{Spending, State};

#[derive(Default)]
pub struct Member {
    pub past: Vec<StatePeriod>,
    pub now: Option<(State, Timestamp)>,
    /// Why the member is down. If this is set, its next start counts as a restart.
    pub cause: Option<String>,
    pub answer: Option<String>,
    pub spent: Spending,
    pub context: Option<u8>,
    pub completed: usize,
    pub restarts: usize,
}

impl Member {
    pub fn end_state(&mut self, to: Timestamp) {
        let period = |(state, from)| StatePeriod { state, period: Period { from, to } };
        self.past.extend(self.now.take().map(period));
    }
}
