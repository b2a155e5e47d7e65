//! A team's view of the snapshots, and where its caller works.

use crate::model::MemberName;
use crate::team::Team;

pub struct Snapshots<'a> {
    pub(super) team: &'a Team,
}

impl Team {
    pub fn checkout_snapshots(&self) -> Snapshots<'_> {
        Snapshots { team: self }
    }
}

impl Snapshots<'_> {
    /// Returns the name of the worktree that the caller works in, if it does.
    pub(super) fn worktree(&self) -> Option<&MemberName> {
        let member = self.team.spec().find(&self.team.caller)?;
        self.team.record().repo.as_ref()?.locate(&self.team.workplace(member))?.0
    }
}
