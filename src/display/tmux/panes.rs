//! One member's pane at a time.

use anyhow::Result;
use tmux_interface::{CapturePane, KillPane, RespawnPane, SelectWindow, TmuxCommand};

use super::Tmux;
use super::open::starting;
use super::run::words;
use super::survey::Pane;
use crate::model::MemberName;

impl Tmux {
    /// The members whose panes have a program running in them.
    pub fn seated(&self) -> Result<Vec<MemberName>> {
        let live = self.panes()?.into_iter().filter(|pane| !pane.is_dead);
        Ok(live.filter_map(|pane| pane.member?.parse().ok()).collect())
    }

    pub fn has_pane(&self, member: &MemberName) -> Result<bool> {
        Ok(self.pane_of(member)?.is_some())
    }

    /// Starts `command` in the member's pane, if it has one.
    pub fn respawn(&self, member: &MemberName, command: &[String]) -> Result<()> {
        let respawn = self
            .pane_of(member)?
            .map(|pane| starting(RespawnPane::new().kill().target_pane(pane.id).build(), command));
        self.run(Vec::from_iter(respawn)).map(drop)
    }

    /// `None` if the member has no pane.
    pub fn screen(&self, member: &MemberName, colours: bool) -> Result<Option<String>> {
        let Some(pane) = self.pane_of(member)? else { return Ok(None) };
        let capture = CapturePane::new().stdout().target_pane(pane.id);
        self.run(vec![if colours { capture.escape_sequences() } else { capture }.build()]).map(Some)
    }

    /// Makes the member's pane the current one of its session. False if it has none.
    pub fn select(&self, member: &MemberName) -> Result<bool> {
        let Some(Pane { id, .. }) = self.pane_of(member)? else { return Ok(false) };
        self.run(show(&id).into()).map(|_| true)
    }

    /// The last lines that the member's pane has shown, without the empty ones.
    pub fn last_output(&self, member: &MemberName) -> Result<String> {
        let capture = self.pane_of(member)?.map(|pane| {
            let capture = CapturePane::new().stdout().join().start_line("-50");
            capture.target_pane(pane.id).build()
        });
        let screen = self.run(Vec::from_iter(capture))?;
        Ok(Vec::from_iter(screen.lines().map(str::trim_end).filter(|it| !it.is_empty())).join("\n"))
    }

    /// Closes the member's pane, which would end the zoom of a neighbour.
    pub fn close_pane(&self, member: &MemberName) -> Result<()> {
        let panes = self.panes()?;
        let Some(pane) = panes.iter().find(|pane| pane.is_of(member)) else { return Ok(()) };
        let is_zoomed =
            |it: &&Pane| it.window.id == pane.window.id && it.window.is_zoomed && it.is_active;
        let zoomed = panes.iter().find(is_zoomed).filter(|it| it.id != pane.id);
        let kill = KillPane::new().target_pane(&pane.id).build();
        self.run([kill].into_iter().chain(zoomed.map(|it| zoom(&it.id))).collect()).map(drop)
    }

    fn pane_of(&self, member: &MemberName) -> Result<Option<Pane>> {
        Ok(self.panes()?.into_iter().find(|pane| pane.is_of(member)))
    }
}

/// Makes the pane the current one of its session. A zoomed window stays zoomed.
pub fn show(pane: &str) -> [TmuxCommand<'_>; 2] {
    [SelectWindow::new().target_window(pane).build(), words(&["select-pane", "-Z", "-t", pane])]
}

/// Zooms the pane, unless its window is zoomed.
pub fn zoom(pane: &str) -> TmuxCommand<'static> {
    let zoom = format!("resize-pane -Z -t {pane}");
    words(&["if-shell", "-F", "-t", pane, "#{?window_zoomed_flag,0,1}", &zoom])
}
