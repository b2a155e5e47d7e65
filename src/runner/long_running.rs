//! Starting and restarting a long-lived program: an AI agent or a `terminal` member.
//!
//! The pane outlives the program. After a crash it is started again; after any other end the pane
//! says so, and Enter brings it back.

use std::io::{Stdin, stdin};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::{Driver, RunnerContext, WakeOn};
use super::program::Program;
use super::restarts::{AfterExit, Restarts};
use crate::agent;
use crate::model::{Refusal, State, Status, TurnEnd, text};
use crate::os::process::describe_exit;
use crate::os::{files, terminal};
use crate::remote::OutOfReach;

/// A lost link does not count as a crash of the program's, which starts again after this pause.
const AFTER_LOST_LINK: Duration = Duration::from_millis(500);

pub struct LongRunningDriver {
    phase: Phase,
    restarts: Restarts,
    keyboard: Stdin,
}

enum Phase {
    /// The program starts at this time, or later if its folder's opening dialog is unanswered.
    Due(Instant),
    Running(Box<Program>),
    /// It has ended, and that is still to be recorded.
    Ended {
        run: Option<Box<Program>>,
        end: End,
    },
    /// The program stays down until the user presses Enter.
    Down,
}

struct End {
    state: State,
    reason: String,
    restart_after: Option<Duration>,
    output: String,
}

impl LongRunningDriver {
    pub fn new() -> Self {
        Self { phase: Phase::Due(Instant::now()), restarts: Restarts::default(), keyboard: stdin() }
    }

    fn start(&mut self, runner: &mut RunnerContext) -> Result<Option<WakeOn>> {
        if let Some(wake_on) = wait_for_shared_answer(runner)? {
            return Ok(Some(wake_on));
        }
        runner.worker.tell_to_carry_on()?;
        let (setup, goal) = (runner.worker.setup(&runner.launch_env), runner.worker.unread_goal()?);
        let goal = goal.filter(|goal| agent::takes_first_prompt(setup.spec, goal));
        let started = match runner.worker.far() {
            Some(far) => far.start(&setup, goal.as_ref()),
            None => agent::start(&setup, goal.as_ref()),
        };
        let launched = started.and_then(|(mut command, agent)| {
            runner.worker.store().mark_sent(&runner.worker.spec().name, goal.as_slice(), false)?;
            let id = runner.spawn(&mut command)?;
            Ok(Program::new(id, agent, goal.as_ref().map(|goal| goal.id)))
        });
        self.phase = match launched {
            Ok(run) => Phase::Running(Box::new(run)),
            // These pass, so they are no reason to give up.
            Err(error) if files::is_full(&error) || error.is::<OutOfReach>() => return Err(error),
            Err(error) => Phase::Ended { run: None, end: End::of_start(runner, &error) },
        };
        Ok(None)
    }

    fn after_exit(&mut self, runner: &RunnerContext, run: &mut Program, exit: ExitStatus) -> End {
        let exit = run.agent.exit_status(exit, runner);
        if let Some(reason) = run.watchdog.restart_reason {
            return End::new(runner, State::Starting, reason.to_owned(), Some(Duration::ZERO));
        }
        let exit = match exit {
            Ok(exit) if !runner.has_lost_link => exit,
            Err(error) if !error.is::<OutOfReach>() => return End::of_start(runner, &error),
            _ => {
                return End::new(
                    runner,
                    State::Crashed,
                    "the link to its host was lost".into(),
                    Some(AFTER_LOST_LINK),
                );
            }
        };
        let reason = format!("its program {}", describe_exit(exit));
        let (state, reason, delay) = match self.restarts.after_exit(exit, run.started.elapsed()) {
            AfterExit::Exited => (State::Exited, reason, None),
            // An agent exits with 1 when the user declines its opening dialog.
            _ if run.at_dialog && runner.worker.spec().agent.is_ai() && exit.code() == Some(1) => {
                (State::Exited, "its opening dialog was declined".to_owned(), None)
            }
            _ if !runner.worker.spec().restart => (State::Crashed, reason, None),
            AfterExit::GiveUp => (State::Failed, format!("{reason}, and it keeps crashing"), None),
            AfterExit::RestartAfter(delay) => (State::Crashed, reason, Some(delay)),
        };
        End::new(runner, state, reason, delay)
    }
}

impl End {
    /// The program could not start.
    fn of_start(runner: &RunnerContext, error: &anyhow::Error) -> Self {
        let fix = error.downcast_ref::<Refusal>().map(|it| format!("; {}", it.hint));
        Self::new(runner, State::Failed, format!("{error:#}{}", fix.unwrap_or_default()), None)
    }

