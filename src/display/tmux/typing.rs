//! Typing into a member's pane, and seeing first whether a person is busy there.

use std::path::Path;

use anyhow::Result;
use tmux_interface::CapturePane;

use super::Tmux;
use super::clients::Client;
use super::run::{row, rows, script, words};
use crate::display::keyboard::Keyboard;
use crate::display::{Glance, Presence, Typed};
use crate::model::MemberName;

/// For how many seconds after a key a person is taken to be typing.
const KEY_PAUSE: i64 = 3;

impl Tmux {
    pub(super) fn glance(&self, member: &MemberName) -> Result<Option<Glance>> {
        let Some(pane) = self.pane_of(member)?.filter(|it| !it.is_dead) else { return Ok(None) };
        let is_typing = |client: &Client| match client.is_native {
            _ if client.pane != pane.id => false,
            // Its keys come as commands, which tmux does not count.
            true => Keyboard(self.dir.clone()).is_in_use(member, Path::new(&pane.tty)),
            false => jiff::Timestamp::now().as_second() - client.last_key <= KEY_PAUSE,
        };
        let person = match pane.is_in_mode {
            true => Some(Presence::Scrolling),
            false => self.clients()?.iter().any(is_typing).then_some(Presence::Typing),
        };
        let screen = self.run(vec![CapturePane::new().stdout().target_pane(&pane.id).build()])?;
        Ok(Some(Glance { screen, person }))
    }

    pub(super) fn type_in(&self, member: &MemberName, typed: Typed) -> Result<bool> {
        let Some(pane) = self.pane_of(member)? else { return Ok(false) };
        Keyboard(self.dir.clone()).note_ours(member)?;
        let id = &pane.id;
        let keys = match typed {
            Typed::Line(line) => words(&["send-keys", "-t", id, "-l", "--", line]),
            Typed::Enter => words(&["send-keys", "-t", id, "Enter"]),
        };
        let send = script(&[keys, words(&["display", "-p", "-t", id, &row(&["pane_id"])])]);
        let is_free = "#{?#{||:#{pane_dead},#{pane_in_mode}},0,1}";
        let printed = self.run(vec![
            // Or the keys would go to its neighbours too.
            words(&["set-option", "-p", "-t", id, "synchronize-panes", "off"]),
            words(&["if-shell", "-F", "-t", id, is_free, &send]),
            words(&["set-option", "-pu", "-t", id, "synchronize-panes"]),
        ])?;
        Ok(!rows::<1>(&printed).is_empty())
    }
}
