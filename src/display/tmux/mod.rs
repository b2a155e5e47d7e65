//! This back end shows a team as one tmux session.
//!
//! tmux renumbers panes and reuses their ids, so a pane is ours only if it carries the team's run
//! id in a pane option. A user's text reaches tmux only as the value of an option.

mod clients;
mod commands;
mod detach_key;
mod key_bindings;
mod list_panes;
mod moves;
mod open;
mod options;
mod renderer;
mod resurrect;
mod server;
mod terminals;
mod tiling;
mod windows;

use std::time::Duration;

use anyhow::Result;
use tmux_interface::{CapturePane, DisplayMessage, KillPane};

pub use server::Tmux;

use super::backend::*;
use super::geometry::Size;
use super::terminal;
use crate::model::MemberName;
use crate::os::{self, OrLog, process};
use clients::Client;
use commands::{Scope, command, parse_rows, row_format, script, set_option, show, zoom};
use list_panes::Pane;
use server::ErrorKind;

/// A person counts as typing for this many seconds after a key.
const TYPING_SECONDS: i64 = 3;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// tmux freezes the panes while it shows a greeting, but any key ends it sooner.
const GREETING_MILLISECONDS: usize = 8000;

impl Backend for Tmux {
    fn open(&mut self, request: &OpenRequest<'_>) -> Result<Option<String>> {
        open::open(self, request)
    }

    fn opens_in_view(&self) -> bool {
        false
    }

    fn close(&self) -> Result<()> {
        // Other errors are harmless here, since a client may just have left.
        match self.detach() {
            Err(error) if ErrorKind::of(&error) == ErrorKind::Timeout => return Err(error),
            detached => detached.or_log("detach the terminals"),
        };
        let panes = self.panes()?;
        let (ours, others): (Vec<_>, Vec<_>) = panes.iter().partition(|pane| pane.member.is_some());
        let mut commands = Vec::new();
        if let Some(users_pane) = others.iter().find(|pane| pane.in_our_session) {
            commands.extend(key_bindings::uninstall(&users_pane.session));
        }
        commands.extend(ours.iter().take(1).flat_map(|pane| detach_key::uninstall(&pane.session)));
        commands.extend(ours.iter().map(|pane| KillPane::new().target_pane(&pane.id).build()));
        commands.extend(key_bindings::remove_key_table(&self.run));
        self.query(commands)?;
        if let (Some(pane), []) = (ours.first(), others.as_slice()) {
            // An empty server exits, and rejects any client that connects in the meantime.
            let has_exited = || process::process(pane.server_pid).is_none().then_some(());
            os::poll(Duration::from_millis(500), has_exited);
        }
        Ok(())
    }

    fn members_with_panes(&self) -> Result<Vec<MemberName>> {
        let live = self.panes()?.into_iter().filter(|pane| !pane.is_dead);
        Ok(live.filter_map(|pane| pane.member?.parse().ok()).collect())
    }

    fn can_reopen(&self, member: &MemberName) -> Result<bool> {
        Ok(self.pane_of(member)?.is_some())
    }

    /// Closing a pane ends the zoom of its neighbour, so this zooms the neighbour again.
    fn close_pane(&self, member: &MemberName) -> Result<()> {
        let panes = self.panes()?;
        let Some(pane) = panes.iter().find(|pane| pane.is_of(member)) else { return Ok(()) };
        let is_zoomed =
            |it: &&Pane| it.window.id == pane.window.id && it.window.is_zoomed && it.is_active;
        let zoomed = panes.iter().find(is_zoomed).filter(|it| it.id != pane.id);
        let kill = KillPane::new().target_pane(&pane.id).build();
        self.run([kill].into_iter().chain(zoomed.map(|it| zoom(&it.id))).collect()).map(drop)
    }

    fn select(&self, member: &MemberName) -> Result<bool> {
        let Some(pane) = self.pane_of(member)? else { return Ok(false) };
        self.run(show(&pane.id).into()).map(|_| true)
    }

    fn screen(&self, member: &MemberName, colours: bool) -> Result<Option<String>> {
        let Some(pane) = self.pane_of(member)? else { return Ok(None) };
        let capture = CapturePane::new().stdout().target_pane(pane.id);
        self.run(vec![if colours { capture.escape_sequences() } else { capture }.build()]).map(Some)
    }

