//! One run of a long-lived program: giving it mail and work.

use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Result;

use nix::sys::signal::Signal;

use super::automatic_answers::AutomaticAnswers;
use super::context::{RunnerContext, WakeOn, instant};
use super::delivery::Delivery;
use super::fresh_start::FreshStart;
use super::gate_thread::GateThread;
use super::held_results::HeldResults;
use super::nudges::Nudges;
use super::watchdog::Watchdog;
use crate::agent::{Activity, Adapter, RECEIPT_POLL, Report};
use crate::model::{Message, MessageId, Need, ProcessId, State, Status, TurnEnd, text};
use crate::os::{self, process};

/// After the user prompts or interrupts a member, it claims no task for this long.
const USER_TIME: Duration = Duration::from_secs(120);
/// How long a turn's last tokens may take to be counted.
const TOKEN_LAG: Duration = Duration::from_millis(500);
/// How long their cost may take, if a limit depends on it.
const COST_LAG: Duration = Duration::from_secs(2);

pub struct Program {
    pub agent: Box<dyn Adapter>,
    program: Option<ProcessId>,
    pub started: Instant,
    delivery: Delivery,
    held_results: HeldResults,
    fresh_start: FreshStart,
    nudges: Nudges,
    automatic_answers: AutomaticAnswers,
    pub watchdog: Watchdog,
    has_overflowed: bool,
    open_mail: Vec<MessageId>,
    /// The mail in flight is the user's, and may have passed older mail that a pause held back.
    has_passed_mail: bool,
    /// The gates on the end of a turn, which is not recorded until they are done.
    gate_thread: Option<GateThread>,
    /// Reports that are not recorded yet. They are kept through an error.
    reports: Vec<Report>,
    attended_until: Option<Instant>,
    /// Until this time, the last turn's tokens may not all be counted.
    counting_until: Option<Instant>,
    tokens_lag: bool,
    /// The program opened with a dialog, and has not got past it.
    pub at_dialog: bool,
}

impl Program {
    /// `first_prompt` is the message that the program was started with.
    pub fn new(
        program: Option<ProcessId>,
        agent: Box<dyn Adapter>,
        first_prompt: Option<MessageId>,
    ) -> Self {
        let mut delivery = Delivery::default();
        delivery.note_sent(first_prompt.into_iter());
        Self {
            agent,
            program,
            started: Instant::now(),
            delivery,
            held_results: HeldResults::default(),
            fresh_start: FreshStart::default(),
            nudges: Nudges::default(),
            automatic_answers: AutomaticAnswers::default(),
            watchdog: Watchdog::default(),
            has_overflowed: false,
            open_mail: Vec::new(),
            has_passed_mail: false,
            gate_thread: None,
            reports: Vec::new(),
            attended_until: None,
            counting_until: None,
            tokens_lag: false,
            at_dialog: true,
        }
    }