    /// Also shows the reason in the pane.
    fn new(
        runner: &RunnerContext,
        state: State,
        reason: String,
        restart_after: Option<Duration>,
    ) -> Self {
        let name = &runner.worker.spec().name;
        tracing::info!("{name} has stopped: {reason}");
        let is_wanted = state == State::Failed || runner.worker.spec().once;
        let output = if is_wanted { runner.last_output() } else { String::new() };
        runner.terminal.reset_screen();
        let shown = text::printable(&reason);
        terminal::show(match restart_after {
            Some(_) => format!("\npaneteam: {shown}; starting it again\n"),
            None => format!(
                "\npaneteam: {name} has stopped: {shown}.\nPress Enter to start it again.\n"
            ),
        });
        Self { state, reason, restart_after, output }
    }

    fn record(&self, runner: &mut RunnerContext, run: Option<&mut Program>) -> Result<Phase> {
        // Only `leave` may publish `Failed`, since it gives up the member's task in the same
        // change.
        let state = if self.state == State::Failed { State::Crashed } else { self.state };
        let mut status = runner.status(state, Some(self.reason.clone()));
        if let Some(run) = run {
            status = run.record_last_events(runner, status)?;
            if state == State::Crashed {
                // We publish first, since the remaining processes may take seconds to end.
                runner.worker.update(status.clone())?;
                runner.worker.end_processes();
            }
        }
        let spec = runner.worker.spec();
        match self.restart_after {
            Some(delay) => Ok(Phase::Due(Instant::now() + delay)),
            // A helper that is a plain program answers with what it has printed.
            None if self.state == State::Exited && spec.once && !spec.agent.is_ai() => {
                let turn = TurnEnd { answer: self.output.clone(), forward: true, mail: Vec::new() };
                runner.worker.end_job(status, &turn).map(|()| Phase::Down)
            }
            None => runner
                .worker
                .leave(Status { state: self.state, ..status }, &self.output)
                .map(|()| Phase::Down),
        }
    }
}

impl Driver for LongRunningDriver {
    fn step(&mut self, runner: &mut RunnerContext) -> Result<WakeOn> {
        loop {
            let exit = runner.terminal.reap();
            match &mut self.phase {
                Phase::Due(time) if *time > Instant::now() => return Ok(WakeOn::until(*time)),
                Phase::Due(_) => {
                    if let Some(wake_on) = self.start(runner)? {
                        return Ok(wake_on);
                    }
                }
                Phase::Running(run) => {
                    let Some(exit) = exit else { return run.step(runner) };
                    if let Phase::Running(mut run) = std::mem::replace(&mut self.phase, Phase::Down)
                    {
                        self.phase = Phase::Ended {
                            end: self.after_exit(runner, &mut run, exit),
                            run: Some(run),
                        };
                    }
                }
                Phase::Ended { run, end } => self.phase = end.record(runner, run.as_deref_mut())?,
                Phase::Down if terminal::take_line() => {
                    (self.phase, self.restarts) = (Phase::Due(Instant::now()), Restarts::default());
                    runner.worker.end_processes();
                }
                Phase::Down => return Ok(WakeOn::default()),
            }
        }
    }

    fn is_between_programs(&self) -> bool {
        matches!(self.phase, Phase::Due(_) | Phase::Down)
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        match &self.phase {
            Phase::Due(_) | Phase::Ended { .. } => None,
            Phase::Running(run) => run.agent.readable_fd(),
            Phase::Down => Some(self.keyboard.as_fd()),
        }
    }

    fn record_last_events(&mut self, runner: &mut RunnerContext, status: Status) -> Result<Status> {
        match &mut self.phase {
            Phase::Running(run) | Phase::Ended { run: Some(run), .. } => {
                run.record_last_events(runner, status)
            }
            _ => Ok(status),
        }
    }
}

/// Delays the start while another member shows the opening dialog that this one would show too.
fn wait_for_shared_answer(runner: &mut RunnerContext) -> Result<Option<WakeOn>> {
    let (spec, env) = (runner.worker.spec(), &runner.launch_env.env);
    let Some(question) = agent::opening_question(spec, env) else { return Ok(None) };
    let first = runner.worker.first_to_be_asked(|other, shares_folder| {
        if question.is_about_folder {
            return shares_folder;
        }
        other.name == spec.name
            || (agent::share_account(spec, other)
                && agent::opening_question(other, env) == Some(question))
    });
    let Some((first, dir)) = first else { return Ok(None) };
    let reason = format!("{question}; answer in {first}'s pane");
    if runner.worker.status().reason.as_ref() != Some(&reason)
        || runner.worker.status().runner != Some(std::process::id())
    {
        terminal::show(format!("paneteam: {reason}.\nThis member starts once that is done.\n"));
    }
    runner.worker.update(runner.status(State::Waiting, Some(reason)))?;
    Ok(Some(WakeOn { paths: vec![dir], deadline: None }))
}
