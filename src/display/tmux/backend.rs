//! tmux as a [`Backend`]. What takes more than a command or two is in the files beside this one.

use anyhow::Result;
use tmux_interface::CapturePane;

use super::Tmux;
use super::canvas::Borders;
use super::panes::show;
use super::tiling::live_size;
use crate::display::geometry::Size;
use crate::display::scene::filled_lines;
use crate::display::{Arrangement, Attached, Backend, Canvas, Glance, Seating, Typed, Visit};
use crate::model::MemberName;

impl Backend for Tmux {
    fn open(&mut self, arrangement: &Arrangement<'_>) -> Result<Option<String>> {
        self.start(arrangement)
    }

    fn opens_in_view(&self) -> bool {
        false
    }

    fn close(&self) -> Result<()> {
        self.kill_panes()
    }

    fn seated(&self) -> Result<Vec<MemberName>> {
        let live = self.panes()?.into_iter().filter(|pane| !pane.is_dead);
        Ok(live.filter_map(|pane| pane.member?.parse().ok()).collect())
    }

    fn has_place(&self, member: &MemberName) -> Result<bool> {
        Ok(self.pane_of(member)?.is_some())
    }

    fn close_pane(&self, member: &MemberName) -> Result<()> {
        self.kill_pane(member)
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
        Ok(filled_lines(&self.run(Vec::from_iter(capture))?))
    }

    fn glance(&self, member: &MemberName) -> Result<Option<Glance>> {
        Tmux::glance(self, member)
    }

    fn type_in(&self, member: &MemberName, typed: Typed) -> Result<bool> {
        Tmux::type_in(self, member, typed)
    }

    fn size(&self) -> Result<Option<Size>> {
        Ok(live_size(&self.panes()?))
    }

    fn tile(&self, seating: &Seating<'_>) -> Result<Option<&'static str>> {
        self.canvas().tile(seating).map(|()| None)
    }

    fn canvas(&self) -> Box<dyn Canvas> {
        Box::new(Borders::new(self.clone()))
    }

    fn is_inside(&self) -> bool {
        Tmux::is_inside(self)
    }

    fn attach(&self, visit: &Visit) -> Result<Option<Attached>> {
        Tmux::attach(self, visit)
    }

    fn detach(&self) -> Result<usize> {
        Tmux::detach(self)
    }

    fn is_watched(&self) -> Result<bool> {
        Ok(!self.clients()?.is_empty())
    }

    fn greet(&self, text: &str) -> Result<()> {
        Tmux::greet(self, text)
    }
}