    fn last_output(&self, member: &MemberName) -> Result<String> {
        let capture = self.pane_of(member)?.map(|pane| {
            let capture = CapturePane::new().stdout().join().start_line("-50");
            capture.target_pane(pane.id).build()
        });
        Ok(non_empty_lines(&self.run(Vec::from_iter(capture))?))
    }

    fn snapshot(&self, member: &MemberName) -> Result<Option<PaneSnapshot>> {
        let Some(pane) = self.pane_of(member)?.filter(|it| !it.is_dead) else { return Ok(None) };
        let is_typing = |client: &Client| match client.is_native {
            _ if client.pane != pane.id => false,
            // iTerm2 sends keys as commands, which tmux does not count as activity.
            true => terminal::is_person_typing(&self.state_dir, member, &pane.tty),
            false => jiff::Timestamp::now().as_second() - client.last_key <= TYPING_SECONDS,
        };
        let activity = match pane.is_in_mode {
            true => Some(UserActivity::Scrolling),
            false => self.clients()?.iter().any(is_typing).then_some(UserActivity::Typing),
        };
        let screen = self.run(vec![CapturePane::new().stdout().target_pane(&pane.id).build()])?;
        Ok(Some(PaneSnapshot { screen, activity }))
    }

    fn type_in(&self, member: &MemberName, keys: Keystrokes) -> Result<bool> {
        let Some(pane) = self.pane_of(member)? else { return Ok(false) };
        terminal::record_our_keys(&self.state_dir, member)?;
        let id = &pane.id;
        let keys = match keys {
            Keystrokes::Line(line) => command(&["send-keys", "-t", id, "-l", "--", line]),
            Keystrokes::Enter => command(&["send-keys", "-t", id, "Enter"]),
            Keystrokes::Escape => {
                self.run(vec![command(&["copy-mode", "-q", "-t", id])])?;
                command(&["send-keys", "-t", id, "Escape"])
            }
        };
        let send =
            script(&[keys, command(&["display", "-p", "-t", id, &row_format(&["pane_id"])])]);
        let is_free = "#{?#{||:#{pane_dead},#{pane_in_mode}},0,1}";
        let printed = self.run(vec![
            // If synchronize-panes were on, the keys would go to the neighbours too.
            set_option(Scope::Pane, id, "synchronize-panes", "off"),
            command(&["if-shell", "-F", "-t", id, is_free, &send]),
            command(&["set-option", "-pu", "-t", id, "synchronize-panes"]),
        ])?;
        Ok(!parse_rows::<1>(&printed).is_empty())
    }

    fn size(&self) -> Result<Option<Size>> {
        Ok(list_panes::window_size(&self.panes()?))
    }

    fn tile(&self, tiling: &TileRequest<'_>) -> Result<Option<&'static str>> {
        self.renderer().tile(tiling).map(|()| None)
    }

    fn renderer(&self) -> Box<dyn Renderer> {
        Box::new(renderer::TmuxRenderer::new(self.clone()))
    }

    fn is_native(&self, wanted: Option<bool>) -> bool {
        let is_attached = || {
            let terminals = self.terminals().or_log("list the terminals").unwrap_or_default();
            terminals.iter().any(|it| it.is_native)
        };
        wanted.unwrap_or_else(|| self.can_be_native()) || is_attached()
    }

    fn is_inside(&self) -> bool {
        self.is_inside_server()
    }

    fn attach(&self, native: Option<bool>, dashboard: &[String]) -> Result<Option<Attached>> {
        clients::attach(self, native, dashboard)
    }

    fn detach(&self) -> Result<usize> {
        clients::detach(self)
    }

    fn is_watched(&self) -> Result<bool> {
        Ok(!self.clients()?.is_empty())
    }

    /// Waits for a client to show the team, and puts `text` in its status line.
    fn greet(&self, text: &str) -> Result<()> {
        let client = os::poll(GREETING_TIMEOUT, || self.clients().ok()?.into_iter().next());
        // tmux sends iTerm2 no status line.
        let Some(client) = client.filter(|client| !client.is_native) else { return Ok(()) };
        // A message is a format, and versions differ in how often they expand it.
        let text = text.replace(['#', '%'], "_");
        let message = || DisplayMessage::new().delay(GREETING_MILLISECONDS).message(&text);
        // tmux 3.2 rejects a client's name here. Without one, it uses the last active client.
        self.run(vec![message().target_client(client.name).build()])
            .or_else(|_| self.run(vec![message().build()]))
            .map(drop)
    }
}
