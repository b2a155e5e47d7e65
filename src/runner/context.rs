//! The types that the parts of a runner share: its context, the `Driver` trait and when to wake.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use crate::model::{ProcessId, State, Status, WatchFailure};
use crate::os::OrLog;
use crate::os::terminal::Terminal;
use crate::team::{LaunchEnv, Worker};
use crate::{display, remote};

/// How long to wait after an error, such as a full disk, before trying again.
pub const RETRY: Duration = Duration::from_secs(2);

pub struct RunnerContext {
    pub worker: Worker,
    pub terminal: Terminal,
    pub launch_env: LaunchEnv,
    /// Why the runner has to poll for changes, if it has to.
    pub polls: Option<WatchFailure>,
    /// The link to the member's host has been lost since its last program started.
    pub has_lost_link: bool,
}

/// A way of running a member's program.
pub trait Driver {
    /// Does all that is due, and says what else to wake for.
    fn step(&mut self, runner: &mut RunnerContext) -> Result<WakeOn>;

    /// Returns whether the next step may start a program, and none is running.
    fn is_between_programs(&self) -> bool;

    /// Becomes readable when there is something to do.
    fn readable_fd(&self) -> Option<BorrowedFd<'_>>;

    /// Records what the program did last, once it has been ended, and completes its last status.
    fn record_last_events(&mut self, _: &mut RunnerContext, status: Status) -> Result<Status> {
        Ok(status)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    /// The runner's pane was closed, or the runner is being replaced.
    HungUp,
    /// Another process has sent SIGTERM, as a system that shuts down does.
    Terminated,
    Stopped,
}

#[derive(Default)]
pub struct WakeOn {
    pub paths: Vec<PathBuf>,
    pub deadline: Option<Instant>,
}

impl WakeOn {
    pub fn until(deadline: Instant) -> Self {
        Self { paths: Vec::new(), deadline: Some(deadline) }
    }

    pub fn no_later_than(&mut self, time: Option<Instant>) {
        self.deadline = self.deadline.into_iter().chain(time).min();
    }
}

impl RunnerContext {
    /// Starts a program of the member's in the pane.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Option<ProcessId>> {
        self.has_lost_link = false;
        self.terminal.spawn(command)
    }

    /// Returns whether a command has ended because the link to its host was lost, which is no fault
    /// of its own.
    pub fn was_cut_off(&self, exit: ExitStatus) -> bool {
        let is_far = self.worker.spec().host.is_some();
        is_far && (remote::was_cut_off(exit) || (self.has_lost_link && exit.code().is_none()))
    }

    /// Returns the error for a link that has been lost, which makes the runner connect again.
    pub fn lost_link(&self) -> anyhow::Error {
        self.worker
            .far()
            .map_or_else(|| anyhow::anyhow!("its link was lost"), |far| far.host.lost())
    }

    pub fn status(&self, state: State, reason: Option<String>) -> Status {
        let (runner, pane) = (Some(std::process::id()), display::current_pane());
        let polls = self.polls;
        Status { runner, pane, polls, ..self.worker.status_in(state, reason) }
    }

    /// Between turns, a member wakes when the tasks change or a delayed task becomes available.
    pub fn wake_on_tasks(&self) -> WakeOn {
        WakeOn {
            paths: vec![self.worker.store().revisions_path()],
            deadline: self.worker.board().next_offer(Timestamp::now()).and_then(instant),
        }
    }

    pub fn last_output(&self) -> String {
        let display = self.worker.display(&self.launch_env);
        display
            .and_then(|it| it.last_output(&self.worker.spec().name))
            .or_log("read the pane")
            .unwrap_or_default()
    }

    /// Changes `status` to say that the member's gates are running.
    pub fn gates_running(status: Status) -> Status {
        Status {
            state: State::Working,
            reason: Some("its gates are running".into()),
            mid_turn: true,
            ..status
        }
    }
}

pub fn instant(time: Timestamp) -> Option<Instant> {
    let wait = time.duration_since(Timestamp::now()).try_into().unwrap_or_default();
    Instant::now().checked_add(wait)
}
