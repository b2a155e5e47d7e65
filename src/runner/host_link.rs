//! Keeps a member on another host connected. A lost link is a crash: all of the member's processes
//! are ended, and its program starts again once there is a new link.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::{RunnerContext, WakeOn};
use crate::model::{State, text};
use crate::os::{self, terminal};
use crate::remote::FarMember;

pub const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct HostLink {
    is_ready: bool,
    has_connected: bool,
    /// When the first try failed, and when the next is due.
    outage: Option<(Instant, Instant)>,
}

impl HostLink {
    /// Returns what to wait for while the member cannot work, and `None` once it can.
    pub fn step(&mut self, runner: &mut RunnerContext) -> Result<Option<WakeOn>> {
        let Some(far) = runner.worker.far() else { return Ok(None) };
        if self.is_ready && far.host.is_connected() {
            return Ok(None);
        }
        (self.is_ready, runner.has_lost_link) = (false, true);
        if let Some((_, due)) = self.outage.filter(|(_, due)| *due > Instant::now()) {
            return Ok(Some(WakeOn::until(due)));
        }
        match self.connect(runner, &far) {
            Ok(()) => {
                (self.is_ready, self.outage) = (true, None);
                Ok(None)
            }
            Err(error) => self.note_failure(runner, &error).map(Some),
        }
    }

    /// Returns whether the member has a host that it cannot use just now.
    pub fn is_down(&self, runner: &RunnerContext) -> bool {
        runner.worker.far().is_some_and(|far| !self.is_ready || !far.host.is_connected())
    }

    fn connect(&mut self, runner: &mut RunnerContext, far: &FarMember) -> Result<()> {
        runner.worker.reconnect(far)?;
        self.has_connected = true;
        // A cause that lasts, such as a full disk, stays in view while we try again.
        if self.outage.is_none() {
            let reason = format!("its worktree on {} is being prepared", far.host.name);
            runner.worker.update(runner.status(State::Starting, Some(reason)))?;
        }
        runner.worker.provide_worktree()
    }

    fn note_failure(
        &mut self,
        runner: &mut RunnerContext,
        error: &anyhow::Error,
    ) -> Result<WakeOn> {
        let (now, timeout) = (Instant::now(), runner.worker.host_timeout());
        let since = self.outage.map_or(now, |(since, _)| since);
        let pause = ((now - since) / 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let time_left = timeout.saturating_sub(now - since);
        let due = now + if time_left.is_zero() { pause } else { pause.min(time_left) };
        let refusal = os::as_refusal(error);
        let reason = format!("{}; {}", refusal.cause, refusal.hint);
        if self.outage.replace((since, due)).is_none() {
            runner.terminal.reset_screen();
            terminal::show(format!(
                "\r\npaneteam: {}. It is tried again.\r\n",
                text::printable(&reason)
            ));
        }
        let has_task = runner.worker.board().task_of(&runner.worker.spec().name).is_some();
        if time_left.is_zero() {
            runner.worker.give_up_for_absent_host(runner.status(State::Failed, Some(reason)))?;
        } else if !self.has_connected && !has_task {
            // A host that has never answered is most likely set up wrong, so the user hears at once.
            runner.worker.leave(runner.status(State::Failed, Some(reason)), "")?;
        } else if runner.worker.status().state != State::Failed {
            runner.worker.update(runner.status(State::Crashed, Some(reason)))?;
        }
        Ok(WakeOn::until(due))
    }
}
