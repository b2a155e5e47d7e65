//! One run of a long-lived program: recording what it does, and giving it mail and work.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::courier::Courier;
use super::gating::Gating;
use super::nudges::Nudges;
use super::{Interest, Seat};
use crate::agent::{Activity, Adapter, Report};
use crate::model::{Ending, Moment, Need, ProcessId, State, Status};

/// How long a member that a person has prompted or interrupted is left to that person.
const ATTENDED: Duration = Duration::from_secs(120);

const COUNTING: Duration = Duration::from_millis(500);

pub struct Run {
    pub agent: Box<dyn Adapter>,
    program: Option<ProcessId>,
    pub started: Instant,
    courier: Courier,
    nudges: Nudges,
    /// The gates on the end of a turn, which is not recorded until they are done.
    gating: Option<Gating>,
    /// Reports that are not recorded yet. They are kept through an error.
    reports: Vec<Report>,
    attended_until: Option<Instant>,
    /// Until then, the tokens of the turn that has ended may be still to come.
    counting_until: Option<Instant>,
    /// It opened with a dialog, and has not got past it.
    pub at_dialog: bool,
}

impl Run {
    pub fn new(program: Option<ProcessId>, agent: Box<dyn Adapter>) -> Self {
        let (courier, nudges, gating, reports, attended_until, counting_until) = Default::default();
        Self {
            agent,
            program,
            started: Instant::now(),
            courier,
            nudges,
            gating,
            reports,
            attended_until,
            counting_until,
            at_dialog: true,
        }
    }

    pub fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        for (request, allow) in seat.worker.decisions() {
            self.agent.decide(&request, allow);
        }
        let (mut status, stalled) = self.observe(seat);
        self.record(seat, &mut status)?;
        seat.worker.catch_up()?;
        seat.worker.brake()?;
        seat.worker.check_budget()?;
        let (is_idle, is_held_back) = (status.state == State::Idle, seat.worker.is_held_back());
        status.paused = seat.worker.trace().paused.is_some();
        let attended = self.attended_until.filter(|&until| until > Instant::now());
        let may_nudge = stalled && seat.worker.spec().nudge && !is_held_back;
        if self.nudges.step(may_nudge, status.tokens, Instant::now()) {
            seat.worker.nudge()?;
        }
        // A turn's tokens count against the budget, and towards its task, before another begins.
        let is_counting = self.counting_until.is_some();
        if is_held_back || self.gating.is_some() || (is_counting && seat.worker.has_budget()) {
            self.courier.stand_by();
        } else {
            self.courier.step(&mut seat.worker, self.agent.as_mut(), is_idle || stalled)?;
        }
        if let Some(trouble) = self.courier.trouble(&seat.worker).filter(|_| is_idle) {
            (status.state, status.reason, status.need) =
                (State::Waiting, Some(trouble), Some(Need::Dialog));
        }
        seat.worker.update(status.clone())?;

        if (is_idle || status.state == State::Running)
            && attended.is_none()
            && !is_counting
            && seat.worker.claim()?.is_some()
        {
            self.courier.step(&mut seat.worker, self.agent.as_mut(), is_idle)?;
        }
        let mut interest = if status.mid_turn { Interest::default() } else { seat.task_interest() };
        interest.paths.extend(self.agent.watched());
        if seat.worker.spec().agent.is_ai() {
            interest.paths.push(seat.worker.store().inbox_dir(&seat.worker.spec().name));
        }
        for time in [
            self.agent.deadline(),
            self.courier.deadline(),
            self.nudges.due,
            attended,
            self.counting_until,
        ] {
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
        self.gating = Some(Gating::passed());
        self.record(seat, &mut status).map(|()| status)
    }

    /// The agent's status, and whether it has stalled at an API error.
    fn observe(&mut self, seat: &Seat) -> (Status, bool) {
        let (activity, reports) = self.agent.observe();
        if reports.iter().any(|report| matches!(report, Report::TurnEnded(_))) {
            self.counting_until = Some(Instant::now() + COUNTING);
        }
        self.counting_until.take_if(|until| !activity.tokens_lag || *until <= Instant::now());
        self.reports.extend(reports);
        self.at_dialog &= activity.state == State::Waiting;
        let Activity { mid_turn, background, stalled, .. } = activity;
        let status = Status {
            program: self.program.clone(),
            mid_turn,
            background,
            unfinished: mid_turn || stalled || background,
            need: activity.need,
            prompts: activity.prompts,
            permission_mode: activity.permission_mode,
            model: activity.model,
            route: activity.route.map(str::to_owned),
            tokens: activity.tokens.unwrap_or(0).max(seat.worker.status().tokens),
            ..seat.status(activity.state, activity.reason)
        };
        (status, stalled)
    }

    /// While gates run, `status` is changed to say so, and the turn's end is kept for later.
    fn record(&mut self, seat: &mut Seat, status: &mut Status) -> Result<()> {
        // Receipts come last: while its mail is unread, a member does not look to be at rest.
        self.reports.sort_by_key(|report| matches!(report, Report::Received(_)));
        let mut kept = 0;
        while let Some(report) = self.reports.get(kept).cloned() {
            match report {
                Report::Began(conversation) => seat.worker.begin(&conversation)?,
                Report::Attended => {
                    self.attended_until = Some(Instant::now() + ATTENDED);
                    seat.worker.note_progress()?;
                }
                Report::Edited => seat.worker.note_progress()?,
                Report::TurnEnded(ending) => {
                    if kept > 0 || !self.end_turn(seat, status, &ending)? {
                        *status = Seat::at_gates(Status { unfinished: true, ..status.clone() });
                        kept += 1;
                        continue;
                    }
                }
                Report::Received(ids) => {
                    seat.worker.update(status.clone())?;
                    seat.worker.confirm(&ids)?;
                }
            }
            self.reports.remove(kept);
        }
        Ok(())
    }

    /// Returns false while the gates run. They are for a member that is going idle by itself.
    fn end_turn(&mut self, seat: &mut Seat, status: &Status, ending: &Ending) -> Result<bool> {
        let goes_idle = ending.forward && !status.mid_turn && !status.state.is_down();
        if self.gating.is_none() && goes_idle && seat.worker.trace().stop.is_none() {
            self.gating = Some(Gating::start(seat, Moment::TeammateIdle, None)?);
        }
        let Some(objection) = self.gating.as_ref().map_or(Some(None), Gating::verdict) else {
            return Ok(false);
        };
        let is_attended =
            !goes_idle || self.attended_until.is_some_and(|until| until > Instant::now());
        seat.worker.end_turn(status.clone(), ending, objection.as_ref(), is_attended)?;
        self.gating = None;
        Ok(true)
    }
}
