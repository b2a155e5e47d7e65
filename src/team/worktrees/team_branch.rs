//! Moving the ref of the team's branch, and the checkouts that show it.
//!
//! The ref moves first and the journal follows, so whoever hears of a landing finds it in git. After
//! a crash between the two, the ref is put back where the journal has it.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;

use super::repository::{Repository, full};
use crate::git::Ref;
use crate::model::{MemberName, Repo, refuse};
use crate::os::lock;

/// The holder may have to sign hundreds of commits, or run the user's `post-merge` hook.
const LOCK_TIMEOUT: Duration = Duration::from_secs(600);

/// Where the branches are in git. A ref that does not exist is `None`.
pub(super) struct BranchRefs {
    pub users: Option<String>,
    pub teams: Option<Ref>,
    /// Where we last put the team's branch. If it is elsewhere, somebody has moved it by hand.
    pub last_set: Option<String>,
}

impl Repository<'_> {
    pub(in crate::team) fn lock_branch(&self) -> Result<File> {
        lock::acquire(
            &self.team.store.state_dir().join("landing.lock"),
            "the team's branch",
            LOCK_TIMEOUT,
        )
    }

    pub(super) fn branch_refs(&self) -> Result<BranchRefs> {
        let names = [full(&self.repo.base), full(&self.team_branch()), self.last_set_ref()];
        let mut found = self.git.refs(&names.each_ref().map(String::as_str))?;
        let [users, teams, last_set] = names.map(|name| found.remove(&name));
        Ok(BranchRefs {
            users: users.map(|it| it.commit),
            teams,
            last_set: last_set.map(|it| it.commit),
        })
    }

    pub(super) fn last_set_ref(&self) -> String {
        format!("{}/last/team", self.own_refs())
    }

    /// The caller holds the branch's lock, and has followed the user.
    pub(in crate::team) fn advance(&self, to: &str) -> Result<()> {
        self.set_branch(&mut self.branch_refs()?, to)
    }

    /// The caller holds the branch's lock.
    pub(super) fn set_branch(&self, refs: &mut BranchRefs, to: &str) -> Result<()> {
        let (name, mut from) =
            (self.team_branch(), refs.teams.as_ref().map_or("", |it| &it.commit));
        if from == to && refs.last_set.as_deref() == Some(to) {
            return Ok(());
        }
        let checkout = refs.teams.as_ref().and_then(|it| it.checkout.clone());
        // If the ref moved under a person's checkout, the work would show there as undone.
        if let Some(theirs) = checkout.as_ref().filter(|_| from != to) {
            let git = self.git.at(theirs).unattended();
            git.recover()?;
            if !git.move_to(from, to)?.is_empty() {
                refuse!("{name} is checked out in {}, with changes that are in its way", theirs.display(); "ask the user to switch that to another branch");
            }
            from = to;
        }
        self.git.set_refs(&[(&full(&name), to, Some(from)), (&self.last_set_ref(), to, None)])?;
        refs.teams = Some(Ref { commit: to.to_owned(), checkout });
        let before = refs.last_set.replace(to.to_owned());
        let Err(error) = self.move_team_checkout(before.as_deref(), to) else { return Ok(()) };
        let notice = format!("{} is behind {name}: {error:#}", self.team.team_checkout().display());
        self.tell(self.team.spec().lead(), &notice)
    }

    pub(super) fn tell(&self, reader: &MemberName, notice: &str) -> Result<()> {
        self.team.store.change(|change| {
            change.post(&MemberName::system(), reader, notice.to_owned());
            Ok(())
        })
    }

    /// Members that have no worktree read the team's work in this checkout.
    fn move_team_checkout(&self, before: Option<&str>, tip: &str) -> Result<()> {
        let place = Repo::team();
        if before.is_none() && !self.checkout(&place).is_checked_out() {
            return Ok(());
        }
        let has_reader = || self.team.names().any(|name| self.team.team_work_hint(name).is_some());
        if !self.checkout(&place).is_checked_out() && !has_reader() {
            return Ok(());
        }
        let checkout = self.enter(&place).map(|_| self.checkout(&place))?;
        let head = checkout.head()?;
        let has_no_commits = Some(&*head) == before || self.git.contains(tip, &head)?;
        if head == tip || (has_no_commits && checkout.move_detached(&head, tip).is_ok()) {
            return checkout.update_submodules(&head);
        }
        self.save(&place, &self.snapshot(&place)?)?;
        self.overwrite(&place, &head, tip, true)
    }
}