    pub fn step(&mut self, runner: &mut RunnerContext) -> Result<WakeOn> {
        if self.watchdog.restart_reason.is_some() {
            return Ok(WakeOn::default());
        }
        for (request, answer) in runner.worker.decisions() {
            self.agent.decide(&request, &answer);
            self.automatic_answers.note_answered(request);
        }
        let (mut status, stalled) = self.observe(runner);
        // This comes before the status is published, or `wait` would give up on a passing error.
        let may_nudge = stalled && runner.worker.spec().nudge && !self.has_overflowed;
        let may_nudge = may_nudge && !runner.worker.is_held_back();
        let is_nudge_due = self.nudges.step(may_nudge, status.spent.tokens, Instant::now());
        status.recovery = status.recovery.and_then(|own| self.nudges.recovery(own));
        self.automatic_answers.step(&mut status, self.agent.as_mut(), &runner.worker)?;
        if let Some(program) = self.program.as_ref().filter(|_| self.agent.is_broken()) {
            // The usual restart after a crash then brings back the program and its helper.
            process::signal(program.pid, Signal::SIGKILL);
        }
        self.step_watchdog(runner, &mut status)?;
        if self.watchdog.restart_reason.is_some() {
            // A member whose work has been set aside is not to carry on.
            if self.has_overflowed && status.unfinished {
                runner.worker.quote_open_mail(&self.open_mail)?;
            }
            return Ok(WakeOn::default());
        }
        self.record(runner, &mut status)?;
        runner.worker.catch_up()?;
        runner.worker.pause_if_looping()?;
        let (is_idle, is_held_back) = (status.state == State::Idle, runner.worker.is_held_back());
        status.paused = runner.worker.history().paused.is_some();
        let attended = self.attended_until.filter(|&until| until > Instant::now());
        if is_nudge_due && !is_held_back {
            self.agent.nudge();
            runner.worker.nudge()?;
        }
        // A turn's tokens count against the budget, and towards its task, before another begins.
        let is_counting = self.counting_until.is_some() && self.tokens_lag;
        let takes_no_mail = runner.worker.history().stop.is_some() || self.watchdog.holds_mail();
        if takes_no_mail
            || self.gate_thread.is_some()
            || (is_counting && runner.worker.has_budget())
        {
            self.delivery.deadline = None;
        } else {
            self.deliver(runner, &status, stalled)?;
        }
        if is_idle && !self.delivery.refused().is_empty() {
            let (ids, name) = (text::list(self.delivery.refused()), &runner.worker.spec().name);
            let reason = format!(
                "it does not take {ids}; `paneteam inbox --as {name}` shows and clears that"
            );
            (status.state, status.reason, status.need) =
                (State::Waiting, Some(reason), Some(Need::Dialog));
        }
        runner.worker.update(status.clone())?;
        let plan_hold = runner.worker.team().plan_hold(&runner.worker.spec().name);
        if (is_idle || status.state == State::Running)
            && attended.is_none()
            && !is_counting
            && runner.worker.claim(plan_hold.is_some())?.is_some()
        {
            self.deliver(runner, &status, false)?;
        }
        let mut wake_on = if status.mid_turn { WakeOn::default() } else { runner.wake_on_tasks() };
        wake_on.paths.extend(self.agent.watched());
        if self.held_results.is_holding() {
            wake_on.paths.push(runner.worker.store().journal_path());
        }
        if runner.worker.spec().agent.is_ai() || runner.worker.spec().ready.is_some() {
            wake_on
                .paths
                .extend(runner.worker.store().mail_watch_paths(&runner.worker.spec().name));
        }
        for time in [
            self.agent.deadline(),
            self.delivery.deadline,
            (!os::OPEN_FILES_RAISE_EVENTS && self.delivery.awaits_receipt())
                .then(|| Instant::now() + RECEIPT_POLL),
            self.nudges.due,
            self.automatic_answers.due,
            self.watchdog.deadline(),
            attended,
            self.counting_until,
            plan_hold.and_then(instant),
        ] {
            wake_on.no_later_than(time);
        }
        Ok(wake_on)
    }

    fn step_watchdog(&mut self, runner: &mut RunnerContext, status: &mut Status) -> Result<()> {
        if !runner.worker.spec().agent.is_ai() {
            return Ok(());
        }
        let Self { watchdog, agent, reports, delivery, .. } = self;
        watchdog.step(runner, agent.as_mut(), status, reports, self.has_overflowed)?;
        if watchdog.holds_mail() {
            delivery
                .note_taken_back(&Vec::from_iter(agent.take_back_mail().iter().map(|it| it.id)));
        }
        Ok(())
    }

    fn deliver(
        &mut self,
        runner: &mut RunnerContext,
        status: &Status,
        stalled: bool,
    ) -> Result<()> {
        let (store, name) = (runner.worker.store(), &runner.worker.spec().name);
        self.delivery.take_receipts(|&id| store.is_unread(name, id));
        self.check_timeout(status, stalled);
        let batch = self.next_batch(runner, status, stalled)?;
        if !batch.is_empty() {
            runner.worker.store().mark_sent(&runner.worker.spec().name, &batch, status.paused)?;
            self.has_passed_mail = status.paused;
            if status.paused {
                self.watchdog.note_users_prompt(runner, status);
            }
            self.agent.deliver(&batch);
            self.delivery.note_sent(batch.iter().map(|message| message.id));
            tracing::info!("{} is handed to the agent", text::list(batch.iter().map(|it| it.id)));
        }
        self.check_timeout(status, stalled);
        Ok(())
    }

    fn check_timeout(&mut self, status: &Status, stalled: bool) {
        let Self { agent, delivery, .. } = self;
        let is_ignoring = (status.state == State::Idle || stalled) && !agent.holds_mail();
        let timeout = agent.receipt_timeout();
        delivery.check_timeout(is_ignoring, timeout, Instant::now(), || agent.try_another_route());
    }

    /// Returns the mail that goes to the agent now, which may be none.
    fn next_batch(
        &mut self,
        runner: &mut RunnerContext,
        status: &Status,
        stalled: bool,
    ) -> Result<Vec<Message>> {
        let Self { agent, delivery, watchdog, held_results, fresh_start, .. } = self;
        // After a pause, newer mail must not follow the user's before the older mail has gone.
        let may_follow = status.paused || !self.has_passed_mail;
        let next = delivery.next_batch(agent.capacity(), |id| may_follow && agent.has_taken(id));
        let name = runner.worker.spec().name.clone();
        let Some(next) = next.filter(|_| runner.worker.store().may_have_mail(&name)) else {
            held_results.release();
            return Ok(Vec::new());
        };
        // A person who talks to the lead wants it to know how the work stands.
        if stalled || self.attended_until.is_some_and(|until| until > Instant::now()) {
            held_results.release();
        } else if held_results.check(&mut runner.worker, next.after)? {
            return Ok(Vec::new());
        }
        let batch =
            runner.worker.store().deliverable(&name, next.after, next.bytes, status.paused)?;
        let has_to_wait = status.state == State::Idle
            && !delivery.awaits_receipt()
            && fresh_start.begin_if_due(runner, (agent.as_mut(), watchdog), status, &batch)?;
        Ok(if has_to_wait { Vec::new() } else { batch })
    }

