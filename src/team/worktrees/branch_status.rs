//! What each branch and worktree holds. Looking changes nothing.

use anyhow::Result;

use super::Worktrees;

use super::repository::{Repository, full, in_parallel};
use crate::model::{BranchStatus, MemberName, Repo};

impl Worktrees<'_> {
    /// The team's branch, and then each member's. One that git cannot read is left out, as is one
    /// on another host, which could make us wait.
    pub fn branches(&self) -> Vec<BranchStatus> {
        let Ok(Some(repository)) = self.repository() else { return Vec::new() };
        let mut places = Vec::from_iter(repository.repo.places_here());
        let position = |place: &MemberName| {
            self.team.names().position(|name| name == place).unwrap_or(usize::MAX)
        };
        places.sort_by_key(|&place| (*place != Repo::team(), position(place)));
        in_parallel(&places, |place| repository.work(place)).into_iter().flatten().collect()
    }

    /// The member's own branch, or else the team's.
    pub fn branch_of(&self, member: &MemberName) -> Option<BranchStatus> {
        let repository = self.repository().ok()??;
        let place = repository.repo.places_here().find(|&place| place == member);
        repository.work(place.unwrap_or(&Repo::team())).ok()
    }
}

impl Repository<'_> {
    pub(super) fn work(&self, place: &MemberName) -> Result<BranchStatus> {
        let (checkout, branch) = (self.checkout(place), self.branch(place));
        let is_there = checkout.is_checked_out();
        let [own, team, base] = [&branch, &self.team_branch(), &self.repo.base].map(|it| full(it));
        let mut selection = vec!["--no-merges", &own];
        selection.extend(is_there.then_some("HEAD"));
        selection.extend(["--not", &base]);
        selection.extend((own != team).then_some(team.as_str()));
        let start = self.team.store.peek_summary()?.member(place).worktree.base;
        selection.extend(start.as_deref().into_iter().chain(["--"]));
        Ok(BranchStatus {
            place: place.clone(),
            worktree: is_there.then(|| checkout.dir().to_owned()),
            changes: if is_there { checkout.changes()?.all().len() } else { 0 },
            unmerged: if is_there { &checkout } else { &self.git }.log(&selection)?.len(),
            branch,
        })
    }
}
