//! Stopping one member on purpose. It gives up its tasks, and stays down until it is restarted.
//!
//! The order is journalled, and the member's runner carries it out. If there is no runner, or it
//! fails to, whoever notices does.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::Members;
use crate::model::{Event, MemberName, Refusal, State, Status, StopOrder, TaskId, refuse};
use crate::os::lock::LockBusy;
use crate::os::{self, OrLog, files, process};
use crate::store::Registry;
use crate::team::handle::Relation;
use crate::team::{Team, Worker};

/// How long a member has to finish its turn, unless the caller says otherwise.
pub const TURN_TIME: Duration = Duration::from_secs(30);

pub struct Ended {
    pub was_running: bool,
    /// Each names a host that could not be reached.
    pub notes: Vec<String>,
}

impl Members<'_> {
    /// Returns once no process of the member is left, with the tasks that it gave up.
    pub fn stop(&self, name: &str, turn_time: Duration) -> Result<(MemberName, Vec<TaskId>)> {
        let (member, mut tasks) = self.order_stop(name, turn_time)?;
        if self.team.relation == Relation::Member && self.team.caller == member {
            return Ok((member, tasks));
        }
        let timeout = turn_time.saturating_add(process::GRACE * 2);
        os::poll(timeout, || (!self.team.store.is_alive(&member)).then_some(()));
        self.team.exclusively(|_| {
            let summary = self.team.store.summary()?;
            if summary.member(&member).stop.is_none() {
                refuse!("{member} has been restarted meanwhile"; "stop it again");
            }
            self.finish_stop(&member)
        })?;
        tasks.retain(|&id| self.team.tasks().get(id).is_ok_and(|found| !found.task.is_completed()));
        Ok((member, tasks))
    }

    /// Tells a member to stop, and returns at once with the tasks that it has.
    pub fn order_stop(&self, name: &str, turn_time: Duration) -> Result<(MemberName, Vec<TaskId>)> {
        let spec = self.team.spec().member(name)?;
        let (member, is_own) =
            (spec.name.clone(), spec.spawned_by.as_ref() == Some(&self.team.caller));
        if !self.team.directs() && self.team.caller != member && !is_own {
            refuse!("{} cannot stop {member}", self.team.caller; "ask the lead or the user");
        }
        let board = self.team.store.summary()?.board;
        let mut tasks = board.owned_by(&member);
        tasks.retain(|&id| board.reviews().all(|(reviewed, _)| reviewed != id));
        self.order_stop_of(&member, self.team.caller.clone(), turn_time)?;
        // With no runner, nobody else would carry it out.
        if !self.team.store.is_alive(&member) {
            self.team.exclusively(|team| team.members().finish_stop(&member))?;
        }
        Ok((member, tasks))
    }

    pub(super) fn order_stop_of(
        &self,
        member: &MemberName,
        by: MemberName,
        turn_time: Duration,
    ) -> Result<()> {
        let deadline = Timestamp::now().saturating_add(turn_time).unwrap_or(Timestamp::MAX);
        let order = StopOrder { by, deadline };
        self.team.store.append(&Event::Stop { member: member.clone(), order })?;
        self.team.store.wake(member);
        Ok(())
    }

    /// Ends whatever is left of a member, takes its tasks, and closes its pane.
    pub(in crate::team) fn finish_stop(&self, member: &MemberName) -> Result<()> {
        self.team.end_processes(std::slice::from_ref(member))?;
        self.record_exit(member, State::Stopped, "")?;
        self.team.panes().close(member, &self.team.panes().display()?)
    }

    /// Records how a member with no process left has ended, as its runner would have.
    pub(in crate::team) fn record_exit(
        &self,
        member: &MemberName,
        state: State,
        reason: &str,
    ) -> Result<()> {
        let mut worker = Worker::open(self.team.store.clone(), member)?;
        let reason = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
        let status = Status { runner: None, pane: None, ..worker.status_in(state, reason) };
        worker.leave(status, "")?;
        if self.team.store.last_runner(member).is_some() {
            self.team.store.set_runner(member, None)
        } else {
            Ok(())
        }
    }

    /// Ends all of the team's processes. The inner error means that they have ended, but that this
    /// could not be recorded.
    pub(in crate::team) fn end_all(&self) -> Result<Result<Ended>> {
        let was_up = self.team.is_up();
        // Neither a full disk nor a damaged journal is a reason to leave agents running.
        let summary = || self.team.store.peek_summary().or_log("read the journal");
        let should_run = was_up || summary().is_some_and(|it| it.should_run);
        let recorded = if should_run { self.team.store.record_down() } else { Ok(()) };
        let members: Vec<_> = self.team.names().cloned().collect();
        // Closing a pane tells its runner to end its member's processes. That goes on even if this
        // process is one of them. Without a display, signals do the same.
        self.team.panes().display().and_then(|display| display.close()).or_log("close the panes");
        let had_leftovers = self.team.end_processes(&members)?;
        let notes = self.team.end_far_processes();
        // A short timeout keeps a stuck holder of the lock from delaying the shutdown.
        let team = Team {
            store: self.team.store.with_lock_timeout(Duration::from_secs(1)),
            ..self.team.clone()
        };
        for member in members.iter().filter(|member| team.store.last_runner(member).is_some()) {
            match team.members().record_exit(member, State::Exited, "the team is down") {
                Err(error) if error.is::<LockBusy>() => break,
                recorded => recorded.or_log("record that a member has exited"),
            };
        }
        files::remove_dir(&self.team.record().runtime_dir)?;
        Ok(recorded.map(|()| Ended { was_running: was_up || had_leftovers, notes }))
    }

    /// Returns once no process of the team is left.
    pub fn down(&self) -> Result<Ended> {
        let lock =
            Registry::of(&self.team.store).lock_start(self.team.name(), Duration::from_secs(10));
        // We go on without the lock, since a stuck start must not keep the agents running.
        let _lock = lock.or_log("wait for a start that is under way");
        Team { store: self.team.store.reopen()?, ..self.team.clone() }.members().end_all()?.context(
            Refusal::new(
                "every process has ended, but that could not be recorded",
                "mend that and run `paneteam down` again, or `up --all` will start the team",
            ),
        )
    }
}
