//! What becomes of a member whose runner has been killed. The steward sees to it.

use anyhow::Result;

use super::environment::Context;
use super::{Team, Worker};
use crate::model::{MemberName, MemberSpec, State, Status};
use crate::store::{Registry, Store, Summary};

pub(super) const KILLED: &str = "its runner was killed";

/// A runner's means of starting the others.
#[derive(Clone)]
pub struct Reviver {
    pub(super) context: Context,
}

impl Reviver {
    /// Starts a new runner in the pane of one that was killed, if the member should have one.
    /// With `give_up`, the member fails instead.
    pub fn revive(&self, store: &Store, member: &MemberName, give_up: bool) -> Result<()> {
        Registry::of(store).exclusively(|| {
            let team = Team::for_runner(store.reopen()?, member);
            let Some(spec) = team.spec().find(member).filter(|_| store.has_lost_runner(member))
            else {
                return Ok(());
            };
            let (summary, display) =
                (team.store.summary()?, team.display_from(self.context.env.clone())?);
            let trace = summary.member(member);
            let (state, reason) = match trace.state {
                _ if trace.stop.is_some() => return team.retire(member),
                State::Exited | State::Failed => (trace.state, trace.reason.unwrap_or_default()),
                _ if !team.is_due_back(spec, &summary) => (State::Crashed, KILLED.to_owned()),
                _ if !display.has_place(member)? => {
                    (State::Exited, "its pane is closed".to_owned())
                }
                _ if give_up => (State::Failed, "its runner keeps being killed".to_owned()),
                _ => {
                    let before = team.store.last_status(member);
                    Worker::open(team.store.clone(), member)?.note_lost_runner()?;
                    let (display, _) =
                        team.open_panes(std::slice::from_ref(member), false, &self.context)?;
                    return team.await_runner(member, before, &display);
                }
            };
            team.end(std::slice::from_ref(member))?;
            team.lay_to_rest(member, state, &reason)
        })
    }
}

impl Team {
    /// Whether the member's runner has been killed, and any other that lives will bring it back.
    pub(super) fn is_due_back(&self, spec: &MemberSpec, summary: &Summary) -> bool {
        let trace = summary.member(&spec.name);
        let was_up = !matches!(trace.state, State::Exited | State::Failed | State::Stopped);
        let is_wanted = spec.restart && trace.stop.is_none();
        was_up && is_wanted && self.store.has_lost_runner(&spec.name)
    }

    /// Records how a member with no process left has ended, as its runner would have.
    pub(super) fn lay_to_rest(
        &self,
        member: &MemberName,
        state: State,
        reason: &str,
    ) -> Result<()> {
        let mut worker = Worker::open(self.store.clone(), member)?;
        let reason = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
        let status = Status { runner: None, pane: None, ..worker.status_in(state, reason) };
        worker.leave(status, "")?;
        if self.store.last_runner(member).is_some() {
            self.store.set_runner(member, None)
        } else {
            Ok(())
        }
    }
}
