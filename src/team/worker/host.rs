//! What the runner of a member on another host does about that host.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Worker;
use super::restart_and_exit::{Leaving, give_up_tasks};
use crate::model::{MemberName, State, Status, text};
use crate::remote::FarMember;

impl Worker {
    /// Returns `None` for a member that runs on this machine.
    pub fn far(&self) -> Option<FarMember> {
        self.team.far_member(&self.spec.name)
    }

    /// Returns a command that runs `command` where the member does.
    pub fn on_its_host(&self, command: Command) -> Command {
        self.team.command_at(&self.spec.name, command)
    }

    /// Opens a link, and ends whatever the member has left on either side of the last one.
    pub fn reconnect(&self, far: &FarMember) -> Result<()> {
        let _ending = self.store().note_ending_processes(&self.spec.name);
        self.end_processes_here(Duration::from_millis(200));
        far.host.forget_loss();
        self.end_processes_on(far, crate::os::process::GRACE)
    }

    pub fn provide_worktree(&self) -> Result<()> {
        self.team.worktrees().repair_own()
    }

    /// Gives all the member's tasks back to the list, and publishes that it has failed.
    pub fn give_up_for_absent_host(&mut self, mut status: Status) -> Result<()> {
        let agent = self.spec.agent;
        let released = self.change(|team, summary, _, change| {
            let released = give_up_tasks(team, change, summary, Leaving::HostIsAway, agent)?;
            if !released.is_empty() {
                let notice = format!(
                    "{}'s host stays out of reach, so it has given up {}. If the host comes back, its work on that is saved, and does not land.",
                    team.caller,
                    text::list(&released)
                );
                change.post(&MemberName::system(), &team.spec().superior(&team.caller), notice);
            }
            Ok(released)
        })?;
        status.unfinished &= released.is_empty();
        self.leave(Status { state: State::Failed, ..status }, "")
    }
}
