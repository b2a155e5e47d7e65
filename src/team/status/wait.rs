//! Waits until a team has finished, or can get no further.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::StatusReader;
use crate::model::{Counts, MemberName, Outcome, State, outcome};
use crate::os::lock::{self, LockBusy};
use crate::store::{Summary, Watch};
use crate::team::handle::Relation;

/// A runner that is killed writes nothing, so it is noticed only by looking.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub struct Progress {
    pub tasks: Counts,
    pub working: Vec<MemberName>,
}

impl StatusReader<'_> {
    /// Returns the team's outcome, or `None` if it has none by `timeout`. `each` is given the
    /// progress at every check.
    pub fn wait(
        &self,
        timeout: Option<Duration>,
        mut each: impl FnMut(Progress),
    ) -> Result<Option<Outcome>> {
        let start = Instant::now();
        let left = || timeout.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
        let (mut summary, mut watch, mut team) = (None, None, self.team.clone());
        loop {
            let store = team.store.with_lock_timeout(left().clamp(POLL_INTERVAL, lock::TIMEOUT));
            let mut look = || {
                let summary =
                    if let Some(it) = &mut summary { it } else { summary.insert(store.summary()?) };
                store.change(|change| {
                    change.follow(summary, |_| {})?;
                    // Members come and go meanwhile.
                    team.store.refresh()?;
                    team.status().outcome(summary)
                })
            };
            let outcome = match look() {
                // The team's state is unknown, so there is no outcome yet.
                Err(error) if error.is::<LockBusy>() && timeout.is_some() => {
                    tracing::warn!("could not look at the team: {error:#}");
                    None
                }
                looked => looked?,
            };
            let Some(summary) = &summary else {
                if left().is_zero() { return Ok(None) } else { continue }
            };
            let working = team.names().filter(|it| summary.member(it).state == State::Working);
            each(Progress { tasks: summary.board.counts(), working: working.cloned().collect() });
            if outcome.is_some() || left().is_zero() {
                return Ok(outcome);
            }
            let watch = watch.get_or_insert_with(|| Watch::for_this_thread(&self.team.store));
            if watch.set(&[self.team.store.journal_path()]).is_empty() {
                watch.sleep(left().min(POLL_INTERVAL));
            }
        }
    }

    /// Returns what the lead said at the end of its last turn.
    pub fn lead_answer(&self) -> Result<Option<String>> {
        self.team
            .store
            .answer(&self.team.store.peek_summary()?, self.team.store.reopen()?.spec().lead())
    }

    pub(in crate::team) fn outcome(&self, summary: &Summary) -> Result<Option<Outcome>> {
        let mut members = self.team.member_snapshots(summary)?;
        // A member that waited for itself would wait for ever.
        for member in &mut members {
            if self.team.relation == Relation::Member && member.spec.name == self.team.caller {
                member.alive = false;
            }
        }
        Ok(outcome(&members, &summary.board, self.team.record().last_task_before_goal))
    }
}
