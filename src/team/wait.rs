//! Waiting until a team has come to rest.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Role, Team};
use crate::model::{Board, Outcome, outcome};
use crate::store::{Cursor, Watch};

/// A runner that is killed writes nothing, so it is noticed only by looking.
const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Team {
    /// How the team has come to rest, or `None` if it has not by `timeout`.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<Option<Outcome>> {
        let start = Instant::now();
        let (mut board, mut cursor) = self.board()?;
        let mut watch = None;
        loop {
            let outcome = self.look(&mut board, &mut cursor)?;
            let left = timeout.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
            if outcome.is_some() || left.is_zero() {
                return Ok(outcome);
            }
            let watch = watch.get_or_insert_with(Watch::for_this_thread);
            if !watch.set(&[self.store.journal_path()]) {
                watch.sleep(left.min(LOOK_EVERY));
            }
        }
    }

    /// What the lead said at the end of its last turn.
    pub fn lead_answer(&self) -> Option<String> {
        self.store.answer(self.spec().lead())
    }

    pub(super) fn outcome(&self) -> Result<Option<Outcome>> {
        self.wait(Some(Duration::ZERO))
    }

    fn look(&self, board: &mut Board, cursor: &mut Cursor) -> Result<Option<Outcome>> {
        self.store.change(|change| {
            change.follow(cursor, |event| board.apply(event))?;
            let mut members = self.standings(change)?;
            // A member that waited for itself would wait for ever.
            members.iter_mut().for_each(|member| {
                member.alive &= self.role != Role::Member || member.spec.name != self.caller
            });
            Ok(outcome(&members, board))
        })
    }
}
