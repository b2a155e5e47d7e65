//! Before a program starts in a worktree, the worktree is there, and the team's set-up command has
//! succeeded in it. That command runs in the pane, where a person can watch and answer it.

use std::io::{Stdin, stdin};
use std::os::fd::{AsFd, BorrowedFd};

use anyhow::Result;

use super::restarts::describe;
use super::{Driver, Interest, Seat};
use crate::model::{State, Status, text};
use crate::os::terminal;

pub struct SetUpFirst {
    then: Box<dyn Driver>,
    phase: Phase,
    is_fresh: bool,
    /// The worktree that the program was started in.
    worktree: Option<u64>,
    keyboard: Stdin,
}

enum Phase {
    Passed,
    Running(Box<Status>),
    /// The command has failed for this reason, which is still to be recorded.
    Ended(String),
    /// Until a person presses Enter.
    Failed,
}

impl SetUpFirst {
    pub fn new(then: Box<dyn Driver>) -> Self {
        Self { then, phase: Phase::Passed, is_fresh: false, worktree: None, keyboard: stdin() }
    }

    fn start(seat: &mut Seat) -> Result<Phase> {
        let (line, mut command) = seat.worker.set_up_command(&seat.outfit);
        terminal::show(format!("paneteam: setting up the worktree: {}\n", text::printable(&line)));
        let status = seat.status(State::Starting, Some("its worktree is being set up".into()));
        seat.worker.update(status.clone())?;
        Ok(Phase::Running(Box::new(Status {
            program: seat.terminal.spawn(&mut command)?,
            ..status
        })))
    }

    fn fail(seat: &mut Seat, reason: &str) -> Result<Phase> {
        let output = seat.last_output();
        seat.worker.end_processes();
        seat.worker.leave(seat.status(State::Failed, Some(reason.to_owned())), &output)?;
        terminal::show(format!("\npaneteam: {reason}.\nPress Enter to run it again.\n"));
        Ok(Phase::Failed)
    }

    /// Like [`Driver::step`].
    pub fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        loop {
            self.phase = match &self.phase {
                Phase::Passed if !self.then.is_between_programs() => {
                    // A program whose folder has been deleted is of no use until it is started again.
                    let is_gone = |it: &mut u64| Some(*it) != seat.worker.worktree_identity();
                    if self.worktree.take_if(is_gone).is_some() {
                        seat.worker.kill_processes();
                    }
                    return self.then.step(seat);
                }
                Phase::Passed => {
                    let is_due = seat.worker.settle_in(&mut seat.outfit)?;
                    if !std::mem::replace(&mut self.is_fresh, true) {
                        // The next task's start tries again, and says what is wrong.
                        let _only_a_head_start = seat.worker.freshen();
                    }
                    if !is_due {
                        self.worktree = seat.worker.worktree_identity();
                        return self.then.step(seat);
                    }
                    Self::start(seat)?
                }
                Phase::Running(status) => match seat.terminal.reap() {
                    None => {
                        return seat.worker.update(*status.clone()).map(|()| Interest::default());
                    }
                    Some(exit) if exit.success() => {
                        self.phase = Phase::Passed;
                        seat.worker.note_set_up().map(|()| Phase::Passed)?
                    }
                    Some(exit) => Phase::Ended(format!(
                        "the set-up command of its worktree {}",
                        describe(exit)
                    )),
                },
                Phase::Ended(reason) => Self::fail(seat, reason)?,
                Phase::Failed if terminal::take_line() => Phase::Passed,
                Phase::Failed => return Ok(Interest::default()),
            };
        }
    }

    pub fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        match self.phase {
            Phase::Passed => self.then.doorbell(),
            Phase::Running(_) | Phase::Ended(_) => None,
            Phase::Failed => Some(self.keyboard.as_fd()),
        }
    }

    pub fn wind_up(&mut self, seat: &mut Seat, status: Status) -> Result<Status> {
        self.then.wind_up(seat, status)
    }
}
