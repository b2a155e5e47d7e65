//! Stopping one member on purpose. It gives up its tasks, and stays down until it is restarted.
//!
//! The order is journalled, and the member's runner carries it out. If there is no runner, or it
//! fails to, whoever notices does.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::{Relation, Team};
use crate::model::{Event, MemberName, State, StopOrder, TaskId, refuse};
use crate::os::{self, process};

/// How long a member has to finish its turn, unless the caller says otherwise.
pub const TURN_TIME: Duration = Duration::from_secs(30);

impl Team {
    /// Returns once no process of the member is left, with the tasks that it gave up.
    pub fn stop(&self, name: &str, turn_time: Duration) -> Result<(MemberName, Vec<TaskId>)> {
        let (member, mut tasks) = self.order_stop(name, turn_time)?;
        if self.relation == Relation::Member && self.caller == member {
            return Ok((member, tasks));
        }
        let patience = turn_time.saturating_add(process::GRACE * 2);
        os::poll(patience, || (!self.store.is_alive(&member)).then_some(()));
        self.exclusively(|_| {
            let summary = self.store.summary()?;
            if summary.member(&member).stop.is_none() {
                refuse!("{member} has been restarted meanwhile"; "stop it again");
            }
            self.retire(&member)
        })?;
        tasks.retain(|&id| self.task(id).is_ok_and(|found| !found.task.is_completed()));
        Ok((member, tasks))
    }

    /// Tells a member to stop, and returns at once with the tasks that it has.
    pub fn order_stop(&self, name: &str, turn_time: Duration) -> Result<(MemberName, Vec<TaskId>)> {
        let spec = self.spec().member(name)?;
        let (member, is_own) = (spec.name.clone(), spec.spawned_by.as_ref() == Some(&self.caller));
        if !self.directs() && self.caller != member && !is_own {
            refuse!("{} cannot stop {member}", self.caller; "ask the lead or the user");
        }
        let tasks = self.store.summary()?.board.owned_by(&member);
        self.order_stop_of(&member, self.caller.clone(), turn_time)?;
        // With no runner, nobody else would carry it out.
        if !self.store.is_alive(&member) {
            self.exclusively(|team| team.retire(&member))?;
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
        self.store.append(&Event::Stop { member: member.clone(), order })?;
        self.store.ring(member);
        Ok(())
    }

    /// Ends whatever is left of a member, takes its tasks, and closes its pane.
    pub(super) fn retire(&self, member: &MemberName) -> Result<()> {
        self.end(std::slice::from_ref(member))?;
        self.lay_to_rest(member, State::Stopped, "")?;
        self.close_pane(member, &self.display()?)
    }
}
