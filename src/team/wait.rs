//! Waiting until a team has come to rest.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Relation, Team};
use crate::model::{Counts, MemberName, Outcome, State, outcome};
use crate::store::{Summary, Watch};

/// A runner that is killed writes nothing, so it is noticed only by looking.
const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub struct Progress {
    pub tasks: Counts,
    pub working: Vec<MemberName>,
}

impl Team {
    /// How the team has come to rest, or `None` if it has not by `timeout`. `each` is told how
    /// far it has got, at every look.
    pub fn wait(
        &self,
        timeout: Option<Duration>,
        mut each: impl FnMut(Progress),
    ) -> Result<Option<Outcome>> {
        let start = Instant::now();
        let (mut summary, mut watch, mut team) = (self.store.summary()?, None, self.clone());
        loop {
            let outcome = self.store.change(|change| {
                change.follow(&mut summary, |_| {})?;
                // Members come and go meanwhile.
                team.store.refresh()?;
                team.outcome(&summary)
            })?;
            let working = team.names().filter(|it| summary.member(it).state == State::Working);
            each(Progress { tasks: summary.board.counts(), working: working.cloned().collect() });
            let left = timeout.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
            if outcome.is_some() || left.is_zero() {
                return Ok(outcome);
            }
            let watch = watch.get_or_insert_with(|| Watch::for_this_thread(&self.store));
            if watch.set(&[self.store.journal_path()]).is_empty() {
                watch.sleep(left.min(LOOK_EVERY));
            }
        }
    }

    /// What the lead said at the end of its last turn.
    pub fn lead_answer(&self) -> Result<Option<String>> {
        self.store.answer(&self.store.summary()?, self.store.reopen()?.spec().lead())
    }

    pub(super) fn outcome(&self, summary: &Summary) -> Result<Option<Outcome>> {
        let mut members = self.standings(summary)?;
        // A member that waited for itself would wait for ever.
        for member in &mut members {
            if self.relation == Relation::Member && member.spec.name == self.caller {
                member.alive = false;
            }
        }
        Ok(outcome(&members, &summary.board))
    }
}
