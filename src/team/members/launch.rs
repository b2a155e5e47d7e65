//! Starting members' runners in their panes, and making sure that they run.

use std::time::Duration;

use anyhow::Result;

use super::Members;
use crate::agent;
use crate::display::{Display, OpenRequest, TileRequest};
use crate::model::{Event, MemberName, State, Status, refuse};
use crate::os;
use crate::team::environment::Context;

const START_SECONDS: u32 = 30;

impl Members<'_> {
    /// Returns once each member's runner has started its program, with anything to tell the user.
    pub(in crate::team) fn launch(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
    ) -> Result<Option<String>> {
        self.team.store.append(&Event::Up { members: members.to_vec() })?;
        self.start_runners(members, is_first, context)
    }

    /// Like [`Self::launch`], for members whose start is in the journal already.
    pub(super) fn start_runners(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
    ) -> Result<Option<String>> {
        let before: Vec<_> =
            members.iter().map(|member| self.team.store.last_status(member)).collect();
        members
            .iter()
            .try_for_each(|member| self.team.hand_over_environment(member, &context.env))?;
        let (display, mut note) = self.open_panes(members, is_first, context)?;
        for (member, before) in members.iter().zip(before) {
            let Err(error) = self.await_runner(member, before, &display) else { continue };
            let team = self.team.spec();
            if !agent::fails_alone(team.member(member.as_str())?, &team.members) {
                return Err(error);
            }
            note = Some(note.map(|it| it + "; ").unwrap_or_default() + &error.to_string());
        }
        Ok(note)
    }

    /// Starts each member's runner. Returns where they are, and anything to tell the user.
    pub(in crate::team) fn open_panes(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
    ) -> Result<(Display, Option<String>)> {
        let start = |member| Ok((member, self.team.runner_command(&context.paneteam, member)?));
        let programs = members.iter().map(start).collect::<Result<_>>()?;
        let tiling = TileRequest {
            team: self.team.spec(),
            retile_file: &self.team.panes().lock_path(),
            is_forced: false,
        };
        self.team.panes().locked(|| {
            let mut display = self.team.panes().display_from(context.env.clone())?;
            let note = display.open(&OpenRequest {
                team: self.team.name(),
                tiling,
                is_first,
                programs,
            })?;
            Ok((display, note))
        })
    }

    /// Waits for a runner other than that of the status `before` to start its program.
    pub(in crate::team) fn await_runner(
        &self,
        member: &MemberName,
        before: Option<Status>,
        display: &Display,
    ) -> Result<()> {
        let is_new = |status: &Status| match status.runner {
            Some(_) => status.runner != before.as_ref().and_then(|it| it.runner),
            // One with a single job may have done it already.
            None => status.state == State::Stopped && Some(status) != before.as_ref(),
        };
        for _ in 0..START_SECONDS {
            match os::poll(Duration::from_secs(1), || {
                self.team.store.last_status(member).filter(is_new)
            }) {
                Some(Status { state: State::Failed, reason, .. }) => {
                    refuse!("{member} could not start: {}", reason.unwrap_or_default(); "mend that, and run `paneteam up` again")
                }
                Some(Status { state: State::Crashed, reason: Some(reason), .. })
                    if self.team.host_of(member).is_some() =>
                {
                    refuse!("{member} waits for its host: {reason}"; "it starts once the host is back")
                }
                Some(_) => return Ok(()),
                None if display.members_with_panes()?.contains(member) => {}
                None => break,
            }
        }
        let error = self.team.store.recent_error(member).map(|error| format!(": {error}"));
        refuse!("{member}'s runner did not start in its pane{}", error.unwrap_or_default(); "look for the cause with `paneteam doctor`, and run `paneteam up` again")
    }
}
