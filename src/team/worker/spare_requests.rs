//! Finds the model requests that would only be bookkeeping: a closing answer after a completed task,
//! and a turn of the lead for each result.

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use crate::model::{MemberName, MessageId, State, outcome};

impl Worker {
    /// Returns whether a turn that was shown `mail` has done all that it is for: its task or its
    /// review is out of the member's hands, and nobody waits for an answer.
    pub fn has_finished_turn(&self, mail: &[MessageId]) -> Result<bool> {
        let (name, spec, store) = (&self.spec.name, self.team.spec(), self.store());
        let board = store.peek_summary()?.board;
        let has_work = board.task_of(name).is_some_and(|id| !board.is_submitted(id))
            || board.review_for(name).is_some_and(|(_, review)| review.is_handed_over);
        let next = |unowned_too| board.next_for(name, unowned_too, Timestamp::now());
        let is_handed_work = spec.self_claims(&self.spec) || self.spec.once;
        let may_want_to_claim = !is_handed_work && next(false).is_none() && next(true).is_some();
        if name == spec.lead() || has_work || may_want_to_claim {
            return Ok(false);
        }
        let shown = store.change(|change| {
            mail.iter().filter_map(|&id| change.message(id).transpose()).collect::<Result<Vec<_>>>()
        })?;
        Ok(!shown.is_empty() && shown.iter().all(|it| it.from == MemberName::system()))
    }

    /// Returns whether the lead has nothing to decide yet, since the team goes on by itself.
    pub fn results_can_wait(&mut self) -> Result<bool> {
        let (name, board) = (&self.spec.name, self.board());
        // Unread mail would keep the lead from its own work, and its question from the user.
        let self_claims = self.team.spec().self_claims(&self.spec);
        if board.ready_for(name, self_claims).next().is_some()
            || board.review_for(name).is_some()
            || self.history().question.is_some()
        {
            return Ok(false);
        }
        let is_working = |member| self.summary.member(member).state == State::Working;
        if self.team.names().any(is_working) {
            return Ok(true);
        }
        self.change(|team, summary, _, _| {
            let mut members = team.member_snapshots(summary)?;
            members.iter_mut().filter(|it| it.leads).for_each(|lead| lead.unread = 0);
            Ok(outcome(&members, &summary.board, None).is_none())
        })
    }
}
