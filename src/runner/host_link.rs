//! Keeps a member on another host connected. A lost link is a crash: all of the member's processes
//! are ended, and its program starts again once there is a new link.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::context::{RunnerContext, WakeOn};
use crate::model::{Refusal, State, Status, TaskId, text};
use crate::os::{self, terminal};
use crate::remote::FarMember;

pub const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A link that lasts this long is steady again.
const STEADY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct HostLink {
    /// When the link was made, unless it is known to be lost.
    ready_since: Option<Instant>,
    has_connected: bool,
    /// When the first try failed, and when the next is due.
    outage: Option<(Instant, Instant)>,
    /// Since when one link after another has been lost, with the member at this task or at none.
    unsteady: Option<(Instant, Option<TaskId>)>,
    /// The status of a member that was down before its link was lost, and stays so.
    down_as: Option<Status>,
}

impl HostLink {
    /// Returns what to wait for while the member cannot work, and `None` once it can.
    pub fn step(&mut self, runner: &mut RunnerContext) -> Result<Option<WakeOn>> {
        let Some(far) = runner.worker.far() else { return Ok(None) };
        if self.ready_since.is_some() && far.host.is_connected() {
            return Ok(None);
        }
        runner.has_lost_link = true;
        if let Some(since) = self.ready_since.take()
            && self.note_loss(runner, since.elapsed())
        {
            let cause = format!("the link to {} keeps being lost", far.host.name);
            let error =
                Refusal::new(cause, "look at the pane, and at that host's network and disk");
            return self.note_failure(runner, &error.into()).map(Some);
        }
        if let Some((_, due)) = self.outage.filter(|(_, due)| *due > Instant::now()) {
            return Ok(Some(WakeOn::until(due)));
        }
        if let Err(error) = self.connect(runner, &far) {
            return self.note_failure(runner, &error).map(Some);
        }
        if let Some(status) = &self.down_as {
            runner.worker.update(status.clone())?;
        }
        (self.ready_since, self.outage) = (Some(Instant::now()), None);
        Ok(None)
    }

    /// Returns whether links have been lost for so long that it counts as one outage.
    fn note_loss(&mut self, runner: &RunnerContext, lasted: Duration) -> bool {
        let (worker, now) = (&runner.worker, Instant::now());
        self.down_as = Some(worker.status().clone()).filter(|it| it.state.is_down());
        let task = worker.board().task_of(&worker.spec().name);
        self.unsteady.take_if(|(_, earlier)| lasted >= STEADY || *earlier != task);
        let (since, _) = *self.unsteady.get_or_insert((now, task));
        let is_too_long = now - since >= worker.team().spec().rules.host_timeout();
        // The pause grows, so that a cause that lasts does not keep both machines busy.
        self.outage = (since != now)
            .then_some((if is_too_long { since } else { now }, now + (now - since) / 20));
        is_too_long
    }

    /// Returns whether the member has a host that it cannot use just now.
    pub fn is_down(&self, runner: &RunnerContext) -> bool {
        runner
            .worker
            .far()
            .is_some_and(|far| self.ready_since.is_none() || !far.host.is_connected())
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
        let (now, timeout) = (Instant::now(), runner.worker.team().spec().rules.host_timeout());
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
