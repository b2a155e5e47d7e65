//! This module attaches people's terminals to the team's session, and detaches them.
//!
//! A native client is iTerm2 with `tmux -CC`, which draws tmux's panes as its own. It gets no
//! borders, status line or popups, so pane titles replace the borders and the dashboard is a
//! window.

use anyhow::{Result, bail};
use tmux_interface::{
    AttachSession, DetachClient, ListClients, NewWindow, SwitchClient, TmuxCommand,
};

use super::commands::{Scope, command, parse_rows, row_format, set_option, with_program};
use super::detach_key;
use super::list_panes::Pane;
use super::options::{RUN_OPTION, SESSION_OPTION};
use super::server::Tmux;
use super::windows::set_borders;
use crate::display::Attached;
use crate::model::refuse;
use crate::os::files::At;

pub struct Client {
    pub name: String,
    /// This is empty if the client has shown no other session.
    previous_session: String,
    pub is_native: bool,
    pub pane: String,
    /// The time is in seconds since 1970.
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
    ListClients::new().format(row_format(&fields)).build()
}

impl Tmux {
    pub(super) fn clients(&self) -> Result<Vec<Client>> {
        Ok(self.parse_clients(&self.query(vec![list_clients()])?))
    }

    /// Returns the clients that show the team, from the output of [`list_clients`].
    pub(super) fn parse_clients(&self, printed: &str) -> Vec<Client> {
        let ours = parse_rows::<6>(printed).into_iter().filter(|[run, ..]| *run == self.run);
        ours.map(|[_, name, previous_session, control, pane, last_key]| {
            let last_key = last_key.parse().unwrap_or_default();
            Client { name, previous_session, is_native: control == "1", pane, last_key }
        })
        .collect()
    }
}

pub fn attach(tmux: &Tmux, native: Option<bool>, dashboard: &[String]) -> Result<Option<Attached>> {
    let panes = tmux.panes()?;
    let members = panes.iter().filter(|pane| pane.member.is_some());
    let Some(member) = members.max_by_key(|pane| pane.in_our_session) else { return Ok(None) };
    let is_native = if tmux.is_inside_server() {
        let control_mode = command(&["display", "-p", &row_format(&["client_control_mode"])]);
        parse_rows(&tmux.query(vec![control_mode])?) == [["1"]]
    } else {
        native.unwrap_or_else(|| tmux.can_be_native())
    };
    if native == Some(true) && !is_native {
        refuse!("this terminal is in tmux already, without -CC"; "leave out --cc, or run it outside tmux");
    }
    if is_native {
        prepare_for_iterm2(tmux, &member.session, &panes, dashboard)?;
    } else if !tmux.clients()?.iter().any(|client| client.is_native) {
        tmux.run(set_borders(panes.iter().filter(|it| !it.window.has_borders), false))?;
    }
    if tmux.is_inside_server() {
        let bindings = tmux.run(vec![detach_key::list_bindings()])?;
        let mut commands = detach_key::install(&member.session, &bindings);
        commands.push(SwitchClient::new().target_session(&member.session).build());
        tmux.run(commands)?;
        return Ok(Some(Attached::Switched));
    }
    let attach = AttachSession::new().target_session(&member.session).build();
    let mut client = tmux.client();
    // tmux attaches inside another server's pane only if TMUX is unset.
    client.env_remove("TMUX").args(is_native.then_some("-CC"));
    client.args(attach.to_vec().iter().map(AsRef::<str>::as_ref));
    let has_failed = !client.status().at("run", &tmux.program)?.success();
    if has_failed && tmux.panes()?.iter().any(|pane| pane.member.is_some()) {
        bail!("tmux could not attach this terminal");
    }
    Ok(Some(Attached::Returned))
}

/// Sends each client back to its previous session, or out of tmux. Returns the number of clients.
pub fn detach(tmux: &Tmux) -> Result<usize> {
    let clients = tmux.clients()?;
    let commands = clients.iter().map(|Client { name, previous_session, .. }| {
        if previous_session.is_empty() {
            return DetachClient::new().target_client(name).build();
        }
        let switch = SwitchClient::new().target_client(name);
        switch.target_session(format!("={previous_session}:")).build()
    });
    tmux.run(commands.collect()).map(|_| clients.len())
}

fn prepare_for_iterm2(
    tmux: &Tmux,
    session: &str,
    panes: &[Pane],
    dashboard: &[String],
) -> Result<()> {
    // iTerm2 reads the global value, so an option on our own windows would not help.
    let setting = tmux.run(vec![command(&["show-options", "-gw", "aggressive-resize"])])?;
    if setting.lines().any(|line| line == "aggressive-resize on") {
        refuse!(
            "iTerm2 will not show a tmux server that has aggressive-resize on";
            "run `tmux set -gw aggressive-resize off` and take it out of your tmux.conf, or use `paneteam attach --no-cc`"
        );
    }
    let mut commands = set_borders(panes, true);
    if !panes.iter().any(Pane::is_dashboard) {
        let window = NewWindow::new().detached().window_name("dashboard").print();
        let window = window.target_window(format!("{session}:"));
        commands.push(with_program(window.format(row_format(&["pane_id"])).build(), dashboard));
    }
    for [pane] in parse_rows(&tmux.run(commands)?) {
        let mark = set_option(Scope::Pane, &pane, RUN_OPTION, &tmux.run);
        tmux.run(vec![mark, command(&["select-pane", "-t", &pane, "-T", "dashboard"])])?;
    }
    Ok(())
}
