//! `down`, which ends every process and keeps everything, and `rm`, the only thing that deletes.

use std::time::Duration;

use anyhow::{Context, Result};

use super::Team;
use crate::model::{Event, MemberName, Refusal, State, refuse, text};
use crate::os::process::{self, Process};
use crate::os::{self, files};
use crate::store::Registry;

impl Team {
    /// Returns once no process of the team is left, with whether there was any.
    pub fn down(&self) -> Result<bool> {
        Registry::of(&self.store).exclusively(|| self.shut_down())?.context(Refusal::new(
            "every process has ended, but that could not be recorded",
            "mend that and run `paneteam down` again, or `up --all` will start the team",
        ))
    }

    /// Deletes the team's tasks, mail, history and worktrees. Only with `force` is a running team
    /// stopped, and work that is nowhere else saved under the refs that are returned.
    pub fn remove(self, force: bool) -> Result<Vec<String>> {
        self.require_person("rm")?;
        let registry = Registry::of(&self.store);
        registry.exclusively(|| {
            if self.is_up() && !force {
                refuse!("{} is running", self.name(); "stop it first with `paneteam down`, or pass --force");
            }
            let _about_to_be_removed = self.shut_down()?;
            let saved = self.clear_worktrees(force)?;
            registry.remove(&self.store).map(|()| saved)
        })
    }

    /// The inner error is that of a team that is down, and not known to be.
    pub(super) fn shut_down(&self) -> Result<Result<bool>> {
        let was_up = self.is_up();
        // Neither a full disk nor a damaged journal is a reason to leave agents running.
        let should_run =
            was_up || self.store.peek_summary().is_ok_and(|summary| summary.should_run);
        let recorded = if should_run { self.store.append(&Event::Down) } else { Ok(()) };
        let members: Vec<_> = self.names().cloned().collect();
        // Closing a pane tells its runner to end its member's processes. That goes on even if this
        // process is one of them. Without a display, signals do the same.
        let _may_be_gone = self.display().and_then(|display| display.close());
        let had_strays = self.end(&members)?;
        for member in self.names().filter(|member| self.store.last_runner(member).is_some()) {
            let _unrecorded = self.lay_to_rest(member, State::Exited, "the team is down");
        }
        files::remove_dir(&self.record().runtime_dir)?;
        Ok(recorded.map(|()| was_up || had_strays))
    }

    /// Ends these members' runners, and then all that is provably theirs. Returns once all are gone,
    /// with whether the runners had left anything.
    pub(super) fn end(&self, members: &[MemberName]) -> Result<bool> {
        let is_theirs = self.owns(members);
        let is_runner = |pid| self.runner_of(pid).is_some_and(|member| members.contains(&member));
        let runners = members.iter().filter_map(|member| self.store.last_runner(member));
        runners.filter(|&pid| is_runner(pid)).for_each(process::hang_up);
        let have_ended =
            || (!members.iter().any(|member| self.store.is_alive(member))).then_some(());
        let grace = match os::poll(process::GRACE + Duration::from_secs(1), have_ended) {
            Some(()) => process::GRACE,
            None => Duration::ZERO,
        };
        let is_ours = |found: &Process| is_runner(found.id.pid) || is_theirs(found);
        let had_strays = !process::trees(is_ours).is_empty();
        let left = if had_strays { process::end_trees(grace, is_ours) } else { Vec::new() };
        if !left.is_empty() {
            let pids = text::list(left.iter().map(|process| process.pid));
            refuse!("these processes of the team would not end: {pids}"; "look at them with `ps`, and try again");
        }
        Ok(had_strays)
    }
}
