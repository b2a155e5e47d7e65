//! Running an `exec` member: its command once for each task, with its mail shown in between.

use std::os::fd::BorrowedFd;
use std::process::ExitStatus;
use std::task::Poll;
use std::time::Instant;

use anstyle::Style;
use anyhow::Result;

use super::context::{Driver, RunnerContext, WakeOn};
use super::gate_thread::GateThread;
use super::restarts::{AfterExit, Restarts, was_killed};
use crate::agent::exec::{self, Output};
use crate::model::style::{BAD, BOLD, BUSY, DIM, GOOD};
use crate::model::{Assignment, GateEvent, ProcessId, State, Status, TaskId, TurnEnd, text};
use crate::os::process::describe_exit;
use crate::os::{files, terminal};

pub struct ExecDriver {
    job: Option<Job>,
    /// The task whose command has ended, until its outcome has been shown.
    ending: Option<TaskId>,
    restarts: Restarts,
    /// A command that was killed runs again at this time.
    due: Instant,
    /// The member has ended a task since the idle gates last ran.
    has_worked: bool,
    idling: Option<GateThread>,
}

struct Job {
    task: TaskId,
    program: Option<ProcessId>,
    output: Output,
    started: Instant,
    /// This is kept until it is recorded.
    exit: Option<ExitStatus>,
}

impl ExecDriver {
    pub fn new(runner: &RunnerContext) -> Self {
        let command = text::line(&runner.worker.spec().command.join(" "), 200);
        announce(DIM, &format!("Runs for each task: {command}"));
        let name = &runner.worker.spec().name;
        Self {
            job: None,
            ending: runner
                .worker
                .board()
                .task_of(name)
                .filter(|&id| runner.worker.board().is_submitted(id)),
            restarts: Restarts::default(),
            due: Instant::now(),
            has_worked: false,
            idling: None,
        }
    }

    fn start(&mut self, runner: &mut RunnerContext, assignment: &Assignment) -> Result<()> {
        let task = assignment.task.id;
        announce(BOLD, &format!("▶ Task {task}: {}", text::line(&assignment.task.subject, 200)));
        assignment.note.iter().for_each(|note| announce(DIM, &text::printable(note)));
        runner.worker.team().checkout_snapshots().before_unseen_commands();
        let (spec, env) = (runner.worker.spec(), &runner.launch_env.env);
        let prepared = exec::command(spec, env, assignment, |it| runner.worker.on_its_host(it));
        match prepared.and_then(|(mut command, output)| Ok((runner.spawn(&mut command)?, output))) {
            Ok((program, output)) => {
                self.job = Some(Job { task, program, output, started: Instant::now(), exit: None });
                Ok(())
            }
            Err(error) if files::is_full(&error) => Err(error),
            Err(error) => {
                runner
                    .worker
                    .finish(task, Err(&format!("the command could not start: {error:#}")))?;
                self.ending = Some(task);
                self.show_outcome(runner)
            }
        }
    }

    /// Deals with a command that has ended. One that was killed has not failed, and runs again.
    fn finish(&mut self, runner: &mut RunnerContext) -> Result<()> {
        let Some(Job { task, exit: Some(exit), output, started, .. }) = &mut self.job else {
            return Ok(());
        };
        if runner.was_cut_off(*exit) {
            announce(BAD, "✗ The link to the host was lost; running it again");
            self.job = None;
            return Err(runner.lost_link());
        }
        let (spec, reason) =
            (runner.worker.spec(), format!("the command {}", describe_exit(*exit)));
        let is_ours = runner.worker.board().is_working_on(&spec.name, *task);
        let may_rerun = was_killed(*exit) && spec.restart && is_ours;
        match may_rerun.then(|| self.restarts.after_crash(started.elapsed())) {
            Some(AfterExit::RestartAfter(delay)) => {
                announce(BAD, &format!("✗ {reason}; running it again"));
                runner.worker.update(runner.status(State::Crashed, Some(reason)))?;
                runner.worker.end_processes();
                self.due = Instant::now() + delay;
            }
            _ => {
                let result = output.result();
                let failure = format!("{reason}\n{result}");
                runner.worker.finish(
                    *task,
                    if exit.success() { Ok(&result) } else { Err(failure.trim_end()) },
                )?;
                (self.restarts, self.ending) = (Restarts::default(), Some(*task));
            }
        }
        if let Some(job) = self.job.take() {
            job.output.detach();
        }
        Ok(())
    }

