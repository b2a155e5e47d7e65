//! Worktrees, and the flow of commits from each member's branch through the team's to the user's.
//!
//! The team's branch only moves forward, by one atomic update of its ref, and its checkout is a
//! detached copy. Nothing is overwritten or removed before it is safe on a branch or under a ref.

mod branch;
mod clearing;
mod landing;
mod making;
mod merging;
mod places;
mod sharing;
mod starting;
mod views;
mod worktree;

use std::path::PathBuf;

use anyhow::Result;

pub use making::plan;
pub use merging::Merged;

use super::{Relation, Team};
use crate::git::Git;
use crate::model::{MemberName, Repo, TeamName, refuse, text};
use crate::os::Environment;

/// How many files a sentence names.
const NAMED_FILES: usize = 20;

/// A team that has worktrees, with git in the user's checkout.
struct Site<'a> {
    team: &'a Team,
    repo: &'a Repo,
    git: Git,
}

impl Team {
    fn site(&self) -> Result<Option<Site<'_>>> {
        let Some(repo) = &self.record().repo else { return Ok(None) };
        let env = match self.relation {
            Relation::Runner => self.handed_environment(&self.caller)?,
            _ => Environment::current(),
        };
        let place = if repo.top.exists() { &repo.top } else { &repo.common };
        Ok(Some(Site { team: self, repo, git: Git::new(env, place)?.at(place) }))
    }
}

impl Site<'_> {
    fn branch(&self, place: &MemberName) -> String {
        branch(self.team.name(), place)
    }

    fn team_branch(&self) -> String {
        self.branch(&Repo::team())
    }

    fn checkout(&self, place: &MemberName) -> Git {
        self.git.at(&self.repo.worktree(place)).unattended()
    }

    fn tip_of(&self, branch: &str) -> Result<String> {
        match self.git.commit(&full(branch))? {
            Some(commit) => Ok(commit),
            None if branch == self.repo.base => {
                refuse!("the branch {branch} is gone"; "put it back, or give it that name again")
            }
            None => refuse!("the branch {branch} is gone"; "`paneteam up` makes it anew"),
        }
    }

    /// Keeps `commit` under a ref that nothing of ours deletes, and returns that.
    fn save(&self, place: &MemberName, commit: &str) -> Result<String> {
        let name = format!("{}/{place}-{}", self.saved_refs(), text::head(commit, 8));
        let old = self.git.commit(&name)?.unwrap_or_default();
        self.git.set_ref(&name, commit, &old).map(|()| name)
    }

    /// A commit of all that the worktree of `place` holds.
    fn snapshot(&self, place: &MemberName) -> Result<String> {
        self.checkout(place).snapshot(&format!("What {place}'s worktree held"))
    }

    fn saved_refs(&self) -> String {
        format!("refs/paneteam/{}", self.repo.home.file_name().unwrap_or_default().display())
    }
}

fn branch(team: &TeamName, place: &MemberName) -> String {
    format!("paneteam/{team}/{place}")
}

/// A branch's name, as no tag or file can be mistaken for it.
fn full(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

fn named(files: &[PathBuf]) -> String {
    let names = files.iter().take(NAMED_FILES).map(|it| text::line(&it.to_string_lossy(), 200));
    let more = files.len().checked_sub(NAMED_FILES).filter(|&more| more > 0);
    text::list(names.chain(more.map(|more| format!("and {more} more"))))
}

/// Several at a time, since git waits on the disk as much as it computes.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    crate::os::in_threads(8, items, work)
}
