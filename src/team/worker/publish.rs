//! Publishing a member's state, and what follows from it.
//!
//! A turn's end is one change: the answer, the notice to the lead, the offer of the tasks that the
//! member added, and its new state. So the team never looks finished while more work is about to
//! start.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::Worker;
use super::budget::record_spending;
use super::question::record_question;
use crate::model::{Board, Event, MessageId, MessageKind, State, Status, StopOrder, TurnEnd};
use crate::os::lock;
use crate::store::{Change, Summary};
use crate::team::Team;

impl Worker {
    /// Publishes the member's status, and does what is due once it is between turns.
    pub fn update(&mut self, status: Status) -> Result<()> {
        if !self.is_sent_back(&status)
            && let Some(held) = self.held.take()
        {
            // A helper whose task was landing when its turn ended has stayed for the verdict.
            let (name, board) = (&self.spec.name, self.board());
            let stops = self.spec.once
                && !board.reports_due(name).is_empty()
                && board.owned_by(name).is_empty();
            let published = self.publish(status, Some(&held), None, |team, _, change| {
                if stops {
                    stop_helper(team, change);
                }
                Ok(())
            });
            return published.inspect_err(|_| self.held = Some(held));
        }
        let (name, board) = (&self.spec.name, self.board());
        let has_work_due =
            || !board.delayed_by(name).is_empty() || !board.reports_due(name).is_empty();
        let Status { since, turn_began, .. } = self.published;
        let is_same = Status { since, turn_began, ..status.clone() } == self.published;
        if is_same && (status.mid_turn || self.held.is_some() || !has_work_due()) {
            return Ok(());
        }
        self.publish(status, None, None, |_, _, _| Ok(()))
    }

    /// Like [`Self::update`], and gives up if another process holds the team's lock for `timeout`.
    pub fn update_within(&mut self, timeout: Duration, status: Status) -> Result<()> {
        self.team.store = self.team.store.with_lock_timeout(timeout);
        let updated = self.update(status);
        self.team.store = self.team.store.with_lock_timeout(lock::TIMEOUT);
        updated
    }

    /// Returns whether the member has yet to finish the turn that it was sent back for, or may still
    /// be sent back by the gates on its task.
    fn is_sent_back(&self, status: &Status) -> bool {
        let has_order =
            || self.store().may_have_mail(&self.spec.name) && status.state == State::Idle;
        let is_landing = self.board().has_submitted(&self.spec.name) && !status.state.is_down();
        self.held.is_some() && (status.mid_turn || is_landing || has_order())
    }

