//! Turning a layout into splits, which are all that scripting has. No I/O.
//!
//! iTerm2 puts a new pane after the one that is split, and gives neighbours the same size. It cannot
//! move a pane, so a member that comes alone takes part of the roomiest.

use serde::Serialize;

use crate::display::geometry::{self, Axis, Cell, Content, Roster, SMALLEST, Size};
use crate::model::{Area, Fill, MemberName};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Host {
    /// The pane that an earlier step has made.
    Step(usize),
    Pane(String),
}

#[derive(Debug, PartialEq)]
pub struct Step<'a> {
    pub member: &'a MemberName,
    /// `None` for a tab of its own.
    pub split: Option<(Host, Axis)>,
}

/// A member's pane that can be split.
pub struct Room {
    pub host: Host,
    pub size: Size,
    pub is_leads: bool,
}

/// The whole layout, one tab for each of its windows.
pub fn lay_out<'a>(tree: &Area, roster: Roster<'a>, size: Size) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    for cell in geometry::windows(tree, roster, size) {
        steps.push(Step { member: roster.members[cell.members()[0]], split: None });
        divide(&cell, steps.len() - 1, roster, &mut steps);
    }
    steps
}

/// The pane of the step `first` fills `cell`. All of its parts are made before any is divided.
fn divide<'a>(cell: &Cell, first: usize, roster: Roster<'a>, steps: &mut Vec<Step<'a>>) {
    let Content::Split(axis, parts) = &cell.content else { return };
    let mut firsts = vec![first];
    for (before, part) in parts[1..].iter().enumerate() {
        let split = Some((Host::Step(firsts[before]), *axis));
        firsts.push(steps.len());
        steps.push(Step { member: roster.members[part.members()[0]], split });
    }
    parts.iter().zip(firsts).for_each(|(part, first)| divide(part, first, roster, steps));
}

/// Places the members of `roster` among the panes that there are, in a window of `size`.
pub fn squeeze_in<'a>(
    tree: &Area,
    roster: Roster<'a>,
    mut rooms: Vec<Room>,
    size: Size,
) -> Vec<Step<'a>> {
    let fill = tree.leaves().iter().find_map(|leaf| leaf.rest).unwrap_or(Fill::Grid);
    let keeps_lead_apart = tree.leaves().iter().any(|leaf| leaf.lead);
    let mut steps = Vec::new();
    for &member in roster.members {
        let is_leads = member == roster.lead;
        let is_spared = |room: &Room| keeps_lead_apart && room.is_leads;
        let is_alone = rooms.len() == 1;
        let choices =
            rooms.iter_mut().filter(|room| is_alone || !is_spared(room)).filter_map(|room| {
                let is_apart = keeps_lead_apart && (is_leads || room.is_leads);
                let axis = if is_apart && !tree.columns.is_empty() {
                    axis(Fill::Columns, room.size)
                } else {
                    axis(fill, room.size)
                };
                Some((axis?, room))
            });
        // Of equals the last, so that members come in order.
        let best = choices.max_by_key(|(_, room)| room.size.width * room.size.height);
        let (split, size) = best.map_or((None, size), |(axis, room)| {
            room.size = room.size.with_length(axis, room.size.along(axis) / 2);
            (Some((room.host.clone(), axis)), room.size)
        });
        rooms.push(Room { host: Host::Step(steps.len()), size, is_leads });
        steps.push(Step { member, split });
    }
    steps
}

/// How to halve a pane so that both halves can be read, if it can be done.
fn axis(fill: Fill, Size { width, height }: Size) -> Option<Axis> {
    let columns = (width >= 2 * SMALLEST.width).then_some(Axis::Columns);
    let rows = (height >= 2 * SMALLEST.height).then_some(Axis::Rows);
    match fill {
        Fill::Single => None,
        Fill::Columns => columns,
        Fill::Rows => rows,
        // A character is about twice as high as it is wide, and text wants width.
        Fill::Grid if width > 3 * height => columns.or(rows),
        Fill::Grid => rows.or(columns),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Layout;
    use crate::model::properties::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_member_gets_one_pane_beside_one_that_is_there(
            layout in prop::sample::select(&["lead-left", "grid", "columns", "rows", "focus"][..]),
            count in 1..40usize, width in 80..300usize, height in 23..80usize, is_whole: bool,
        ) {
            let names: Vec<MemberName> = (0..count).map(|it| format!("m{it}").parse().unwrap()).collect();
            let (tree, size) = (Layout::built_in(layout).unwrap().tree(), Size { width, height });
            let roster = Roster { members: &Vec::from_iter(&names), lead: &names[0] };
            let steps = match is_whole {
                true => lay_out(&tree, roster, size),
                false => squeeze_in(&tree, roster, Vec::new(), size),
            };
            prop_assert_eq!(steps.len(), count);
            prop_assert!(names.iter().all(|name| steps.iter().any(|step| step.member == name)));
            for (at, step) in steps.iter().enumerate() {
                let is_there = matches!(step.split, Some((Host::Step(host), _)) if host < at);
                prop_assert!(step.split.is_none() || (is_there && layout != "focus"));
            }
        }
    }
}
