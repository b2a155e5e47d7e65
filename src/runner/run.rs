//! One run of a long-lived program: recording what it does, and giving it mail and work.

use std::collections::VecDeque;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::courier::Courier;
use super::{Interest, Seat};
use crate::agent::{Adapter, Report};
use crate::model::{ProcessId, State, Status};

/// How long a member that a person has prompted or interrupted is left to that person.
const ATTENDED: Duration = Duration::from_secs(120);

pub struct Run {
    pub agent: Box<dyn Adapter>,
    program: Option<ProcessId>,
    pub started: Instant,
    courier: Courier,
    /// Reports that are not recorded yet. They are kept through an error.
    reports: VecDeque<Report>,
    attended_until: Option<Instant>,
    pub exit: Option<ExitStatus>,
    /// It opened with a dialog, and has not got past it.
    pub at_dialog: bool,
}

impl Run {
    pub fn new(program: Option<ProcessId>, agent: Box<dyn Adapter>) -> Self {
        let (courier, reports, attended_until, exit) = Default::default();
        Self {
            agent,
            program,
            started: Instant::now(),
            courier,
            reports,
            attended_until,
            exit,
            at_dialog: true,
        }
    }

    pub fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        let mut status = self.record(seat)?;
        let is_idle = status.state == State::Idle;
        self.courier.step(&mut seat.worker, self.agent.as_mut(), is_idle)?;
        if let Some(trouble) = self.courier.trouble(&seat.worker).filter(|_| is_idle) {
            (status.state, status.reason) = (State::Waiting, Some(trouble));
        }
        seat.worker.catch_up()?;
        seat.worker.update(status.clone(), None)?;

        let attended = self.attended_until.filter(|&until| until > Instant::now());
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
        for time in [self.agent.deadline(), self.courier.deadline(), attended] {
            interest.no_later_than(time);
        }
        Ok(interest)
    }

    /// Records what the agent has done, and returns its status.
    pub fn record(&mut self, seat: &mut Seat) -> Result<Status> {
        let (activity, reports) = self.agent.observe();
        self.reports.extend(reports);
        self.at_dialog &= activity.state == State::Waiting;
        let status = Status {
            program: self.program.clone(),
            mid_turn: activity.mid_turn,
            background: activity.background,
            tokens: activity.tokens.unwrap_or(seat.worker.status().tokens),
            ..seat.status(activity.state, activity.reason)
        };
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
        Ok(status)
    }
}