    /// Publishes `status`, with whatever `also` does in the same change. `remark` is added to the
    /// notice that the member's superior gets.
    pub(super) fn publish(
        &mut self,
        mut status: Status,
        turn: Option<&TurnEnd>,
        remark: Option<&str>,
        also: impl Fn(&Team, &Summary, &mut Change<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_same =
            (status.state, status.runner) == (self.published.state, self.published.runner);
        status.since = if is_same { self.published.since } else { Some(Timestamp::now()) };
        let (name, board) = (&self.spec.name, self.board());
        let task = board.task_of(name).or(board.reports_due(name).pop());
        if status.mid_turn && (task.is_some() || !self.published.mid_turn) {
            self.turns_task = task;
        }
        let task = self.turns_task;
        let (once, is_ai) = (self.spec.once, self.spec.agent.is_ai());
        let is_turn_over = turn.is_some() || !status.mid_turn;
        let is_final = self.held.is_none() && is_turn_over;
        let releases_holds = self.spec.agent.is_ai() && is_turn_over;
        if is_turn_over {
            self.team.checkout_snapshots().after_turn();
        }
        let begins_turn = status.mid_turn && (turn.is_some() || !self.published.mid_turn);
        let earlier = self.published.turn_began.filter(|_| status.mid_turn);
        status.turn_began = if begins_turn { Some(Timestamp::now()) } else { earlier };

        let spending = self.spending_to_record(task, &status)?;
        let notice = self.change(|team, summary, sent_mail, change| {
            let (board, member) = (&summary.board, &team.caller);
            change.publish(member, &status)?;
            let (Status { state, reason, need, unfinished, .. }, last) =
                (status.clone(), summary.member(member));
            if (state, &reason, unfinished) != (last.state, &last.reason, last.unfinished) {
                change.record(Event::State {
                    member: member.clone(),
                    state,
                    reason,
                    need,
                    unfinished,
                });
            }
            if let Some(TurnEnd { answer, .. }) = turn {
                change.record(Event::Answer {
                    member: member.clone(),
                    text: answer.clone(),
                    held: !is_final,
                });
            }
            if let Some(turn) = turn.filter(|_| is_final && is_ai) {
                record_question(team, change, summary, sent_mail, turn)?;
            }
            let mail =
                turn.iter().flat_map(|turn| &turn.mail).filter(|_| member != team.spec().lead());
            let shown = mail
                .filter_map(|&id| change.message(id).transpose())
                .collect::<Result<Vec<_>>>()?;
            let asked_by_lead = shown.iter().any(|it| it.from == *team.spec().lead());
            let called_off = shown.iter().any(|it| it.kind == Some(MessageKind::TaskWithdrawn));
            let goes_anyway = once || remark.is_some() || !board.reports_due(member).is_empty();
            // The lead hears of a task that is reviewed when it lands, or when it is set aside.
            let has_left = task.is_some_and(|id| !board.is_working_on(member, id));
            let is_about_review = (has_left && team.spec().rules.reviewer.is_some())
                || shown.iter().any(|it| matches!(it.kind, Some(MessageKind::Review { .. })));
            let is_wanted = |it: &&TurnEnd| {
                it.forward
                    && (goes_anyway || asked_by_lead || !is_about_review)
                    && (goes_anyway
                        || sent_mail.is_worth_forwarding(&it.answer, asked_by_lead, called_off))
            };
            let words =
                turn.filter(is_wanted).map(|turn| turn.answer.trim()).into_iter().chain(remark);
            let words = words.collect::<Vec<_>>().join("\n\n");
            record_spending(team, change, &spending, status.context)?;
            if releases_holds {
                team.holds().release_own(change)?;
            }
            let notice = if is_final {
                offer_and_report(team, change, board, &words, remark.is_some() || asked_by_lead)?
            } else {
                None
            };
            also(team, summary, change).map(|()| notice)
        })?;
        if !status.mid_turn {
            self.task_spending.note_recorded();
        }
        if is_final {
            self.sent_mail.end_turn(turn.map(|turn| turn.answer.as_str()), notice);
        }
        if status.state != self.published.state {
            tracing::info!("{} is now {}", self.spec.name, status.state.name());
        }
        self.published = status;
        Ok(())
    }
}

/// Offers the tasks that the member has added, and sends its superior one notice.
fn offer_and_report(
    team: &Team,
    change: &mut Change<'_>,
    board: &Board,
    words: &str,
    is_urgent: bool,
) -> Result<Option<MessageId>> {
    let (tasks, mut ended) = (team.tasks(), Vec::new());
    for id in board.delayed_by(&team.caller) {
        tasks.update_metadata(change, id, |task| task.meta_mut().delay = None)?;
    }
    for id in board.reports_due(&team.caller) {
        tasks.update_metadata(change, id, |task| {
            task.meta_mut().report_due = None;
            ended.push(task.clone());
        })?;
    }
    let leads = team.caller == *team.spec().lead();
    Ok(if leads { None } else { tasks.tell_superior(change, &ended, Some(words), is_urgent) })
}

pub fn stop_helper(team: &Team, change: &mut Change<'_>) {
    let order = StopOrder { by: team.spec().superior(&team.caller), deadline: Timestamp::now() };
    change.record(Event::Stop { member: team.caller.clone(), order });
}
