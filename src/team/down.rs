//! `down`, which ends every process and keeps everything, and `rm`, the only thing that deletes.

use std::time::Duration;

use anyhow::Result;

use super::Team;
use crate::model::{Event, refuse, text};
use crate::os::{self, Environment, files, process};
use crate::store::Registry;

impl Team {
    /// Returns once no process of the team is left, with whether there was any.
    pub fn down(&self) -> Result<bool> {
        Registry::new(&Environment::current())?.exclusively(|| self.shut_down())
    }

    /// Deletes the team's tasks, mail and history. A running team is stopped only with `force`.
    pub fn remove(self, force: bool) -> Result<()> {
        self.require_person("rm")?;
        let registry = Registry::new(&Environment::current())?;
        registry.exclusively(|| {
            if self.is_up() && !force {
                refuse!("{} is running", self.name(); "stop it first with `paneteam down`, or pass --force");
            }
            self.shut_down()?;
            registry.remove(&self.store)
        })
    }

    pub(super) fn shut_down(&self) -> Result<bool> {
        let was_up = self.is_up();
        let is_members = self.owns(None);
        files::if_present(std::fs::remove_file(self.environment_file()))?;
        if was_up {
            // A full disk is no reason to leave agents running.
            let _unrecorded = self.store.append(&Event::Down);
        }
        // Closing a pane tells its runner to end its member's processes. That goes on even if this
        // process is one of them. Without tmux, the signals below do the same.
        let tmux = self.display().ok().filter(|_| self.socket_file().exists());
        if let Some(tmux) = &tmux {
            let _no_client = tmux.detach();
            if tmux.close().is_ok_and(|closed| closed > 0) {
                os::poll(process::GRACE + Duration::from_secs(1), || (!self.is_up()).then_some(()));
            }
        }
        let is_ours = |found: &process::Process| self.is_runner(found.id.pid) || is_members(found);
        let had_strays = !process::trees(is_ours).is_empty();
        let left =
            if had_strays { process::end_trees(process::GRACE, is_ours) } else { Vec::new() };
        if !left.is_empty() {
            let pids = text::list(left.iter().map(|process| process.pid));
            refuse!("these processes of the team would not end: {pids}"; "look at them with `ps`, and run `paneteam down` again");
        }
        files::remove_dir(&self.record().runtime_dir)?;
        Ok(was_up || had_strays)
    }
}