    /// Records what a program that has ended did last, and completes the member's `status` with it.
    pub fn record_last_events(
        &mut self,
        runner: &mut RunnerContext,
        mut status: Status,
    ) -> Result<Status> {
        let (last, _) = self.observe(runner);
        if self.watchdog.restart_reason.is_some() {
            // We have cut the turn off, although an agent that is ended may report its end.
            self.reports.retain(|report| !matches!(report, Report::TurnEnded(_)));
        }
        // A program that is being ended may look as if a person had interrupted it.
        status.unfinished &=
            !self.reports.iter().any(|report| matches!(report, Report::TurnEnded(_)));
        (status.unfinished, status.spent) = (status.unfinished || last.unfinished, last.spent);
        self.gate_thread = Some(GateThread::passed());
        self.record(runner, &mut status).map(|()| status)
    }

    /// Returns the agent's status, and whether it has stalled at an API error.
    fn observe(&mut self, runner: &RunnerContext) -> (Status, bool) {
        let (activity, reports) = self.agent.observe(runner);
        let awaits_cost = runner.worker.awaits_cost();
        if reports.iter().any(|report| matches!(report, Report::TurnEnded(_))) {
            self.counting_until =
                Some(Instant::now() + if awaits_cost { COST_LAG } else { TOKEN_LAG });
        }
        self.counting_until.take_if(|until| *until <= Instant::now());
        self.tokens_lag = activity.tokens_lag || (activity.cost_lag && awaits_cost);
        self.has_overflowed = activity.has_overflowed;
        self.open_mail = activity.open_mail;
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
            recovery: activity.recovery,
            permission_mode: activity.permission_mode,
            has_left_plan_mode: activity.has_left_plan_mode,
            model: activity.model,
            route: activity.route,
            spent: activity.spent.max(runner.worker.status().spent),
            context: activity.context,
            plan: activity.plan.or(runner.worker.status().plan),
            ..runner.status(activity.state, activity.reason)
        };
        (status, stalled)
    }

    /// While gates run, `status` is changed to say so, and the turn's end is kept for later.
    fn record(&mut self, runner: &mut RunnerContext, status: &mut Status) -> Result<()> {
        // Receipts come last: while its mail is unread, a member does not look to be at rest.
        self.reports.sort_by_key(|report| matches!(report, Report::Received(_)));
        let mut kept = 0;
        while let Some(report) = self.reports.get(kept).cloned() {
            match report {
                Report::Began(conversation) => runner.worker.begin(&conversation)?,
                Report::UserActed => {
                    self.attended_until = Some(Instant::now() + USER_TIME);
                    self.fresh_start.was_attended = true;
                    runner.worker.note_progress()?;
                }
                Report::Edited => runner.worker.note_progress()?,
                Report::Called(_) => {}
                Report::TurnEnded(turn) => {
                    if kept > 0 || !self.end_turn(runner, status, &turn)? {
                        *status = RunnerContext::gates_running(Status {
                            unfinished: true,
                            ..status.clone()
                        });
                        kept += 1;
                        continue;
                    }
                }
                Report::Received(ids) => {
                    runner.worker.update(status.clone())?;
                    runner.worker.confirm(&ids)?;
                }
            }
            self.reports.remove(kept);
        }
        Ok(())
    }

    /// Returns false while the idle gates run. They run only for a member that goes idle by itself.
    fn end_turn(
        &mut self,
        runner: &mut RunnerContext,
        status: &Status,
        turn: &TurnEnd,
    ) -> Result<bool> {
        let goes_idle = turn.forward && !status.mid_turn && !status.state.is_down();
        if self.gate_thread.is_none() && goes_idle && runner.worker.history().stop.is_none() {
            self.gate_thread =
                Some(GateThread::start(runner, runner.worker.idle_gate_job(&runner.launch_env)?));
        }
        let Poll::Ready(refusal) =
            self.gate_thread.as_ref().map_or(Poll::Ready(None), GateThread::verdict)
        else {
            return Ok(false);
        };
        let is_attended =
            !goes_idle || self.attended_until.is_some_and(|until| until > Instant::now());
        runner.worker.end_turn(status.clone(), turn, refusal.as_ref(), is_attended)?;
        self.gate_thread = None;
        Ok(true)
    }
}
