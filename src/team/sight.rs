//! Looking at one member's pane.

use anyhow::Result;
use jiff::Timestamp;

use super::Team;
use crate::model::{MemberName, Need, State, refuse};

/// `None` for a member that needs nobody. The least is the most urgent.
pub(super) fn urgency(
    state: State,
    need: Option<Need>,
    since: Option<Timestamp>,
) -> Option<(bool, Option<Timestamp>)> {
    let has_called = need.or(state.need()).is_some();
    (has_called || state == State::Waiting).then_some((!has_called, since))
}

impl Team {
    /// What the member's pane shows now, with `colours` as escape codes.
    pub fn peek(&self, name: &str, colours: bool) -> Result<(MemberName, String)> {
        let member = self.spec().member(name)?.name.clone();
        match self.display()?.screen(&member, colours)? {
            Some(screen) => Ok((member, screen)),
            None => refuse!("{member} has no pane"; "see `paneteam status`"),
        }
    }

    /// Makes the member's pane the one that the team's session shows. With `None`, that of whoever
    /// has needed a person for longest.
    pub fn focus(&self, name: Option<&str>) -> Result<MemberName> {
        let member = match name {
            Some(name) => self.spec().member(name)?.name.clone(),
            None => {
                let members = self.overview()?.members.into_iter();
                let needy =
                    members.filter_map(|it| Some((urgency(it.state, it.need, it.since)?, it.name)));
                match needy.min_by_key(|(urgency, _)| *urgency) {
                    Some((_, member)) => member,
                    None => refuse!("nobody needs you"; "name a member to go to"),
                }
            }
        };
        if !self.display()?.select(&member)? {
            refuse!("{member} has no pane"; "see `paneteam status`");
        }
        Ok(member)
    }
}
