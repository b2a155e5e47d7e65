//! One member's pane at a time.

use anyhow::Result;
use tmux_interface::{KillPane, SelectWindow, TmuxCommand};

use super::Tmux;
use super::run::words;
use super::survey::Pane;
use crate::model::MemberName;

impl Tmux {
    /// Closes the member's pane, which would end the zoom of a neighbour.
    pub(super) fn kill_pane(&self, member: &MemberName) -> Result<()> {
        let panes = self.panes()?;
        let Some(pane) = panes.iter().find(|pane| pane.is_of(member)) else { return Ok(()) };
        let is_zoomed =
            |it: &&Pane| it.window.id == pane.window.id && it.window.is_zoomed && it.is_active;
        let zoomed = panes.iter().find(is_zoomed).filter(|it| it.id != pane.id);
        let kill = KillPane::new().target_pane(&pane.id).build();
        self.run([kill].into_iter().chain(zoomed.map(|it| zoom(&it.id))).collect()).map(drop)
    }

    pub(super) fn pane_of(&self, member: &MemberName) -> Result<Option<Pane>> {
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
