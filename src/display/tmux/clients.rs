//! People's terminals: bringing one to the team's session, and sending it back.

use std::path::Path;

use anyhow::{Result, bail};
use tmux_interface::{AttachSession, DetachClient, ListClients, SwitchClient, TmuxCommand};

use super::run::{row, rows, words};
use super::survey::Pane;
use super::{SESSION_OPTION, Tmux, native};
use crate::display::{Attached, Visit};
use crate::model::refuse;
use crate::os::files::At;

/// A terminal that shows the team.
pub struct Client {
    pub name: String,
    /// The session that it showed before, if any.
    came_from: String,
    /// It is in control mode, as iTerm2 is.
    pub is_native: bool,
    pub pane: String,
    /// In seconds since 1970.
    pub last_key: i64,
}

pub fn list_clients() -> TmuxCommand<'static> {
    let fields = [
        SESSION_OPTION,
        "client_name",
        "client_last_session",
        "client_control_mode",
        "pane_id",
        "client_activity",
    ];
    ListClients::new().format(row(&fields)).build()
}

impl Tmux {
    /// Whether this process runs in a pane of the team's server.
    pub(super) fn is_inside(&self) -> bool {
        let outer = self.env.get("TMUX").and_then(|value| value.to_str()?.rsplitn(3, ',').last());
        outer.is_some_and(|socket| Some(Path::new(socket)) == self.socket.as_deref())
    }

    pub(super) fn attach(&self, visit: &Visit) -> Result<Option<Attached>> {
        let panes = self.panes()?;
        let Some(home) = home(&panes) else { return Ok(None) };
        let is_native = match self.is_inside() {
            true => {
                self.query(words(&["display", "-p", &row(&["client_control_mode"])]))? == [["1"]]
            }
            false => visit.native.unwrap_or_else(|| self.can_be_native()),
        };
        if visit.native == Some(true) && !is_native {
            refuse!("this terminal is in tmux already, without -CC"; "leave out --cc, or run it outside tmux");
        }
        if is_native {
            self.go_native(home, &panes, &visit.dashboard)?;
        } else if !self.clients()?.iter().any(|client| client.is_native) {
            self.run(native::fit_borders(panes.iter().filter(|it| !it.window.has_borders), false))?;
        }
        if self.is_inside() {
            self.run(vec![SwitchClient::new().target_session(&home.session).build()])?;
            return Ok(Some(Attached::Switched));
        }
        let attach = AttachSession::new().target_session(&home.session).build();
        let mut client = self.client();
        // Inside another server's pane, tmux nests only if this is unset.
        client.env_remove("TMUX").args(is_native.then_some("-CC"));
        client.args(attach.to_vec().iter().map(AsRef::<str>::as_ref));
        if !client.status().at("run", &self.program)?.success()
            && self::home(&self.panes()?).is_some()
        {
            bail!("tmux could not attach this terminal");
        }
        Ok(Some(Attached::Returned))
    }

    /// Sends each client back to the session that it came from, or out of tmux. Returns how many.
    pub(super) fn detach(&self) -> Result<usize> {
        let clients = self.clients()?;
        let commands =
            clients.iter().map(|Client { name, came_from, .. }| match came_from.is_empty() {
                true => DetachClient::new().target_client(name).build(),
                false => SwitchClient::new()
                    .target_client(name)
                    .target_session(format!("={came_from}:"))
                    .build(),
            });
        self.run(commands.collect())?;
        Ok(clients.len())
    }

    pub(super) fn clients(&self) -> Result<Vec<Client>> {
        Ok(self.clients_in(&self.ask(vec![list_clients()])?))
    }

    /// The team's clients in what [`list_clients`] has printed.
    pub(super) fn clients_in(&self, printed: &str) -> Vec<Client> {
        let ours = rows::<6>(printed).into_iter().filter(|[run, ..]| *run == self.run);
        ours.map(|[_, name, came_from, control, pane, last_key]| {
            let last_key = last_key.parse().unwrap_or_default();
            Client { name, came_from, is_native: control == "1", pane, last_key }
        })
        .collect()
    }
}

/// A member's pane, in the team's own session if any is.
fn home(panes: &[Pane]) -> Option<&Pane> {
    panes.iter().filter(|pane| pane.member.is_some()).max_by_key(|pane| pane.in_our_session)
}
