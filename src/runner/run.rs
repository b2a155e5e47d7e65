//! One run of a long-lived program: recording what it does, and giving it mail and work.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::courier::Courier;
use super::nudges::Nudges;
use super::{Interest, Seat};
use crate::agent::{Activity, Adapter, Report};
use crate::model::{ProcessId, State, Status};

/// How long a member that a person has prompted or interrupted is left to that person.
const ATTENDED: Duration = Duration::from_secs(120);

pub struct Run {
    pub agent: Box<dyn Adapter>,
    program: Option<ProcessId>,
    pub started: Instant,
    courier: Courier,
    nudges: Nudges,
    /// Reports that are not recorded yet. They are kept through an error.
    reports: VecDeque<Report>,
    attended_until: Option<Instant>,
    /// It opened with a dialog, and has not got past it.
    pub at_dialog: bool,
}

impl Run {
    pub fn new(program: Option<ProcessId>, agent: Box<dyn Adapter>) -> Self {
        let (courier, nudges, reports, attended_until) = Default::default();
        Self {
            agent,
            program,
            started: Instant::now(),
            courier,
            nudges,
            reports,
            attended_until,
            at_dialog: true,
        }
    }

    pub fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        let (mut status, stalled) = self.observe(seat);
        self.record(seat, &status)?;
        seat.worker.catch_up()?;
        let (is_idle, is_stopping) = (status.state == State::Idle, seat.is_stopping());
        let attended = self.attended_until.filter(|&until| until > Instant::now());
        let may_nudge = stalled && seat.worker.spec().nudge;
        if self.nudges.step(may_nudge, status.tokens, Instant::now()) {
            seat.worker.nudge()?;
        }
        if !is_stopping {
            self.courier.step(&mut seat.worker, self.agent.as_mut(), is_idle || stalled)?;
        }
        if let Some(trouble) = self.courier.trouble(&seat.worker).filter(|_| is_idle) {
            (status.state, status.reason) = (State::Waiting, Some(trouble));
        }
        seat.worker.update(status.clone(), None)?;

        if (is_idle || status.state == State::Running)
            && attended.is_none()
            && seat.worker.claim()?.is_some()
        {
            self.courier.step(&mut seat.worker, self.agent.as_mut(), is_idle)?;
        }
        let mut interest = if status.mid_turn { Interest::default() } else { seat.task_interest() };
        interest.paths.extend(self.agent.watched());
        if seat.worker.spec().agent.is_ai() {
            interest.paths.push(seat.worker.store().inbox_dir(&seat.worker.spec().name));
        }
        for time in [self.agent.deadline(), self.courier.deadline(), self.nudges.due, attended] {
            interest.no_later_than(time);
        }
        Ok(interest)
    }

    /// Records what a program that has ended did last, and completes the member's `status` with it.
    pub fn wind_up(&mut self, seat: &mut Seat, mut status: Status) -> Result<Status> {
        let (last, _) = self.observe(seat);
        // A program that is being ended may look as if a person had interrupted it.
        status.unfinished &=
            !self.reports.iter().any(|report| matches!(report, Report::TurnEnded(_)));
        (status.unfinished, status.tokens) = (status.unfinished || last.unfinished, last.tokens);
        self.record(seat, &status).map(|()| status)
    }

    /// The agent's status, and whether it has stalled at an API error.
    fn observe(&mut self, seat: &Seat) -> (Status, bool) {
        let (activity, reports) = self.agent.observe();
        self.reports.extend(reports);
        self.at_dialog &= activity.state == State::Waiting;
        let Activity { mid_turn, background, stalled, .. } = activity;
        let awaits_job =
            background && seat.worker.board().task_of(&seat.worker.spec().name).is_some();
        let status = Status {
            program: self.program.clone(),
            mid_turn,
            background,
            unfinished: mid_turn || stalled || awaits_job,
            route: activity.route.map(str::to_owned),
            tokens: activity.tokens.unwrap_or(0).max(seat.worker.status().tokens),
            ..seat.status(activity.state, activity.reason)
        };
        (status, stalled)
    }

    fn record(&mut self, seat: &mut Seat, status: &Status) -> Result<()> {
        // Receipts come last: while its mail is unread, a member does not look to be at rest.
        self.reports.make_contiguous().sort_by_key(|report| matches!(report, Report::Received(_)));
        while let Some(report) = self.reports.front() {
            match report {
                Report::Began(conversation) => seat.worker.begin(conversation)?,
                Report::Attended => self.attended_until = Some(Instant::now() + ATTENDED),
                Report::TurnEnded(ending) => seat.worker.update(status.clone(), Some(ending))?,
                Report::Received(ids) => {
                    seat.worker.update(status.clone(), None)?;
                    seat.worker.confirm(ids)?;
                }
            }
            self.reports.pop_front();
        }
        Ok(())
    }
}
