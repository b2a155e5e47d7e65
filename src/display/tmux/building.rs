//! Working out which tmux commands give each member its pane, in the roster's order. No I/O.

use tmux_interface::{NewWindow, RespawnPane, SelectLayout, SplitWindow, TmuxCommand};

use super::run::row;
use super::{Pane, Seat};
use crate::display::pages::Page;
use crate::model::Layout;

/// Commands that make a pane for the seat with this position, and print its id.
pub type Step = (usize, Vec<TmuxCommand<'static>>);

/// The panes of one arrangement as they come to be.
pub struct Building<'a> {
    pub seats: &'a [Seat<'a>],
    /// Each seat's pane, if it has one in a window of ours.
    pub panes: Vec<Option<String>>,
    /// The seats that still need a pane.
    pub missing: Vec<bool>,
}

impl<'a> Building<'a> {
    /// Also returns the commands that start programs anew in panes that are still there.
    pub fn new(seats: &'a [Seat<'a>], found: &[Pane]) -> (Self, Vec<TmuxCommand<'static>>) {
        let mut building = Self { seats, panes: Vec::new(), missing: Vec::new() };
        let mut respawns = Vec::new();
        for (index, seat) in seats.iter().enumerate() {
            let pane = found.iter().find(|pane| pane.is_of(seat.member));
            building.panes.push(pane.filter(|pane| pane.in_our_window).map(|pane| pane.id.clone()));
            building.missing.push(pane.is_none() && seat.start.is_some());
            if let Some(pane) = pane.filter(|_| seat.start.is_some()) {
                respawns.push(building.starting(
                    index,
                    RespawnPane::new().kill().target_pane(pane.id.clone()).build(),
                ));
            }
        }
        (building, respawns)
    }

    pub fn place(&mut self, seat: usize, pane: String) {
        self.panes[seat] = Some(pane);
        self.missing[seat] = false;
    }

    pub fn starting<'c>(&self, seat: usize, mut command: TmuxCommand<'c>) -> TmuxCommand<'c> {
        for word in self.seats[seat].start.iter().flatten() {
            command.push_param(word.clone());
        }
        command
    }

    /// A new window for each page that has no pane to split.
    pub fn windows(&self, pages: &[Page], session: &str) -> Vec<Step> {
        let bare = pages
            .iter()
            .filter(|page| self.panes[page.members.clone()].iter().all(Option::is_none));
        let firsts = bare.filter_map(|page| page.members.clone().find(|&seat| self.missing[seat]));
        let window = NewWindow::new()
            .detached()
            .target_window(session.to_owned())
            .window_name("team")
            .print()
            .format(row(&["pane_id"]));
        firsts.map(|seat| (seat, vec![self.starting(seat, window.clone().build())])).collect()
    }

    /// Splits that leave each window's panes in the roster's order. A new pane goes right after
    /// the one that is split, so those who share a predecessor are added last to first.
    pub fn splits(&self, pages: &[Page]) -> Vec<Step> {
        let mut steps = Vec::new();
        for Page { members, .. } in pages {
            let Some(first) = members.clone().find(|&seat| self.panes[seat].is_some()) else {
                continue;
            };
            for seat in (members.start..first)
                .chain((first..members.end).rev())
                .filter(|&seat| self.missing[seat])
            {
                let neighbour = self.panes[first..=seat.max(first)]
                    .iter()
                    .flatten()
                    .next_back()
                    .cloned()
                    .unwrap_or_default();
                let split = SplitWindow::new()
                    .detached()
                    .target_pane(neighbour.clone())
                    .print()
                    .format(row(&["pane_id"]));
                let split = if seat < first { split.before() } else { split };
                // Tiled first, or the pane may be too small to split.
                steps.push((
                    seat,
                    vec![lay_out(neighbour, Layout::Grid), self.starting(seat, split.build())],
                ));
            }
        }
        steps
    }
}

pub fn lay_out(pane: String, layout: Layout) -> TmuxCommand<'static> {
    let name = match layout {
        Layout::LeadLeft => "main-vertical",
        Layout::Grid => "tiled",
    };
    SelectLayout::new().target_pane(pane).layout_name(name).build()
}
