//! Worktrees, and the way of each task's change through the team's branch to the user's.
//!
//! Nothing is overwritten or removed before it is safe on a branch or under a ref.

mod branch_status;
mod carry_over;
mod copies;
mod create;
mod delivered;
mod diff;
mod follow;
mod gate_scripts;
mod member_worktree;
mod merge;
mod push;
mod reject;
mod remove;
mod reported_changes;
mod repository;
mod selection;
mod shared_checkout;
mod spare;
mod start_task;
mod task_change;
mod team_branch;

pub(super) use create::plan;
pub use diff::Diff;
pub(super) use member_worktree::Trouble;
pub use merge::Merged;
pub(super) use reject::Removed;
pub(super) use repository::{Repository, named};
pub use selection::{Choice, Selection};

use super::Team;

pub struct Worktrees<'a> {
    team: &'a Team,
}

impl Team {
    pub fn worktrees(&self) -> Worktrees<'_> {
        Worktrees { team: self }
    }
}
