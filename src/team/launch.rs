//! Starting members' runners in their panes, and making sure that they run.

use std::time::Duration;

use anyhow::Result;

use super::Team;
use super::environment::Context;
use crate::display::{Arrangement, Seat, Tmux};
use crate::model::{Event, MemberName, MemberSpec, State, Status, refuse};
use crate::os::{self, files};
use crate::store::Summary;

/// Seconds.
const PATIENCE: u32 = 30;

impl Team {
    /// Returns once each member's runner has started its program, with anything to tell the user.
    pub(super) fn launch(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
    ) -> Result<Option<String>> {
        let before: Vec<_> = members.iter().map(|member| self.published_runner(member)).collect();
        members.iter().try_for_each(|member| self.hand_over_environment(member, &context.env))?;
        self.store.append(&Event::Up { members: members.to_vec() })?;
        let summary = if is_first { Summary::default() } else { self.store.summary()? };
        let is_seated = |it: &&MemberSpec| {
            it.agent.has_pane() && summary.member(&it.name).state != State::Stopped
        };
        let seated =
            self.spec().members.iter().filter(|it| members.contains(&it.name) || is_seated(it));
        let seats = seated.map(|MemberSpec { name: member, .. }| {
            let start =
                members.contains(member).then(|| self.runner_command(&context.paneteam, member));
            Ok(Seat { member, leads: member == self.spec().lead(), start: start.transpose()? })
        });
        let (team, layout, seats) =
            (self.name(), self.spec().layout, seats.collect::<Result<_>>()?);
        let tmux = || self.display_from(context.env.clone());
        let (socket, note) = tmux()?.open(&Arrangement { team, layout, is_first, seats })?;
        files::write(&self.socket_file(), &serde_json::to_vec(&socket)?)?;
        let tmux = tmux()?;
        for (member, before) in members.iter().zip(before) {
            self.await_runner(member, before, &tmux)?;
        }
        Ok(note)
    }

    pub(super) fn published_runner(&self, member: &MemberName) -> Option<u32> {
        self.store.last_status(member)?.runner
    }

    /// Waits for a runner other than `before` to start its program.
    pub(super) fn await_runner(
        &self,
        member: &MemberName,
        before: Option<u32>,
        tmux: &Tmux,
    ) -> Result<()> {
        let is_new = |status: &Status| status.runner.is_some() && status.runner != before;
        for _ in 0..PATIENCE {
            match os::poll(Duration::from_secs(1), || self.store.last_status(member).filter(is_new))
            {
                Some(Status { state: State::Failed, reason, .. }) => {
                    refuse!("{member} could not start: {}", reason.unwrap_or_default(); "mend that, and run `paneteam up` again")
                }
                Some(_) => return Ok(()),
                None if tmux.seated()?.contains(member) => {}
                None => break,
            }
        }
        let error = self.store.recent_error(member).map(|error| format!(": {error}"));
        refuse!("{member}'s runner did not start in its pane{}", error.unwrap_or_default(); "look for the cause with `paneteam doctor`, and run `paneteam up` again")
    }
}
