//! iTerm2 as a [`Backend`].

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::open::window_size;
use super::titles::Titles;
use super::{Iterm2, Pane};
use crate::display::geometry::Size;
use crate::display::scene::filled_lines;
use crate::display::{
    Arrangement, Attached, Backend, Canvas, Glance, Presence, Seating, Typed, Visit,
};
use crate::model::{MemberName, refuse};
use crate::os::files;

#[derive(Deserialize)]
struct Contents {
    lines: Vec<String>,
    /// iTerm2 is in front, with its keys going to this pane.
    focused: bool,
}

impl Contents {
    fn screen(&self) -> String {
        self.lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

impl Iterm2 {
    /// The screen, and this many lines from `above` it.
    fn read(&self, member: &MemberName, above: usize) -> Result<Option<(Pane, Contents)>> {
        self.ask_pane(member, "read", json!({ "above": above }))
    }

    fn close_all(&self, ids: &[&str]) -> Result<()> {
        if ids.is_empty() { Ok(()) } else { self.osascript.ask("close", json!({ "ids": ids })) }
    }
}

impl Backend for Iterm2 {
    fn open(&mut self, arrangement: &Arrangement<'_>) -> Result<Option<String>> {
        self.start(arrangement)
    }

    fn opens_in_view(&self) -> bool {
        true
    }

    fn close(&self) -> Result<()> {
        self.close_all(&self.seats().unwrap_or_default().ids())?;
        files::remove_file(&self.file)
    }

    fn seated(&self) -> Result<Vec<MemberName>> {
        Ok(self.survey(&self.seats()?)?.into_iter().map(|(member, _)| member).collect())
    }

    /// A pane closes with its runner, so its member comes back beside any other.
    fn has_place(&self, _: &MemberName) -> Result<bool> {
        Ok(!self.seated()?.is_empty())
    }

    fn close_pane(&self, member: &MemberName) -> Result<()> {
        let mut seats = self.seats()?;
        let Some(pane) = seats.panes.remove(member) else { return Ok(()) };
        // First, since this process may be in it.
        let _found_closed_later = self.save(&seats);
        self.close_all(&[&pane.id])
    }

    fn select(&self, member: &MemberName) -> Result<bool> {
        Ok(self.ask_pane::<bool>(member, "show", json!({}))?.is_some())
    }

    fn screen(&self, member: &MemberName, _colours: bool) -> Result<Option<String>> {
        Ok(self.read(member, 0)?.map(|(_, contents)| contents.screen()))
    }

    fn last_output(&self, member: &MemberName) -> Result<String> {
        Ok(self.read(member, 50)?.map(|(_, it)| filled_lines(&it.screen())).unwrap_or_default())
    }

    /// Scripting cannot see that a pane is scrolled.
    fn glance(&self, member: &MemberName) -> Result<Option<Glance>> {
        Ok(self.read(member, 0)?.map(|(pane, contents)| {
            let is_typing = contents.focused && self.keyboard.is_in_use(member, &pane.tty);
            Glance { screen: contents.screen(), person: is_typing.then_some(Presence::Typing) }
        }))
    }

    fn type_in(&self, member: &MemberName, typed: Typed) -> Result<bool> {
        self.keyboard.note_ours(member)?;
        let text = match typed {
            Typed::Line(line) => line,
            Typed::Enter => "\r",
        };
        Ok(self.ask_pane::<bool>(member, "write", json!({ "text": text }))?.is_some())
    }

    /// A layout is only ever given to a new window.
    fn size(&self) -> Result<Option<Size>> {
        Ok(Some(window_size()))
    }

    fn tile(&self, seating: &Seating<'_>) -> Result<Option<&'static str>> {
        let is_due = self.seats()?.layout != seating.team.layout && !self.seated()?.is_empty();
        Ok(is_due.then_some(
            "iTerm2 lets no script move a pane, so the layout holds from the next start",
        ))
    }

    fn canvas(&self) -> Box<dyn Canvas> {
        Box::new(Titles::new(self.clone()))
    }

    fn is_inside(&self) -> bool {
        true
    }

    fn attach(&self, visit: &Visit) -> Result<Option<Attached>> {
        if visit.native == Some(true) {
            refuse!("--cc is for tmux, and this team has iTerm2's own panes"; "leave it out, or run `paneteam down` and then `paneteam up --display tmux`");
        }
        let is_there: bool = self.osascript.ask("raise", json!({ "ids": self.seats()?.ids() }))?;
        Ok(is_there.then_some(Attached::Switched))
    }

    fn detach(&self) -> Result<usize> {
        refuse!(
            "detaching needs tmux: this team has iTerm2's own panes, and ends when they close";
            "hide its window, or run `paneteam down` and then `paneteam up --display tmux`"
        )
    }

    fn is_watched(&self) -> Result<bool> {
        let focused: Option<String> = self.osascript.ask("focused", json!({}))?;
        let seats = self.seats()?;
        Ok(focused.is_some_and(|id| seats.ids().contains(&id.as_str())))
    }

    /// There is no status line, and the person's own terminal has been told.
    fn greet(&self, _: &str) -> Result<()> {
        Ok(())
    }
}
