//! Which checkout each member works in, and how it is told.

use std::path::{Path, PathBuf};

use super::branch;
use crate::model::{MemberName, MemberSpec, Repo};
use crate::team::Team;

impl Team {
    /// The folder that the member's program runs in.
    pub(in crate::team) fn workplace(&self, member: &MemberSpec) -> PathBuf {
        self.folder_in(self.has_worktree(member).then_some(&member.name), &member.folder)
    }

    pub(in crate::team) fn has_worktree(&self, member: &MemberSpec) -> bool {
        let repo = self.record().repo.as_ref();
        repo.is_some_and(|repo| repo.is_for(member) && repo.places.contains(&member.name))
    }

    /// The caller, if it is a member with a worktree of its own.
    pub(in crate::team) fn caller_with_worktree(&self) -> Option<&MemberSpec> {
        self.spec().find(&self.caller).filter(|it| self.has_worktree(it))
    }

    pub(in crate::team) fn own_worktree(&self) -> Option<PathBuf> {
        let member = self.caller_with_worktree()?;
        Some(self.record().repo.as_ref()?.worktree(&member.name))
    }

    /// A folder of the user's checkout, as it is in the worktree of `place`.
    pub(in crate::team) fn folder_in(&self, place: Option<&MemberName>, folder: &Path) -> PathBuf {
        let moved = self.record().repo.as_ref().zip(place).and_then(|(repo, place)| {
            let within = folder.strip_prefix(&repo.top).ok()?;
            Some(repo.worktree(place).iter().chain(within).collect())
        });
        moved.unwrap_or_else(|| folder.to_owned())
    }

    /// A new member of the caller's, with the checkout that it is to work in. One that is spawned
    /// from a worktree never lands in the user's: a helper joins its spawner, and any other gets its own.
    pub(in crate::team) fn placed(&self, mut new: MemberSpec, asked: bool) -> MemberSpec {
        let wants_own = asked || new.role.as_ref().is_some_and(|role| role.isolated);
        let here = self.spec().find(&self.caller).map(|spawner| self.workplace(spawner));
        if let Some(here) = here
            && let Some(repo) = &self.record().repo
            && let Some((Some(_), within)) = repo.locate(&here)
        {
            let joins = new.once && !wants_own;
            new.folder = if joins { here.clone() } else { repo.top.iter().chain(within).collect() };
            new.worktree = Some(!joins);
        } else if wants_own {
            new.worktree = Some(true);
        }
        new
    }

    /// Where the team's work is or would be checked out.
    pub(in crate::team) fn team_checkout(&self) -> PathBuf {
        let planned = || super::making::home(self.store.state_dir(), self.record());
        let home = self.record().repo.as_ref().map_or_else(planned, |repo| repo.home.clone());
        home.join(Repo::team().as_str())
    }

    /// For a member with no worktree, in a team that has some: where to find the team's work.
    pub fn pointer_for(&self, member: &MemberName) -> Option<String> {
        let (repo, member) = (self.record().repo.as_ref()?, self.spec().find(member)?);
        let is_in_one = repo.locate(&self.workplace(member)).is_some_and(|it| it.0.is_some());
        (!is_in_one).then(|| {
            format!(
                "The team's finished work is not in your folder. It is on the branch {}, checked out in {}: \
                read, test and review it there.",
                branch(self.name(), &Repo::team()),
                self.team_checkout().display()
            )
        })
    }

    /// What the caller's briefing says of where it works.
    pub(in crate::team) fn whereabouts(&self) -> String {
        match (self.own_worktree(), self.pointer_for(&self.caller)) {
            (Some(worktree), _) => format!(
                "You work in a git worktree of your own, {}, on the branch {}; stay in both. Commit before you call \
                complete_task, which merges your commits into the team's branch. Nothing else merges them, so for work \
                that came with no task, add one for yourself and complete it.",
                worktree.display(),
                branch(self.name(), &self.caller)
            ),
            (None, Some(pointer)) => format!(
                "{pointer} Teammates in worktrees get only what is committed, once its task is completed. \
                The user brings their work in with `paneteam merge`."
            ),
            (None, None) => {
                "Others share this folder, so change only what your work needs.".to_owned()
            }
        }
    }
}
