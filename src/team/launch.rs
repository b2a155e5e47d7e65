//! Starting members' runners in their panes, and making sure that they run.

use std::time::Duration;

use anyhow::Result;

use super::Team;
use super::up::Context;
use crate::display::{Arrangement, Seat};
use crate::model::{Event, MemberName, State, Status, refuse};
use crate::os::{self, files};

const PATIENCE: Duration = Duration::from_secs(30);

impl Team {
    /// Returns once each member's runner has started its program, with anything to tell the user.
    pub(super) fn launch(
        &self,
        members: &[MemberName],
        context: &Context,
    ) -> Result<Option<String>> {
        let before: Vec<_> = members.iter().map(|member| self.store.last_status(member)).collect();
        self.hand_over_environment(&context.env)?;
        self.store.append(&Event::Up { members: members.to_vec() })?;
        let seats = self.spec().members.iter().map(|member| {
            let start = members
                .contains(&member.name)
                .then(|| self.runner_command(&context.paneteam, &member.name));
            Ok(Seat { member: &member.name, start: start.transpose()? })
        });
        let arrangement = Arrangement {
            team: self.name(),
            layout: self.spec().layout,
            seats: seats.collect::<Result<_>>()?,
        };
        let (socket, note) = self.display()?.open(&arrangement)?;
        files::write(&self.socket_file(), &serde_json::to_vec(&socket)?)?;
        members
            .iter()
            .zip(&before)
            .try_for_each(|(member, before)| self.await_runner(member, before))?;
        Ok(note)
    }

    fn await_runner(&self, member: &MemberName, before: &Status) -> Result<()> {
        let is_new = |status: &Status| status.runner.is_some() && status.runner != before.runner;
        match os::poll(PATIENCE, || Some(self.store.last_status(member)).filter(is_new)) {
            None => {
                refuse!("{member}'s runner did not start in its pane"; "check that tmux can start a program, with `tmux new-session`")
            }
            Some(Status { state: State::Failed, reason, .. }) => {
                refuse!("{member} could not start: {}", reason.unwrap_or_default(); "mend that, and run `paneteam up` again")
            }
            Some(_) => Ok(()),
        }
    }
}
