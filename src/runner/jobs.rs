//! Running an `exec` member: its command once for each task, with its mail shown in between.

use std::os::fd::BorrowedFd;
use std::process::ExitStatus;

use anyhow::Result;

use super::restarts::describe;
use super::{Driver, Interest, Seat};
use crate::agent::exec::Output;
use crate::model::{Assignment, ProcessId, State, Status, TaskId, text};
use crate::os::{process, terminal};
use crate::team::Ending;

pub struct Jobs {
    output: Output,
    job: Option<Job>,
}

struct Job {
    task: TaskId,
    program: Option<ProcessId>,
    /// Kept until it is recorded.
    exit: Option<ExitStatus>,
}

impl Jobs {
    pub fn new(seat: &Seat) -> Result<Self> {
        let command = text::line(&seat.worker.spec().command.join(" "), 200);
        announce(DIM, &format!("Runs for each task: {command}"));
        Ok(Self { output: Output::new()?, job: None })
    }

    fn start(&mut self, seat: &mut Seat, assignment: &Assignment) -> Result<()> {
        let (task, scratch) = (assignment.task.id, &seat.worker.store().record().runtime_dir);
        announce(BOLD, &format!("▶ Task {task}: {}", text::line(&assignment.task.subject, 200)));
        let command = self.output.command(seat.worker.spec(), &seat.env, assignment, scratch);
        match command.and_then(|mut command| Ok(seat.terminal.spawn(&mut command)?)) {
            Ok(pid) => {
                self.job = Some(Job {
                    task,
                    program: process::process(pid).map(|found| found.id),
                    exit: None,
                })
            }
            Err(error) => {
                conclude(seat, task, Err(&format!("the command could not start: {error:#}")))?
            }
        }
        Ok(())
    }

    fn show_mail(seat: &mut Seat) {
        for message in seat.worker.arrivals() {
            announce(CYAN, &format!("✉ {}: {}", message.from, text::line(&message.text, 76)));
        }
    }
}

impl Driver for Jobs {
    fn step(&mut self, seat: &mut Seat) -> Result<Interest> {
        let exit = seat.terminal.reap();
        self.output.relay();
        if let Some(job) = &mut self.job {
            job.exit = job.exit.or(exit);
        }
        if let Some(Job { task, exit: Some(exit), .. }) = self.job {
            let output = self.output.result();
            let failure = format!("the command {}\n{output}", describe(exit));
            conclude(
                seat,
                task,
                if exit.success() { Ok(&output) } else { Err(failure.trim_end()) },
            )?;
            self.job = None;
        }
        while self.job.is_none() {
            seat.worker.catch_up()?;
            Self::show_mail(seat);
            let next = match seat.worker.open_task()? {
                None => seat.worker.claim(false)?,
                open => open,
            };
            let Some(assignment) = next else { break };
            Self::show_mail(seat);
            self.start(seat, &assignment)?;
        }
        if let Some(job) = &self.job {
            let status = Status {
                program: job.program.clone(),
                mid_turn: true,
                ..seat.status(State::Working, None)
            };
            return seat.worker.update(status, None).map(|()| Interest::default());
        }
        seat.worker.update(idle(seat), None)?;
        let mut interest = seat.task_interest();
        interest.paths.push(seat.worker.store().inbox_dir(&seat.worker.spec().name));
        Ok(interest)
    }

    fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        Some(self.output.doorbell())
    }
}

fn conclude(seat: &mut Seat, task: TaskId, outcome: Result<&str, &str>) -> Result<()> {
    seat.worker.finish(task, outcome)?;
    match outcome {
        Ok(_) => announce(GREEN, &format!("✓ Task {task} is done")),
        Err(reason) => announce(
            RED,
            &format!(
                "✗ Task {task} failed: {}",
                text::line(reason.lines().next().unwrap_or_default(), 200)
            ),
        ),
    }
    // The lead has heard the outcome already.
    let ending =
        Ending { answer: outcome.unwrap_or_else(|reason| reason).to_owned(), forward: false };
    seat.worker.update(idle(seat), Some(&ending))
}

fn idle(seat: &Seat) -> Status {
    Status { mid_turn: false, ..seat.status(State::Idle, None) }
}

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";
const CYAN: &str = "36";

fn announce(style: &str, line: &str) {
    terminal::show(format!("\x1b[{style}m{line}\x1b[0m\n"));
}