    /// Shows how the last task has ended, once it has landed or failed.
    fn show_outcome(&mut self, runner: &mut RunnerContext) -> Result<()> {
        let Some(id) = self.ending else { return Ok(()) };
        runner.worker.catch_up()?;
        if runner.worker.board().is_submitted(id) {
            return Ok(());
        }
        let task = runner.worker.team().tasks().get(id).ok().map(|found| found.task);
        let answer = match task.as_ref().map(|task| (task, task.failure())) {
            Some((task, _)) if task.is_completed() => {
                announce(GOOD, &format!("✓ Task {id} is done"));
                task.meta().result.as_deref().unwrap_or_default()
            }
            Some((task, _)) if task.review().is_some() => {
                announce(GOOD, &format!("✓ Task {id} has gone to review"));
                task.meta().result.as_deref().unwrap_or_default()
            }
            Some((_, Some(reason))) => {
                let first_line = text::line(reason.lines().next().unwrap_or_default(), 200);
                announce(BAD, &format!("✗ Task {id} failed: {first_line}"));
                reason
            }
            _ => {
                announce(BAD, &format!("✗ Task {id} was taken away"));
                ""
            }
        };
        // The answer is not forwarded, since the lead has been told the outcome already.
        let turn = TurnEnd { answer: answer.to_owned(), ..TurnEnd::default() };
        let state = if runner.worker.is_gated(GateEvent::TeammateIdle) {
            State::Working
        } else {
            State::Idle
        };
        runner.worker.end_job(runner.status(state, None), &turn)?;
        (self.ending, self.has_worked) = (None, true);
        runner.worker.catch_up()
    }

    /// Runs the idle gates if they are due, and returns the status of a member with no command
    /// running.
    fn go_idle(&mut self, runner: &mut RunnerContext) -> Result<Status> {
        let idle = runner.status(State::Idle, None);
        if std::mem::take(&mut self.has_worked) && !runner.worker.is_held_back() {
            self.idling =
                Some(GateThread::start(runner, runner.worker.idle_gate_job(&runner.launch_env)?));
        }
        match self.idling.as_ref().map(GateThread::verdict) {
            Some(Poll::Pending) => return Ok(RunnerContext::gates_running(idle)),
            Some(Poll::Ready(Some(refusal))) => {
                runner.worker.report_gate_refusal(idle.clone(), &refusal)?
            }
            _ => {}
        }
        self.idling = None;
        Ok(idle)
    }

    /// Shows new mail, and ends the command if its task has been taken away.
    fn take_mail(&self, runner: &mut RunnerContext) -> Result<()> {
        runner.worker.catch_up()?;
        for message in runner.worker.new_mail() {
            announce(BUSY, &format!("✉ {}: {}", message.from, text::line(&message.text, 76)));
            let is_taken = |job: &Job| !runner.worker.board().is_working_on(&message.to, job.task);
            if message.kind == Some(crate::model::MessageKind::TaskWithdrawn)
                && self.job.as_ref().is_some_and(is_taken)
            {
                runner.worker.end_processes();
            }
        }
        Ok(())
    }
}

impl Driver for ExecDriver {
    fn step(&mut self, runner: &mut RunnerContext) -> Result<WakeOn> {
        self.take_mail(runner)?;
        let exit = runner.terminal.reap();
        if let Some(job) = &mut self.job {
            job.exit = job.exit.or(exit);
            job.output.relay();
        }
        self.finish(runner)?;
        self.show_outcome(runner)?;
        if self.idling.is_some() {
            self.go_idle(runner)?;
        }
        if self.due > Instant::now() {
            return Ok(WakeOn::until(self.due));
        }
        while self.is_between_programs() && !runner.worker.is_held_back() {
            let next = match runner.worker.restart_task()? {
                None => runner.worker.claim(false)?,
                open => open,
            };
            self.take_mail(runner)?;
            match next {
                Some(Assignment { task, .. })
                    if !runner
                        .worker
                        .board()
                        .is_working_on(&runner.worker.spec().name, task.id) => {}
                Some(assignment) => self.start(runner, &assignment)?,
                None => break,
            }
        }
        let (status, mut wake_on) = match &self.job {
            Some(Job { program, .. }) => {
                let working = runner.status(State::Working, None);
                (Status { program: program.clone(), mid_turn: true, ..working }, WakeOn::default())
            }
            None if self.ending.is_some() => {
                let (idle, board) = (runner.status(State::Idle, None), runner.worker.board());
                let is_stalled = board.stalled().any(|(id, _)| Some(id) == self.ending);
                (
                    if is_stalled { idle } else { RunnerContext::gates_running(idle) },
                    runner.wake_on_tasks(),
                )
            }
            None => (self.go_idle(runner)?, runner.wake_on_tasks()),
        };
        runner.worker.update(status)?;
        wake_on.paths.push(runner.worker.store().inbox_dir(&runner.worker.spec().name));
        Ok(wake_on)
    }

    fn is_between_programs(&self) -> bool {
        self.job.is_none() && self.ending.is_none() && self.idling.is_none()
    }

    fn readable_fd(&self) -> Option<BorrowedFd<'_>> {
        self.job.as_ref().map(|job| job.output.readable_fd())
    }
}

fn announce(style: Style, line: &str) {
    terminal::show(format!("{style}{line}{style:#}\n"));
}
