//! Which display a team is on.

use std::path::PathBuf;

use anyhow::Result;

use super::{Team, environment};
use crate::display::{Display, Tmux};
use crate::os::{Environment, files};

impl Team {
    /// The display that the team was last started on.
    pub fn display(&self) -> Result<Display> {
        self.display_from(environment::for_team(Environment::current()))
    }

    pub(super) fn display_from(&self, env: Environment) -> Result<Display> {
        let tmux = Tmux::new(env, &self.record().run, files::peek_json(&self.socket_file()))?;
        tmux.restore_socket(|| self.names().find_map(|name| self.live_status(name)?.runner));
        Ok(Box::new(tmux))
    }

    pub(super) fn socket_file(&self) -> PathBuf {
        self.store.state_dir().join("tmux-socket.json")
    }
}
