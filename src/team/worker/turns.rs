//! Publishing a member's state, and what follows from it.
//!
//! A turn's end is one change: the answer, the notice to the lead, the offer of the tasks that the
//! member added, and its new state. So nobody ever sees a team at rest that is about to move.

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use crate::model::{Board, Ending, Event, MessageId, Status};
use crate::store::{Change, Summary};
use crate::team::{Team, notices};

impl Worker {
    /// Publishes the member's status, and does what the end of a turn calls for.
    pub fn update(&mut self, status: Status, ending: Option<&Ending>) -> Result<()> {
        let (name, board) = (&self.spec.name, self.board());
        let owes = || !board.held_by(name).is_empty() || !board.reports_due(name).is_empty();
        let is_same = Status { since: self.published.since, ..status.clone() } == self.published;
        if is_same && ending.is_none() && (status.mid_turn || !owes()) {
            return Ok(());
        }
        self.publish(status, ending, |_, _, _| Ok(()))
    }

    /// [`Self::update`], with whatever `also` does in the same change.
    pub(super) fn publish(
        &mut self,
        mut status: Status,
        ending: Option<&Ending>,
        also: impl Fn(&Team, &Summary, &mut Change<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_same =
            (status.state, status.runner) == (self.published.state, self.published.runner);
        status.since = if is_same { self.published.since } else { Some(Timestamp::now()) };
        let (name, settles) = (&self.spec.name, ending.is_some() || !status.mid_turn);
        let shown = ending
            .iter()
            .flat_map(|ending| &ending.mail)
            .filter_map(|&id| self.store().message(name, id));
        let (asked_by_lead, called_off) = shown.fold((false, false), |(asked, off), message| {
            (
                asked || message.from == *self.team.spec().lead(),
                off || notices::is_call_off(&message),
            )
        });
        let notice = self.change(|team, summary, exchange, change| {
            let (board, member) = (&summary.board, team.caller.clone());
            change.publish(&member, &status)?;
            let (Status { state, reason, unfinished, .. }, last) =
                (status.clone(), summary.member(&member));
            if (state, &reason, unfinished) != (last.state, &last.reason, last.unfinished) {
                change.record(Event::State { member, state, reason, unfinished });
            }
            if let Some(ending) = ending {
                change.record(Event::Answer {
                    member: team.caller.clone(),
                    text: ending.answer.clone(),
                });
            }
            let is_wanted = |ending: &&Ending| {
                ending.forward
                    && (exchange.is_news(&ending.answer, asked_by_lead, called_off)
                        || !board.reports_due(&team.caller).is_empty())
            };
            let answer = ending.filter(is_wanted).map(|ending| ending.answer.as_str());
            let notice = if settles { team.settle(change, board, answer)? } else { None };
            also(team, summary, change).map(|()| notice)
        })?;
        self.exchange.settled(ending.map(|ending| ending.answer.as_str()), notice);
        self.published = status;
        Ok(())
    }
}

impl Team {
    /// Offers the tasks that the caller added, and sends the lead its one notice.
    fn settle(
        &self,
        change: &mut Change<'_>,
        board: &Board,
        answer: Option<&str>,
    ) -> Result<Option<MessageId>> {
        for id in board.held_by(&self.caller) {
            self.note(change, id, |task| task.marks_mut().hold = None)?;
        }
        let mut ended = Vec::new();
        for id in board.reports_due(&self.caller) {
            self.note(change, id, |task| {
                task.marks_mut().report_due = None;
                ended.push(task.clone());
            })?;
        }
        let (lead, notice) = (self.spec().lead(), notices::report(&ended, answer));
        Ok((self.caller != *lead && !notice.is_empty())
            .then(|| change.post(&self.caller, lead, notice)))
    }
}
