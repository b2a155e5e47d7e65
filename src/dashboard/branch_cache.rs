//! Decides when to ask git about the selected member's branch.

use std::time::{Duration, Instant};

use crate::model::{BranchStatus, MemberName, State};

const BUSY_BRANCH_PAUSE: Duration = Duration::from_secs(2);
const IDLE_BRANCH_PAUSE: Duration = Duration::from_secs(15);

/// Git is slow, so we ask it only about the selected member, and only now and then.
#[derive(Default)]
pub struct BranchCache {
    /// This holds the last answer, with the member that it is about and the time that it came.
    last: Option<(MemberName, Option<BranchStatus>, Instant)>,
    is_asking: bool,
    /// The team has changed since we last asked git.
    has_changed: bool,
}

impl BranchCache {
    pub fn of(&self, member: &MemberName) -> Option<&BranchStatus> {
        self.last.as_ref().filter(|(name, ..)| name == member)?.1.as_ref()
    }

    pub fn note_change(&mut self) {
        self.has_changed = true;
    }

    /// Returns whether to ask git now. If so, the caller must pass the answer to [`Self::store`].
    pub fn begin(&mut self, member: &MemberName, state: State, now: Instant) -> bool {
        let pause = if self.has_changed || state == State::Working {
            BUSY_BRANCH_PAUSE
        } else {
            IDLE_BRANCH_PAUSE
        };
        let is_recent =
            matches!(&self.last, Some((name, _, at)) if name == member && now < *at + pause);
        let is_due = !self.is_asking && !is_recent;
        if is_due {
            (self.is_asking, self.has_changed) = (true, false);
        }
        is_due
    }

    pub fn store(&mut self, member: MemberName, status: Option<BranchStatus>, at: Instant) {
        (self.last, self.is_asking) = (Some((member, status, at)), false);
    }
}
