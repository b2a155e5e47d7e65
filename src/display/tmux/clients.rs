//! People's terminals: bringing one to the team's session, and sending it back.

use std::path::Path;

use anyhow::{Result, bail};
use tmux_interface::{AttachSession, DetachClient, ListClients, SwitchClient};

use super::Tmux;
use super::run::row;
use crate::display::Attached;
use crate::os::files::At;

impl Tmux {
    /// Whether this process runs in a pane of the team's server.
    pub(super) fn is_inside(&self) -> bool {
        let outer = self.env.get("TMUX").and_then(|value| value.to_str()?.rsplitn(3, ',').last());
        outer.is_some_and(|socket| Some(Path::new(socket)) == self.socket.as_deref())
    }

    pub(super) fn attach(&self) -> Result<Option<Attached>> {
        let Some(session) = self.session()? else { return Ok(None) };
        if self.is_inside() {
            self.run(vec![SwitchClient::new().target_session(&session).build()])?;
            return Ok(Some(Attached::Switched));
        }
        let attach = AttachSession::new().target_session(&session).build();
        let mut client = self.client();
        // Inside another server's pane, tmux nests only if this is unset.
        client.env_remove("TMUX").args(attach.to_vec().iter().map(AsRef::<str>::as_ref));
        if !client.status().at("run", &self.program)?.success() && self.session()?.is_some() {
            bail!("tmux could not attach this terminal");
        }
        Ok(Some(Attached::Returned))
    }

    /// Sends each client back to the session that it came from, or out of tmux. Returns how many.
    pub(super) fn detach(&self) -> Result<usize> {
        let clients = self.clients()?;
        let commands = clients.iter().map(|[client, came_from]| match came_from.is_empty() {
            true => DetachClient::new().target_client(client).build(),
            false => SwitchClient::new()
                .target_client(client)
                .target_session(format!("={came_from}:"))
                .build(),
        });
        self.run(commands.collect())?;
        Ok(clients.len())
    }

    /// Each client that shows the team: its name, and the session that it showed before.
    pub(super) fn clients(&self) -> Result<Vec<[String; 2]>> {
        let format = row(&[super::SESSION_OPTION, "client_name", "client_last_session"]);
        let all = self.query::<3>(ListClients::new().format(format).build())?;
        Ok(all
            .into_iter()
            .filter(|[run, ..]| *run == self.run)
            .map(|[_, client, last]| [client, last])
            .collect())
    }

    fn session(&self) -> Result<Option<String>> {
        let ours = self.panes()?.into_iter().filter(|pane| pane.member.is_some());
        Ok(ours.max_by_key(|pane| pane.in_our_session).map(|pane| pane.session))
    }
}
