//! Watches one run of an agent for loops, its task's limits, a full context and the team's budget,
//! and interrupts its turn when it has to.
//!
//! It works from the adapter's reports, so it costs no model request. It sets no timer while the
//! member is idle. What follows an interruption is done only once the turn has stopped, so that
//! nothing still writes to a worktree that is being saved.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::RunnerContext;
use super::work_clock::WorkClock;
use crate::agent::{Adapter, Report};
use crate::model::{Budget, Effort, Problem, Remedy, Repeats, State, Status, TaskId};
use crate::os::OrLog;

/// An agent takes two presses of Esc in quicker succession for another command.
const BETWEEN_TRIES: Duration = Duration::from_millis(1500);
/// An agent that has not stopped after this long is restarted, unless it was the user who asked.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(10);
/// An agent may still compact its conversation by itself this long after an overflow.
const OVERFLOW_LAG: Duration = Duration::from_secs(2);
/// Once the budget is spent, a prompt of the user's may use the budget divided by this.
const USER_SHARE: u64 = 10;

#[derive(Default)]
pub struct Watchdog {
    /// The calls of the agent and of each subagent in this turn.
    repeats: BTreeMap<String, Repeats>,
    clock: WorkClock,
    interruption: Option<Interruption>,
    overflow_due: Option<Instant>,
    /// While the budget is spent, the member's turn may go on until it has reached this.
    allowance: Option<Budget>,
    /// Why the program has been ended, in order to be started again.
    pub restart_reason: Option<&'static str>,
}

struct Interruption {
    cause: Cause,
    give_up_at: Instant,
    next_try: Instant,
    /// The turn has come to its own end, before the interruption took effect.
    was_too_late: bool,
}

enum Cause {
    User,
    Budget,
    Loop(Problem),
    SetAside(Option<TaskId>, Problem),
}

impl Watchdog {
    /// Does what is due. It updates `status`, and takes out the `reports` that are its alone.
    pub fn step(
        &mut self,
        runner: &mut RunnerContext,
        agent: &mut dyn Adapter,
        status: &mut Status,
        reports: &mut Vec<Report>,
        has_overflowed: bool,
    ) -> Result<()> {
        let has_turn_ended = reports.iter().any(|it| matches!(it, Report::TurnEnded(_)));
        if let Some(interruption) = &mut self.interruption {
            interruption.was_too_late |= has_turn_ended;
            if !matches!(interruption.cause, Cause::User) {
                // An adapter cannot tell our interruption from a person's.
                reports.retain(|report| *report != Report::UserActed);
            }
        }
        self.follow_task(runner, status, has_turn_ended);
        if reports.contains(&Report::UserActed) {
            status.effort.loops = 0;
            self.note_users_prompt(runner, status);
        }
        self.check_calls(runner, status, reports)?;
        if has_turn_ended || !status.mid_turn {
            self.repeats.clear();
        }
        self.check_task_limits(runner, status)?;
        self.check_budget(runner, status)?;
        if runner.worker.take_interrupt_order() && status.mid_turn {
            self.begin_interruption(Cause::User);
        }
        // The user meant the turn that has ended, and another may have begun already.
        self.interruption.take_if(|it| has_turn_ended && matches!(it.cause, Cause::User));
        self.interrupt(runner, agent, status)?;
        self.check_overflow(runner, status, has_overflowed)
    }

    /// Returns whether the agent is to be given no mail for now.
    pub fn holds_mail(&self) -> bool {
        self.interruption.is_some() || self.overflow_due.is_some()
    }

    pub fn deadline(&self) -> Option<Instant> {
        let interruption = self.interruption.as_ref().map(|it| it.next_try.min(it.give_up_at));
        [self.clock.next_look(), interruption, self.overflow_due].into_iter().flatten().min()
    }

    /// Lets the member answer the user even if the budget is spent.
    pub fn note_users_prompt(&mut self, runner: &RunnerContext, status: &Status) {
        let budget = runner.worker.team().spec().rules.budget();
        self.allowance = Some(budget.part_after(USER_SHARE, status.spent));
    }

    fn follow_task(&mut self, runner: &RunnerContext, status: &mut Status, has_turn_ended: bool) {
        let task = runner.worker.board().task_of(&runner.worker.spec().name);
        if task != status.effort.task || (task.is_none() && has_turn_ended) {
            status.effort = Effort::new(task, runner.worker.status().spent.tokens);
            self.clock = WorkClock::default();
        }
    }

    fn check_calls(
        &mut self,
        runner: &mut RunnerContext,
        status: &mut Status,
        reports: &mut Vec<Report>,
    ) -> Result<()> {
        let max_repeats = runner.worker.team().spec().rules.max_repeats;
        let mut last_of_loop = None;
        reports.retain(|report| {
            let Report::Called(call) = report else { return true };
            let repeats = self.repeats.entry(call.subagent.clone()).or_default();
            if repeats.completes_loop(call, max_repeats) {
                last_of_loop = Some(call.line.clone());
            }
            false
        });
        match last_of_loop.filter(|_| status.mid_turn && self.interruption.is_none()) {
            Some(call) => {
                let remedy = status.effort.after_loop();
                self.apply(runner, status, remedy, Problem::Loop { call })
            }
            None => Ok(()),
        }
    }

