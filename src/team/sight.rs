//! Looking at one member's pane.

use anyhow::Result;

use super::{MemberView, Team};
use crate::model::{MemberName, refuse};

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
                let needy = members.filter(MemberView::needs_person);
                match needy.min_by_key(|it| (it.need.is_none(), it.since)) {
                    Some(member) => member.name,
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
