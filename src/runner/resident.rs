//! Starting and restarting a long-lived program: an AI agent or a `terminal` member.
//!
//! The pane outlives the program. After a crash it is started again; after any other end the pane
//! says so, and Enter brings it back.

use std::io::{Stdin, stdin};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::restarts::{Restarts, Verdict, describe};
use super::run::Run;
use super::{Driver, Interest, Seat};
use crate::agent;
use crate::model::{State, text};
use crate::os::terminal;

pub struct Resident {
    phase: Phase,
    restarts: Restarts,
    keyboard: Stdin,
}

enum Phase {
    /// To be started at this time, or as soon after it as its folder's dialog has been answered.
    Due(Instant),
    Running(Box<Run>),
    /// Down until a person presses Enter.
    Stopped,
}

impl Resident {
    pub fn new() -> Self {
        Self { phase: Phase::Due(Instant::now()), restarts: Restarts::default(), keyboard: stdin() }
    }

    fn start(&mut self, seat: &mut Seat) -> Result<Option<Interest>> {
        if let Some(interest) = await_opener(seat)? {
            return Ok(Some(interest));
        }
        let launched = agent::start(&seat.worker.setup(&seat.env, &seat.paneteam));
        match launched
            .and_then(|(mut command, agent)| Ok((seat.terminal.spawn(&mut command)?, agent)))
        {
            Ok((program, agent)) => {
                self.phase = Phase::Running(Box::new(Run::new(program, agent)));
                if seat.worker.status().mid_turn {
                    seat.worker.tell_cut_off()?;
                }
            }
            Err(error) => self.stop(seat, State::Failed, format!("{error:#}"))?,
        }
        Ok(None)
    }

    fn ended(
        &mut self,
        seat: &mut Seat,
        exit: ExitStatus,
        ran: Duration,
        at_dialog: bool,
    ) -> Result<()> {
        let reason = format!("its program {}", describe(exit));
        seat.terminal.reset_screen();
        match self.restarts.judge(exit, ran) {
            Verdict::Exited => self.stop(seat, State::Exited, reason),
            // That is how the agent takes "no" for an answer.
            _ if at_dialog && exit.code() == Some(1) => {
                self.stop(seat, State::Exited, "its opening dialog was declined".to_owned())
            }
            _ if !seat.worker.spec().restart => self.stop(seat, State::Crashed, reason),
            Verdict::GiveUp => {
                self.stop(seat, State::Failed, format!("{reason}, and it keeps crashing"))
            }
            Verdict::RestartAfter(delay) => {
                terminal::show(format!("\npaneteam: {reason}; starting it again\n"));
                self.phase = Phase::Due(Instant::now() + delay);
                seat.worker.update(seat.status(State::Crashed, Some(reason)), None)?;
                seat.worker.end_processes();
                Ok(())
            }
        }
    }

    fn stop(&mut self, seat: &mut Seat, state: State, reason: String) -> Result<()> {
        let name = &seat.worker.spec().name;
        terminal::show(format!(
            "\npaneteam: {name} has stopped: {}.\nPress Enter to start it again.\n",
            text::printable(&reason)
        ));
        self.phase = Phase::Stopped;
        if state != State::Exited || seat.worker.board().task_of(name).is_some() {
            seat.worker.tell_stopped(&reason)?;
        }
        seat.worker.update(seat.status(state, Some(reason)), None)
    }
}

impl Driver for Resident {
    fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        loop {
            let exit = seat.terminal.reap();
            match &mut self.phase {
                Phase::Due(time) if *time > Instant::now() => {
                    return Ok(Interest { paths: Vec::new(), deadline: Some(*time) });
                }
                Phase::Due(_) => {
                    if let Some(interest) = self.start(seat)? {
                        return Ok(interest);
                    }
                }
                Phase::Running(run) => {
                    run.exit = run.exit.or(exit);
                    let Some(exit) = run.exit else { return run.step(seat) };
                    run.record(seat)?;
                    let (ran, at_dialog) = (run.started.elapsed(), run.at_dialog);
                    self.ended(seat, exit, ran, at_dialog)?;
                }
                Phase::Stopped if terminal::take_line() => {
                    (self.phase, self.restarts) = (Phase::Due(Instant::now()), Restarts::default());
                    seat.worker.end_processes();
                }
                Phase::Stopped => return Ok(Interest::default()),
            }
        }
    }

    fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        match &self.phase {
            Phase::Due(_) => None,
            Phase::Running(run) => run.agent.doorbell(),
            Phase::Stopped => Some(self.keyboard.as_fd()),
        }
    }

    fn finish(&mut self, seat: &mut Seat) -> Result<()> {
        match &mut self.phase {
            Phase::Running(run) => run.record(seat).map(drop),
            _ => Ok(()),
        }
    }
}

/// Holds the member back while another is showing the dialog that it would show too.
fn await_opener(seat: &mut Seat) -> Result<Option<Interest>> {
    let Some((opener, dir)) = seat.worker.opener() else { return Ok(None) };
    let Some(question) = agent::opening_question(seat.worker.spec(), &seat.env) else {
        return Ok(None);
    };
    let reason = format!("{question}; answer in {opener}'s pane");
    if seat.worker.status().reason.as_ref() != Some(&reason)
        || seat.worker.status().runner != Some(std::process::id())
    {
        terminal::show(format!("paneteam: {reason}.\nThis member starts once that is done.\n"));
    }
    seat.worker.update(seat.status(State::Waiting, Some(reason)), None)?;
    Ok(Some(Interest { paths: vec![dir], deadline: None }))
}