    fn check_task_limits(&mut self, runner: &mut RunnerContext, status: &mut Status) -> Result<()> {
        let (spec, board) = (runner.worker.spec(), runner.worker.board());
        let has_open_task = status.effort.task.is_some_and(|id| !board.is_submitted(id));
        let waits_for_job = status.state == State::Idle && status.background && !status.paused;
        let is_working = has_open_task && (status.state == State::Working || waits_for_job);
        let limit = spec.task_timeout.filter(|_| is_working);
        status.effort.seconds += self.clock.look(limit, Instant::now());
        if !has_open_task || self.interruption.is_some() {
            return Ok(());
        }
        match status.effort.check_limits(spec.task_timeout, spec.task_tokens, status.spent.tokens) {
            Some((remedy, problem)) => self.apply(runner, status, remedy, problem),
            None => Ok(()),
        }
    }

    fn check_budget(&mut self, runner: &mut RunnerContext, status: &Status) -> Result<()> {
        let may_go_on = self.allowance.is_some_and(|it| it.overspent(status.spent).is_none());
        if !runner.worker.check_budget(status.spent)? {
            self.allowance = None;
        } else if !status.mid_turn {
            // Some agents say who has prompted a turn only with its first response.
            let first_response = Budget { tokens: Some(status.spent.tokens + 1), cost: None };
            self.allowance = self.allowance.filter(|_| may_go_on).or(Some(first_response));
        } else if status.state == State::Working && !may_go_on {
            // A turn that has begun since the budget was spent may be about to end with its answer.
            let has_called_tool = !self.repeats.is_empty();
            if self.allowance.is_none() || has_called_tool {
                self.begin_interruption(Cause::Budget);
            }
        }
        Ok(())
    }

    fn check_overflow(
        &mut self,
        runner: &mut RunnerContext,
        status: &mut Status,
        has_overflowed: bool,
    ) -> Result<()> {
        if !has_overflowed
            || self.restart_reason.is_some()
            || runner.worker.history().stop.is_some()
        {
            self.overflow_due = None;
            return Ok(());
        }
        // We mend this ourselves, so the user is not called.
        let reason = "its context has overflowed";
        (status.state, status.need, status.reason) = (State::Working, None, Some(reason.into()));
        if *self.overflow_due.get_or_insert(Instant::now() + OVERFLOW_LAG) > Instant::now() {
            return Ok(());
        }
        runner.worker.record_typed_words(&runner.launch_env).or_log("read what the user has typed");
        runner.worker.drop_conversation(reason)?;
        if status.effort.after_overflow() == Remedy::SetAside {
            status.unfinished = false;
            Self::set_aside(runner, status, status.effort.task, &Problem::Overflow)?;
        }
        self.restart(runner, status, reason)
    }

    fn apply(
        &mut self,
        runner: &mut RunnerContext,
        status: &Status,
        remedy: Remedy,
        problem: Problem,
    ) -> Result<()> {
        match remedy {
            Remedy::Tell => return runner.worker.warn(&problem),
            Remedy::SetAside => {
                self.begin_interruption(Cause::SetAside(status.effort.task, problem))
            }
            _ => self.begin_interruption(Cause::Loop(problem)),
        }
        Ok(())
    }

    fn begin_interruption(&mut self, cause: Cause) {
        let now = Instant::now();
        let give_up_at = now + INTERRUPT_TIMEOUT;
        self.interruption.get_or_insert(Interruption {
            cause,
            give_up_at,
            next_try: now,
            was_too_late: false,
        });
    }

    /// Takes the next step of the interruption that is under way, if there is one.
    fn interrupt(
        &mut self,
        runner: &mut RunnerContext,
        agent: &mut dyn Adapter,
        status: &mut Status,
    ) -> Result<()> {
        let (Some(interruption), now) = (&mut self.interruption, Instant::now()) else {
            return Ok(());
        };
        if status.mid_turn && now < interruption.give_up_at {
            if interruption.next_try <= now {
                // An agent that could not be interrupted just now is tried again soon.
                let pause =
                    if agent.interrupt(runner) { BETWEEN_TRIES } else { BETWEEN_TRIES / 15 };
                interruption.next_try = now + pause;
            }
            return Ok(());
        }
        if status.mid_turn && !matches!(interruption.cause, Cause::User) {
            status.unfinished = false;
            self.restart(runner, status, "it could not be interrupted")?;
        }
        match self.interruption.as_ref().map(|it| (&it.cause, it.was_too_late && !status.mid_turn))
        {
            Some((Cause::SetAside(task, problem), _)) => {
                Self::set_aside(runner, status, *task, problem)?
            }
            Some((Cause::Loop(problem), false)) => runner.worker.tell_to_change_course(problem)?,
            Some((Cause::Budget, false)) => runner.worker.tell_of_budget_stop()?,
            _ => {}
        }
        self.interruption = None;
        Ok(())
    }

    fn set_aside(
        runner: &mut RunnerContext,
        status: &mut Status,
        task: Option<TaskId>,
        problem: &Problem,
    ) -> Result<()> {
        runner.worker.set_aside(task, problem)?;
        // A task that is retried starts with its limits whole.
        status.effort = Effort::new(None, status.spent.tokens);
        Ok(())
    }

    /// Ends the program, which is then started again.
    pub fn restart(
        &mut self,
        runner: &mut RunnerContext,
        status: &Status,
        reason: &'static str,
    ) -> Result<()> {
        runner.worker.update(status.clone())?;
        self.restart_reason = Some(reason);
        runner.worker.end_processes();
        Ok(())
    }
}
