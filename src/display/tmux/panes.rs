//! One member's pane at a time.

use anyhow::Result;
use tmux_interface::{
    CapturePane, KillPane, RespawnPane, SelectLayout, SelectPane, SelectWindow, SetOption,
};

use super::run::set;
use super::{LABEL_OPTION, Pane, Tmux};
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
        let respawn = self.pane_of(member)?.map(|pane| {
            let mut respawn = RespawnPane::new().kill().target_pane(pane.id).build();
            for word in command {
                respawn.push_param(word);
            }
            respawn
        });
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
        let window = SelectWindow::new().target_window(&id).build();
        self.run(vec![window, SelectPane::new().target_pane(&id).build()]).map(|_| true)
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

    /// Closes the member's pane, and shares its room among its neighbours.
    pub fn close_pane(&self, member: &MemberName) -> Result<()> {
        let panes = self.panes()?;
        let Some(pane) = panes.iter().find(|pane| pane.is_of(member)) else { return Ok(()) };
        let neighbour = panes.iter().find(|it| it.window == pane.window && it.id != pane.id);
        // With no layout named, tmux applies the window's last one again.
        let retile = neighbour
            .filter(|_| pane.in_our_window)
            .map(|neighbour| SelectLayout::new().target_pane(&neighbour.id).build());
        let kill = KillPane::new().target_pane(&pane.id).build();
        self.run([kill].into_iter().chain(retile).collect()).map(drop)
    }

    /// Shows on the borders who leads now.
    pub fn mark_lead(&self, lead: &MemberName) -> Result<()> {
        let panes = self.panes()?;
        let labels = panes.iter().filter_map(|pane| {
            let label = label(pane.member.as_ref()?, pane.is_of(lead));
            Some(set(SetOption::new().pane(), &pane.id, LABEL_OPTION, label))
        });
        self.run(labels.collect()).map(drop)
    }

    fn pane_of(&self, member: &MemberName) -> Result<Option<Pane>> {
        Ok(self.panes()?.into_iter().find(|pane| pane.is_of(member)))
    }
}

pub(super) fn label(member: &str, leads: bool) -> String {
    if leads && member != "lead" { format!("{member} (lead)") } else { member.to_owned() }
}

impl Pane {
    pub(super) fn is_of(&self, member: &MemberName) -> bool {
        self.member.as_deref() == Some(member.as_str())
    }
}
