//! Makes sure that a member's worktree exists and its set-up command has succeeded, before the
//! program starts. The command runs in the pane, where the user can watch and answer it.

use std::io::{Stdin, stdin};
use std::os::fd::{AsFd, BorrowedFd};

use anyhow::Result;

use super::context::{Driver, RunnerContext, WakeOn};
use crate::model::{State, Status, text};
use crate::os::process::describe_exit;
use crate::os::{OrLog, terminal};

pub struct SetUpFirst {
    inner: Box<dyn Driver>,
    phase: Phase,
    is_fast_forwarded: bool,
    /// The worktree that the program was started in.
    worktree: Option<u64>,
    keyboard: Stdin,
}

enum Phase {
    Passed,
    Running(Box<Status>),
    /// The command has failed for this reason, which is still to be recorded.
    Ended(String),
    /// The command runs again when the user presses Enter.
    Failed,
}

impl SetUpFirst {
    pub fn new(inner: Box<dyn Driver>) -> Self {
        Self {
            inner,
            phase: Phase::Passed,
            is_fast_forwarded: false,
            worktree: None,
            keyboard: stdin(),
        }
    }

    fn start(runner: &mut RunnerContext) -> Result<Phase> {
        let (line, mut command) = runner.worker.set_up_command(&runner.launch_env);
        terminal::show(format!("paneteam: setting up the worktree: {}\n", text::printable(&line)));
        let status = runner.status(State::Starting, Some("its worktree is being set up".into()));
        runner.worker.update(status.clone())?;
        Ok(Phase::Running(Box::new(Status { program: runner.spawn(&mut command)?, ..status })))
    }

    fn fail(runner: &mut RunnerContext, reason: &str) -> Result<Phase> {
        let output = runner.last_output();
        runner.worker.end_processes();
        runner.worker.leave(runner.status(State::Failed, Some(reason.to_owned())), &output)?;
        terminal::show(format!("\npaneteam: {reason}.\nPress Enter to run it again.\n"));
        Ok(Phase::Failed)
    }

    pub fn step(&mut self, runner: &mut RunnerContext) -> Result<WakeOn> {
        loop {
            self.phase = match &self.phase {
                Phase::Passed if !self.inner.is_between_programs() => {
                    // A program whose folder has been deleted is of no use until it is started again.
                    let is_gone = |it: &mut u64| Some(*it) != runner.worker.worktree_identity();
                    if self.worktree.take_if(is_gone).is_some() {
                        runner.worker.kill_processes();
                    }
                    return self.inner.step(runner);
                }
                Phase::Passed => {
                    let is_due = runner.worker.enter_workplace(&mut runner.launch_env)?;
                    if !std::mem::replace(&mut self.is_fast_forwarded, true) {
                        // The next task's start tries again, and says what is wrong.
                        runner
                            .worker
                            .fast_forward_worktree()
                            .or_log("bring the worktree up to date");
                    }
                    if !is_due {
                        self.worktree = runner.worker.worktree_identity();
                        return self.inner.step(runner);
                    }
                    Self::start(runner)?
                }
                Phase::Running(status) => match runner.terminal.reap() {
                    None => {
                        return runner.worker.update(*status.clone()).map(|()| WakeOn::default());
                    }
                    Some(exit) if runner.was_cut_off(exit) => {
                        self.phase = Phase::Passed;
                        return Err(runner.lost_link());
                    }
                    Some(exit) if exit.success() => {
                        self.phase = Phase::Passed;
                        runner.worker.note_set_up().map(|()| Phase::Passed)?
                    }
                    Some(exit) => Phase::Ended(format!(
                        "the set-up command of its worktree {}",
                        describe_exit(exit)
                    )),
                },
                Phase::Ended(reason) => Self::fail(runner, reason)?,
                Phase::Failed if terminal::take_line() => Phase::Passed,
                Phase::Failed => return Ok(WakeOn::default()),
            };
        }
    }

    /// Gates must not run in a worktree that is still being set up.
    pub fn is_set_up(&self) -> bool {
        !matches!(self.phase, Phase::Running(_))
    }

    pub fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        match self.phase {
            Phase::Passed => self.inner.readable_fd(),
            Phase::Running(_) | Phase::Ended(_) => None,
            Phase::Failed => Some(self.keyboard.as_fd()),
        }
    }

    pub fn record_last_events(
        &mut self,
        runner: &mut RunnerContext,
        status: Status,
    ) -> Result<Status> {
        self.inner.record_last_events(runner, status)
    }
}
