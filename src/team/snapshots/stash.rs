//! Keeps a member in a worktree from removing stash entries that it has not made.

use anyhow::Result;

use super::Snapshots;
use crate::model::{stash, text};

impl Snapshots<'_> {
    /// Returns why `command` must not run, worded for the model.
    pub(super) fn stash_refusal(&self, command: &str) -> Result<Option<String>> {
        let reach = stash::reach(command);
        let Some(place) = self.worktree().filter(|_| reach > 0) else { return Ok(None) };
        let subjects =
            self.team.worktrees().require_repository()?.worktree(place).stash_subjects()?;
        let branch = self.team.branch_of(place);
        let mut within_reach = subjects.iter().enumerate().take(reach);
        let others = within_reach.find(|(_, subject)| !stash::was_made_on(subject, &branch));
        Ok(others.map(|(at, subject)| {
            format!(
                "The command was not run. All worktrees share one stash, and it could remove stash@{{{at}}} ({}), \
                which is not yours. To set work aside, commit it. To take back an entry of your own, find it with \
                `git stash list`, and pop it by its name in a command of its own.",
                text::line(subject, 100)
            )
        }))
    }
}
