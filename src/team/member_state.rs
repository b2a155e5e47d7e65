//! Works out each member's status. If its runner has died, the last published status is not
//! trusted.

use anyhow::Result;

use super::handle::{Relation, Team};
use crate::model::{
    AgentKind, MemberName, MemberSnapshot, MemberSpec, PermissionMode, State, Status,
};
use crate::store::Summary;

pub const RUNNER_KILLED: &str = "its runner was killed";

impl Team {
    /// `None` if the member has no runner.
    pub(super) fn live_status(&self, member: &MemberName) -> Option<Status> {
        if !self.store.is_alive(member) {
            return None;
        }
        let runner = self.store.last_runner(member);
        let last = self.store.last_status(member).unwrap_or_default();
        let is_current = match runner {
            Some(_) => last.runner == runner,
            // A runner that is exiting has already cleared its pid.
            None => last.state.is_down(),
        };
        if is_current {
            return Some(last);
        }
        Some(Status { state: State::Starting, spent: last.spent, ..Status::default() })
    }

    /// Returns a member's status, and whether its runner is running.
    pub(super) fn status_of(&self, member: &MemberName, summary: &Summary) -> (Status, bool) {
        if let Some(status) = self.live_status(member) {
            return (status, true);
        }
        let (history, last) =
            (summary.member(member), self.store.last_status(member).unwrap_or_default());
        let (state, reason) = match history.state {
            _ if history.stop.is_some() => (State::Stopped, None),
            _ if self.spec().find(member).is_some_and(|it| !it.agent.has_pane()) => {
                return (Status { state: State::Running, ..Status::default() }, true);
            }
            state if state.is_down() => (state, history.reason),
            _ if self.store.ran_in_another_boot(member) => {
                (State::Crashed, Some("the machine was restarted".to_owned()))
            }
            _ => (State::Crashed, Some(RUNNER_KILLED.to_owned())),
        };
        let since = last.since.filter(|_| last.state == state);
        let (spent, unfinished) = (last.spent.max(history.spent), history.unfinished);
        (Status { state, reason, since, spent, unfinished, ..Status::default() }, false)
    }

    /// Under the team lock, this gives all members at one instant, since runners publish under that
    /// lock.
    pub(super) fn member_snapshots(&self, summary: &Summary) -> Result<Vec<MemberSnapshot<'_>>> {
        let snapshots = self.spec().members.iter().map(|spec| {
            let (status, alive) = self.status_of(&spec.name, summary);
            let alive = alive || (self.will_be_revived(spec, summary) && self.is_up());
            let (leads, self_claims) =
                (spec.name == *self.spec().lead(), self.spec().self_claims(spec));
            let (unread, paused) =
                (self.store.unread_count(summary, &spec.name)?, summary.member(&spec.name).paused);
            let question = summary.member(&spec.name).question;
            Ok(MemberSnapshot { spec, alive, status, unread, leads, self_claims, paused, question })
        });
        snapshots.collect()
    }

    /// Returns whether the member's runner has been killed, and any other that lives will bring it
    /// back.
    pub(super) fn will_be_revived(&self, spec: &MemberSpec, summary: &Summary) -> bool {
        let history = summary.member(&spec.name);
        let was_up = !matches!(history.state, State::Exited | State::Failed | State::Stopped);
        let is_wanted = spec.restart && history.stop.is_none();
        was_up && is_wanted && self.store.has_lost_runner(&spec.name)
    }

    /// Returns the mode that a member has reported, or else the one that it was started in. Another
    /// host is not believed about a looser one.
    pub(super) fn permission_mode_of(&self, member: &MemberName) -> Option<PermissionMode> {
        let spec = self.spec().find(member)?;
        let is_believed = |mode: &PermissionMode| {
            spec.host.is_none() || *mode <= spec.permission_mode.unwrap_or(PermissionMode::Manual)
        };
        let reported = self.live_status(member).and_then(|status| status.permission_mode);
        reported.filter(is_believed).or(spec.permission_mode)
    }

    /// Returns whether the caller is in a turn whose end its runner will see. A member that looks
    /// idle counts too, since its runner may not have published the turn yet.
    pub(super) fn is_in_turn(&self) -> bool {
        let has_turns = self
            .spec()
            .find(&self.caller)
            .is_some_and(|member| member.agent.is_ai() || member.agent == AgentKind::Exec);
        let is_at_work = |status: Status| {
            !status.state.is_down()
                && (status.mid_turn || matches!(status.state, State::Idle | State::Starting))
        };
        self.relation != Relation::Runner
            && has_turns
            && self.live_status(&self.caller).is_some_and(is_at_work)
    }
}
