//! Starting members' runners in their panes, and making sure that they run.

use std::time::Duration;

use anyhow::Result;

use super::Team;
use super::environment::Context;
use crate::agent;
use crate::display::{Arrangement, Display, Seating};
use crate::model::{Event, MemberName, State, Status, refuse};
use crate::os;
use crate::store::Change;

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
        self.launch_after(members, is_first, context, |_| Ok(()))
    }

    /// Like [`Self::launch`], with `prepare` in the change that records the start.
    pub(super) fn launch_after(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
        prepare: impl Fn(&mut Change<'_>) -> Result<()>,
    ) -> Result<Option<String>> {
        let before: Vec<_> = members.iter().map(|member| self.store.last_status(member)).collect();
        members.iter().try_for_each(|member| self.hand_over_environment(member, &context.env))?;
        self.store.change(|change| {
            prepare(change)?;
            change.record(Event::Up { members: members.to_vec() });
            Ok(())
        })?;
        let (display, mut note) = self.open_panes(members, is_first, context)?;
        for (member, before) in members.iter().zip(before) {
            let Err(error) = self.await_runner(member, before, &display) else { continue };
            let team = self.spec();
            if !agent::fails_alone(team.member(member.as_str())?, &team.members) {
                return Err(error);
            }
            note = Some(note.map(|it| it + "; ").unwrap_or_default() + &error.to_string());
        }
        Ok(note)
    }

    /// Starts each member's runner. Returns where they are, and anything to tell the user.
    pub(super) fn open_panes(
        &self,
        members: &[MemberName],
        is_first: bool,
        context: &Context,
    ) -> Result<(Display, Option<String>)> {
        let start = |member| Ok((member, self.runner_command(&context.paneteam, member)?));
        let starts = members.iter().map(start).collect::<Result<_>>()?;
        let seating = Seating { team: self.spec(), bell: &self.panes_bell(), overrules: false };
        self.with_panes(|| {
            let mut display = self.display_from(context.env.clone())?;
            let note =
                display.open(&Arrangement { team: self.name(), seating, is_first, starts })?;
            Ok((display, note))
        })
    }

    /// Waits for a runner other than that of the status `before` to start its program.
    pub(super) fn await_runner(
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
        for _ in 0..PATIENCE {
            match os::poll(Duration::from_secs(1), || self.store.last_status(member).filter(is_new))
            {
                Some(Status { state: State::Failed, reason, .. }) => {
                    refuse!("{member} could not start: {}", reason.unwrap_or_default(); "mend that, and run `paneteam up` again")
                }
                Some(_) => return Ok(()),
                None if display.seated()?.contains(member) => {}
                None => break,
            }
        }
        let error = self.store.recent_error(member).map(|error| format!(": {error}"));
        refuse!("{member}'s runner did not start in its pane{}", error.unwrap_or_default(); "look for the cause with `paneteam doctor`, and run `paneteam up` again")
    }
}
