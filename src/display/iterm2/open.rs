//! Giving members panes: a whole new window in one call, or panes among those that there are.

use anyhow::Result;
use serde_json::json;

use super::osascript::{LONG_PATIENCE, command_line};
use super::splits::{self, Host, Room, Step};
use super::{Extent, Iterm2, Pane, Seats};
use crate::display::geometry::{Axis, Roster, Size};
use crate::display::scene::label;
use crate::display::{Arrangement, new_size};
use crate::model::{Area, Layout, MemberName};

/// A new window is no smaller than this, which fits a laptop's screen.
const ROOMY: Size = Size { width: 160, height: 45 };

pub fn window_size() -> Size {
    let Size { width, height } = new_size();
    Size { width: width.max(ROOMY.width), height: height.max(ROOMY.height) }
}

impl Iterm2 {
    pub(super) fn start(&self, arrangement: &Arrangement<'_>) -> Result<Option<String>> {
        let (team, starts) = (arrangement.seating.team, &arrangement.starts);
        let (mut seats, size, tree) =
            (self.seats().unwrap_or_default(), window_size(), team.layout.tree());
        let members: Vec<_> = starts.iter().map(|(member, _)| *member).collect();
        let roster = Roster { members: &members, lead: team.lead() };
        let rooms = self.rooms(&seats, roster)?;
        let is_whole = rooms.is_empty();
        let steps = match is_whole {
            true => splits::lay_out(&tree, roster, size),
            false => splits::squeeze_in(&tree, roster, rooms, size),
        };
        let describe = |Step { member, split }: &Step<'_>| -> Result<_> {
            let words = starts.iter().find(|(it, _)| it == member).map(|(_, words)| words);
            Ok(json!({
                "command": command_line(words.map_or(&[], Vec::as_slice))?,
                "title": label(team, member),
                "beside": split.as_ref().map(|(host, _)| host),
                "sideways": matches!(split, Some((_, Axis::Columns))),
            }))
        };
        let stale = members.iter().filter_map(|member| Some(&seats.panes.get(*member)?.id));
        let request = json!({
            "steps": steps.iter().map(describe).collect::<Result<Vec<_>>>()?,
            "ids": seats.ids(),
            "stale": Vec::from_iter(stale),
            "lead": steps.iter().position(|step| step.member == team.lead()),
            "columns": size.width,
            "rows": size.height,
        });
        let panes: Vec<Pane> = self.osascript.ask_within(LONG_PATIENCE, "open", request)?;
        if is_whole {
            seats = Seats { layout: team.layout.clone(), ..Seats::default() };
        }
        seats.panes.extend(steps.iter().map(|step| step.member.clone()).zip(panes));
        self.save(&seats)?;
        let is_resized = is_whole && matches!(team.layout, Layout::Own { .. }) && has_sizes(&tree);
        Ok(is_resized.then(|| {
            "iTerm2 gives neighbouring panes the same size, so the layout's sizes do not hold"
                .to_owned()
        }))
    }

    /// The open panes of the members that are not in `roster`. It takes no call if there are none.
    fn rooms(&self, seats: &Seats, roster: Roster<'_>) -> Result<Vec<Room>> {
        let stays = |member: &MemberName| !roster.members.contains(&member);
        let open = if seats.panes.keys().any(stays) { self.survey(seats)? } else { Vec::new() };
        let room = |(member, Extent { columns, rows }): (MemberName, Extent)| Room {
            host: Host::Pane(seats.panes[&member].id.clone()),
            // With its divider and its title.
            size: Size { width: columns + 1, height: rows + 1 },
            is_leads: member == *roster.lead,
        };
        Ok(open.into_iter().filter(|(member, _)| stays(member)).map(room).collect())
    }
}

fn has_sizes(area: &Area) -> bool {
    area.size.is_some() || area.parts().iter().any(has_sizes)
}
