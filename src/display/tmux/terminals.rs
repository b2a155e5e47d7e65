//! This module lists the terminals that are attached to a server, whichever session they show.

use std::path::PathBuf;

use anyhow::Result;
use tmux_interface::ListClients;

use super::commands::{parse_rows, row_format};
use super::server::Tmux;

pub struct AttachedTerminal {
    pub tty: PathBuf,
    /// This holds the terminal's own answer to what it is, and its `TERM`.
    pub identity: String,
    pub is_native: bool,
    /// The id has the form `$1`.
    pub session: String,
}

impl Tmux {
    pub fn terminals(&self) -> Result<Vec<AttachedTerminal>> {
        let fields = [
            "client_tty",
            "client_termtype",
            "client_termname",
            "client_control_mode",
            "session_id",
        ];
        let printed = self.query(vec![ListClients::new().format(row_format(&fields)).build()])?;
        let terminal = |[tty, kind, name, control, session]: [String; 5]| AttachedTerminal {
            tty: tty.into(),
            identity: format!("{kind} {name}"),
            is_native: control == "1",
            session,
        };
        let all = parse_rows(&printed).into_iter().map(terminal);
        // A control client with no terminal is a script.
        Ok(all.filter(|it| !it.tty.as_os_str().is_empty()).collect())
    }
}
