//! Keeping the member's worktree fit to run in.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use anyhow::Result;

use super::{LaunchEnv, Worker};
use crate::model::AgentKind;

impl Worker {
    /// Repairs the worktree, or moves into one that the member has been given since it started.
    /// Returns whether the team's set-up command has yet to succeed there.
    pub fn enter_workplace(&mut self, launch_env: &mut LaunchEnv) -> Result<bool> {
        self.team.store.refresh()?;
        let team = &self.team;
        let Some(member) = team.spec().find(&self.spec.name) else { return Ok(false) };
        // Each task of an `exec` member repairs it, which spares another host a call at each wake-up.
        if member.host.is_none() || member.agent != AgentKind::Exec {
            team.worktrees().repair_own()?;
        }
        if !self.summary.board.has_submitted(&member.name) {
            team.worktrees().clear_own_locks()?;
        }
        self.spec.folder = team.workplace(member);
        launch_env.env.set("PWD", &self.spec.folder);
        Ok(!self.is_workplace_ready())
    }

    /// Whether its next program would start in the right folder, with that set up.
    pub(super) fn is_workplace_ready(&self) -> bool {
        let (team, name) = (&self.team, &self.spec.name);
        team.caller_with_worktree().is_none_or(|member| {
            let is_set_up = || team.worktrees().set_up_mark(name).is_some_and(|mark| mark.exists());
            team.workplace(member) == self.spec.folder
                && (team.spec().rules.worktrees.setup.is_none() || is_set_up())
        })
    }

    /// A member that was cut off in its work finds its files as it left them.
    pub fn fast_forward_worktree(&self) -> Result<()> {
        if self.published.unfinished { Ok(()) } else { self.team.worktrees().fast_forward_own() }
    }

    /// Tells the member's worktree from one that is made in its place. `Some(0)` if it is gone.
    pub fn worktree_identity(&self) -> Option<u64> {
        Some(self.team.own_worktree()?.metadata().map_or(0, |found| found.ino()))
    }

    /// The set-up command as it was written, and ready to run in the team's folder of the worktree.
    pub fn set_up_command(&self, launch_env: &LaunchEnv) -> (String, Command) {
        let line = self.team.spec().rules.worktrees.setup.clone().unwrap_or_default();
        let command = self.team.worktrees().set_up_command(&self.spec.name, &line, &launch_env.env);
        (line, command)
    }

    pub fn note_set_up(&self) -> Result<()> {
        self.team.worktrees().note_set_up(&self.spec.name)
    }
}
