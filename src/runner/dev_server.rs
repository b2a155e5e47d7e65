//! Keeps the `[worktrees] run` command running. It is a child of the runner, so it ends with the
//! member's other processes.

use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::RunnerContext;
use crate::os::{OrLog, process};

/// A command that has run for this long had started well. It is also the longest wait.
const STEADY: Duration = Duration::from_secs(30);
/// People are told once, after this many failures in a row.
const REPORTED_FAILURE: u32 = 3;

#[derive(Default)]
pub struct DevServer {
    /// When the command started, and where to hear how it has ended.
    running: Option<(Instant, Receiver<String>)>,
    due: Option<Instant>,
    failures: u32,
}

impl DevServer {
    /// Does all that is due, and returns when to be called again.
    pub fn step(&mut self, runner: &RunnerContext) -> Option<Instant> {
        if let Some((started, ended)) = &self.running {
            runner.worker.trim_dev_server_log().or_log("empty the dev server's log");
            let cause = ended.try_recv().ok()?;
            if started.elapsed() >= STEADY {
                self.failures = 0;
            }
            self.fail(runner, &cause);
        }
        if !runner.worker.wants_dev_server() {
            return None;
        }
        if self.due.is_none_or(|due| due <= Instant::now()) {
            let command = runner.worker.dev_server_command(&runner.launch_env);
            match command.and_then(|command| start(runner, command)) {
                Ok(ended) => (self.running, self.due) = (Some((Instant::now(), ended)), None),
                Err(error) => self.fail(runner, &format!("{error:#}")),
            }
        }
        self.due
    }

    fn fail(&mut self, runner: &RunnerContext, cause: &str) {
        self.failures += 1;
        if self.failures == REPORTED_FAILURE {
            runner.worker.report_dev_server(cause).or_log("report the dev server's failure");
        }
        let delay = Duration::from_millis(250).saturating_mul(2u32.saturating_pow(self.failures));
        (self.running, self.due) = (None, Some(Instant::now() + delay.min(STEADY)));
    }
}

/// The command starts on a thread of its own, since the runner's thread collects all its children.
fn start(runner: &RunnerContext, mut command: Command) -> Result<Receiver<String>> {
    let (store, member) = (runner.worker.store().clone(), runner.worker.spec().name.clone());
    let ((on_start, started), (on_end, ended)) = (mpsc::channel(), mpsc::channel());
    std::thread::spawn(move || {
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => return drop(on_start.send(Err(error))),
        };
        drop(on_start.send(Ok(())));
        let exit = child.wait().map_or_else(|_| "has ended".to_owned(), process::describe_exit);
        // What it has left behind would keep the port.
        process::kill_group(child.id());
        drop(on_end.send(format!("it {exit}")));
        store.wake(&member);
    });
    started.recv()??;
    Ok(ended)
}
