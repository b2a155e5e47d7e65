//! Making the windows as the layout has them, and leaving alone what a person has arranged. No I/O.
//!
//! A window is the person's while it has sizes that they set or a pane that they added. Its members
//! stay in it, and it is not laid out. So is a member that they have moved out of our windows.

use tmux_interface::{JoinPane, TmuxCommand};

use super::moves::{moves, notation};
use super::panes::{show, zoom};
use super::survey::Pane;
use super::windows::{dress, lay_out};
use crate::display::Seating;
use crate::display::geometry::{self, Roster, Size};
use crate::model::{Area, Fill, TeamSpec};

/// What there is to tile.
pub struct Site<'a> {
    pub run: &'a str,
    pub panes: &'a [Pane],
    /// Panes that have just been made, each in a window of its own.
    pub new: &'a [String],
    pub size: Size,
    /// Output that includes the user's global hooks, which a window's own would hide.
    pub hooks: &'a str,
}

/// The size of the team's windows. tmux resizes the others only once they are shown.
pub fn live_size(panes: &[Pane]) -> Option<Size> {
    let rank = |pane: &&Pane| match &pane.window {
        _ if pane.is_dashboard() => 3,
        // In iTerm2 each window has a size of its own, and the first one counts.
        window if window.is_native() => 0,
        window if window.is_current => 1,
        _ => 2,
    };
    panes.iter().filter(|pane| pane.in_our_session).min_by_key(rank).map(|pane| pane.window.size)
}

impl<'a> Site<'a> {
    /// No commands if all is as it should be.
    pub fn tile(&self, seating: &Seating<'_>) -> Vec<TmuxCommand<'a>> {
        let is_new = |pane: &Pane| self.new.contains(&pane.id);
        let is_member = |pane: &Pane| seating.team.members.iter().any(|it| pane.is_of(&it.name));
        let has_guest = |window: &&[Pane]| !window.iter().all(is_member);
        let is_theirs = |window: &&[Pane]| {
            !seating.overrules && (window[0].window.is_by_hand || has_guest(window))
        };
        let is_ours = |window: &&[Pane]| {
            let has_member = window.iter().any(is_member);
            has_member
                && window[0].in_our_session
                && (window[0].window.is_ours || is_new(&window[0]))
        };
        let all = self.panes.chunk_by(|a, b| a.window.id == b.window.id).filter(is_ours);
        let Some(first) = all.clone().next() else { return Vec::new() };
        let (theirs, mut free): (Vec<_>, Vec<_>) = all.partition(is_theirs);
        let mut tree = seating.team.layout.tree();
        let mut commands = Vec::new();
        if is_theirs(&first) {
            tree = Area::of_all(geometry::overflow(&tree));
        }
        // One newcomer is squeezed in, if it would otherwise have a window to itself.
        if let ([[newcomer]], Some(last)) = (free.as_slice(), theirs.last())
            && is_new(newcomer)
            && tree.rest != Some(Fill::Single)
            && let Some(host) = roomiest(last, seating.team)
        {
            let join = JoinPane::new().detached().vertical().src_pane(&newcomer.id);
            commands.push(join.dst_pane(&host.id).build());
            free.clear();
        }
        free.sort_by_key(has_guest);
        let kept = free.iter().filter(|window| !has_guest(window)).count();
        let (names, panes): (Vec<_>, Vec<_>) = (seating.team.members.iter())
            .filter_map(|member| {
                let pane = free.iter().copied().flatten().find(|pane| pane.is_of(&member.name))?;
                Some((&member.name, pane.id.as_str()))
            })
            .unzip();
        let roster = Roster { members: &names, lead: seating.team.lead() };
        let cells = geometry::windows(&tree, roster, self.size);
        let wanted =
            cells.iter().map(|it| Vec::from_iter(it.members().iter().map(|&at| panes[at])));
        let wanted: Vec<_> = wanted.collect();
        let ids = |window: &&'a [Pane]| {
            window.iter().map(|pane| pane.id.as_str()).filter(|id| panes.contains(id)).collect()
        };
        let now: Vec<Vec<_>> = free.iter().map(ids).collect();
        commands.extend(moves(now.clone(), kept, &wanted, &first[0].session));
        let has_moved = !commands.is_empty();
        for (index, (cell, members)) in cells.iter().zip(&wanted).enumerate() {
            let window = free[..kept].get(index).map(|panes| &panes[0].window);
            let size = window.filter(|it| it.is_native()).map_or(self.size, |it| it.size);
            let own = (size != self.size).then(|| geometry::refit(cell, &tree, size)).flatten();
            let plan = notation(own.as_ref().unwrap_or(cell), &panes);
            // One that will not keep the size of the others would be tiled on and on.
            let is_done = window.is_some_and(|it| {
                let is_intact =
                    !it.is_by_hand && (!it.is_shaken || (it.size != self.size && own.is_none()));
                it.plan == plan && is_intact && now[index] == *members && !has_moved
            });
            if !window.is_some_and(|it| it.is_ours) {
                commands.extend(dress(members[0], self.run, seating.bell, self.hooks));
            }
            if !is_done {
                commands.extend(lay_out(members[0], plan));
            }
        }
        if !commands.is_empty() {
            commands.extend(self.restore_view(has_moved));
        }
        commands
    }

    /// Moving a pane can change which is shown, and any change ends a zoom.
    fn restore_view(&self, has_moved: bool) -> Vec<TmuxCommand<'a>> {
        let active = self.panes.iter().filter(|pane| pane.in_our_session && pane.is_active);
        let zoomed = active.clone().filter(|pane| pane.window.is_zoomed).map(|it| zoom(&it.id));
        let shown = active.filter(|pane| has_moved && pane.window.is_current);
        zoomed.chain(shown.flat_map(|pane| show(&pane.id))).collect()
    }
}

/// The member in the window that can best give up half its lines. The lead only if it is alone.
fn roomiest<'a>(window: &'a [Pane], team: &TeamSpec) -> Option<&'a Pane> {
    let members = window.iter().filter(|pane| pane.member.is_some());
    let is_hidden = |pane: &Pane| !(pane.window.is_zoomed && pane.is_active);
    let best = members.max_by_key(|it| (!it.is_of(team.lead()), is_hidden(it), it.lines));
    best.filter(|pane| is_hidden(pane) && geometry::has_room_for_two(pane.lines))
}
