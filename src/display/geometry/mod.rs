//! Who goes in which window, and where in it. No I/O.
//!
//! A member's room includes the border above it, which holds its label, and the one to its right.

mod cells;
#[cfg(test)]
mod tests;

pub use cells::{Axis, Cell, Content, SMALLEST, Size};

use crate::model::{Area, Fill, Layout, MemberName, Refusal, refuse};
use cells::Shape;

/// Those who are to be placed.
#[derive(Clone, Copy)]
pub struct Roster<'a> {
    pub members: &'a [&'a MemberName],
    pub lead: &'a MemberName,
}

/// One cell for each window, whose members are positions in the roster. The first window has the
/// tree, if that fits, and those who are left share further windows evenly.
pub fn windows(tree: &Area, roster: Roster<'_>, size: Size) -> Vec<Cell> {
    let mut left: Vec<_> = (0..roster.members.len()).collect();
    let first = if tree.rest.is_some() { None } else { first_window(tree, roster, size).ok() };
    let mut windows = Vec::from_iter(first.flatten());
    let placed: Vec<_> = windows.iter().flat_map(Cell::members).collect();
    left.retain(|member| !placed.contains(member));
    let (fill, whole) = (overflow(tree), Cell::whole(size));
    let mut left = left.as_slice();
    for windows_left in (1..=left.len().div_ceil(whole.capacity(fill))).rev() {
        let (these, others) = left.split_at(left.len().div_ceil(windows_left));
        windows.push(whole.filled(fill, these));
        left = others;
    }
    windows
}

/// One of the windows after the first, for a size of its own. `None` if its members do not fit.
pub fn refit(window: &Cell, tree: &Area, size: Size) -> Option<Cell> {
    let (members, fill, whole) = (window.members(), overflow(tree), Cell::whole(size));
    (members.len() <= whole.capacity(fill)).then(|| whole.filled(fill, &members))
}

/// How the windows after the first are filled.
pub fn overflow(tree: &Area) -> Fill {
    tree.rest.unwrap_or(Fill::Grid)
}

/// Refuses a user's layout whose places cannot all be readable. A built-in one gives way to a grid.
pub fn check_fit(layout: &Layout, roster: Roster<'_>, size: Size) -> Result<(), Refusal> {
    let Layout::Own { file, tree } = layout else { return Ok(()) };
    if let Err(least) = first_window(tree, roster, size) {
        refuse!(
            "{file} does not fit: it needs a window of {}x{}, and this one is {}x{}",
            least.width - 1, least.height, size.width, size.height;
            "enlarge the terminal, or use fewer splits; a pane takes at least {} columns and {} lines",
            SMALLEST.width - 1, SMALLEST.height
        );
    }
    Ok(())
}

/// Whether a pane with this many lines can be halved.
pub fn has_room_for_two(lines: usize) -> bool {
    lines + 1 >= 2 * SMALLEST.height
}

/// `None` if nobody has a place in the tree. The error is the room that it would take.
fn first_window(tree: &Area, roster: Roster<'_>, size: Size) -> Result<Option<Cell>, Size> {
    let leaves = tree.leaves();
    let is_named = |member| leaves.iter().any(|leaf| leaf.names(member));
    let holds = |leaf: &Area, member| {
        leaf.names(member) || (leaf.lead && member == roster.lead && !is_named(member))
    };
    let occupants = |leaf: &Area| {
        let is_there = |&index: &usize| match (leaf.rest, roster.members[index]) {
            (Some(_), member) => !leaves.iter().any(|leaf| holds(leaf, member)),
            (None, member) => holds(leaf, member),
        };
        (0..roster.members.len()).filter(is_there).collect()
    };
    let Some(shape) = Shape::of(tree, &occupants) else { return Ok(None) };
    let (least, whole) = (shape.least(), Cell::whole(size));
    if least.width > whole.size.width || least.height > whole.size.height {
        return Err(least);
    }
    Ok(Some(shape.lay_out(&whole)))
}
