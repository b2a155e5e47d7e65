//! Publishing a member's state, and what follows from it.
//!
//! A turn's end is one change: the answer, the notice to the lead, the offer of the tasks that the
//! member added, and its new state. So nobody ever sees a team at rest that is about to move.

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use crate::model::{Board, Ending, Event, MemberName, MessageId, Status};
use crate::store::Change;
use crate::team::{Team, notices};

impl Worker {
    /// Publishes the member's status, and does what the end of a turn calls for.
    pub fn update(&mut self, mut status: Status, ending: Option<&Ending>) -> Result<()> {
        let is_same =
            (status.state, status.runner) == (self.published.state, self.published.runner);
        status.since = if is_same { self.published.since } else { Some(Timestamp::now()) };
        let name = &self.spec.name;
        let settles = ending.is_some() || !status.mid_turn || status.state.is_down();
        let owes =
            || !self.board.held_by(name).is_empty() || !self.board.reports_due(name).is_empty();
        if status == self.published && ending.is_none() && !(settles && owes()) {
            return Ok(());
        }
        let old = self.published.clone();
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
        let notice = self.change(|team, board, exchange, change| {
            change.publish(&team.caller, &old, &status)?;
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
            if settles { team.settle(change, board, answer) } else { Ok(None) }
        })?;
        self.exchange.settled(ending.map(|ending| ending.answer.as_str()), notice);
        self.published = status;
        Ok(())
    }

    /// A resumed agent does not carry on by itself.
    pub fn tell_cut_off(&self) -> Result<()> {
        self.notify(&self.spec.name, notices::CUT_OFF.to_owned())
    }

    /// Tells the lead, or for the lead the user, that the member will do no more by itself.
    pub fn tell_stopped(&self, reason: &str) -> Result<()> {
        let (name, lead) = (&self.spec.name, self.team.spec().lead());
        let task = self
            .board
            .task_of(name)
            .map(|id| format!(" It still has task {id}."))
            .unwrap_or_default();
        self.notify(
            &if name == lead { MemberName::user() } else { lead.clone() },
            format!("{name} has stopped: {reason}.{task}"),
        )
    }

    fn notify(&self, reader: &MemberName, text: String) -> Result<()> {
        self.store()
            .change(|change| Ok(change.post(&MemberName::system(), reader, text.clone())))
            .map(drop)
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
