//! Lays out a picture of the task graph, in which each task lies below all that it waited for.
//!
//! The boxes are HTML, so that the browser wraps a label in any script and makes its row as tall as
//! it has to be. Since those heights are unknown here, each arrow is drawn in pieces: one in each gap
//! between two rows, and one through each row that it passes.

use std::collections::{BTreeSet, HashMap};

use super::TaskId;

/// A picture of more tasks than this could not be read.
pub const MAX_TASKS: usize = 60;
const PER_ROW: usize = 4;
/// The style sheets have these too: the width of a box with its margins, and the height of a gap.
pub const CELL: usize = 224;
pub const GAP: usize = 34;
/// Arrows from different tasks that pass between the same two boxes keep apart by these offsets.
const TRACKS: [isize; 5] = [0, -7, 7, -3, 3];

pub struct Row {
    /// These are positions in the list that was laid out.
    pub tasks: Vec<usize>,
    /// The SVG path of the arrows in the gap above the row.
    pub above: String,
    /// The SVG path of the arrows that pass through the row.
    pub through: String,
}

/// The pieces of arrows in one row and in the gap above it, as SVG paths.
#[derive(Clone, Default)]
struct Pieces {
    above: BTreeSet<String>,
    through: BTreeSet<String>,
}

/// Takes each task with those that it waits for. Returns the rows, and the length of the longest.
pub fn lay_out(tasks: &[(TaskId, &[TaskId])]) -> (Vec<Row>, usize) {
    let index = |id: &TaskId| tasks.iter().position(|(other, _)| other == id);
    let blockers: Vec<Vec<_>> =
        tasks.iter().map(|(_, after)| after.iter().filter_map(index).collect()).collect();
    let rows = rows(&blockers);
    let widest = rows.iter().map(Vec::len).max().unwrap_or_default();
    let row = |(pieces, tasks): (Pieces, _)| Row {
        tasks,
        above: String::from_iter(pieces.above),
        through: String::from_iter(pieces.through),
    };
    (arrows(&rows, &blockers, widest).into_iter().zip(rows).map(row).collect(), widest)
}

/// Arranges the tasks in rows by depth, each near its blockers. The number of rounds is limited,
/// because another program can write a cycle.
fn rows(blockers: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut depths = vec![0; blockers.len()];
    for _ in blockers {
        for (task, own) in blockers.iter().enumerate() {
            depths[task] = own.iter().map(|&it| depths[it] + 1).max().unwrap_or_default();
        }
    }
    let mut order: Vec<_> = (0..blockers.len()).collect();
    order.sort_by_key(|&task| depths[task]);
    let (mut rows, mut across) = (Vec::new(), vec![0; blockers.len()]);
    for level in order.chunk_by_mut(|&a, &b| depths[a] == depths[b]) {
        level.sort_by_key(|&task| {
            let sum: usize = blockers[task].iter().map(|&it| across[it]).sum();
            sum.checked_div(blockers[task].len())
        });
        for row in level.chunks(PER_ROW) {
            let place = |at| 100 * (2 * at + PER_ROW - row.len());
            for (at, &task) in row.iter().enumerate() {
                across[task] = place(at);
            }
            rows.push(row.to_vec());
        }
    }
    rows
}

/// An arrow that passes a row runs between its boxes. One that would lead upwards is part of a
/// cycle, and is not drawn.
fn arrows(rows: &[Vec<usize>], blockers: &[Vec<usize>], widest: usize) -> Vec<Pieces> {
    let left = |down: usize, across: usize| {
        ((widest - rows[down].len()) * CELL / 2 + across * CELL).cast_signed()
    };
    let mut places = vec![(0, 0); blockers.len()];
    for (down, row) in rows.iter().enumerate() {
        for (across, &task) in row.iter().enumerate() {
            places[task] = (down, left(down, across).midpoint(left(down, across + 1)));
        }
    }
    let bend = |from, to| format!("M{from} 0C{from} 20 {to} 6 {to} {}V{GAP}", GAP - 7);
    let mut pieces = vec![Pieces::default(); rows.len()];
    let mut tracks = HashMap::<_, HashMap<_, _>>::new();
    for (own, &(last, end)) in blockers.iter().zip(&places) {
        for &blocker in own.iter().filter(|&&it| places[it].0 < last) {
            let (first, mut x) = places[blocker];
            for down in first + 1..last {
                let lanes = (0..=rows[down].len()).map(|across| left(down, across));
                let lane = lanes.min_by_key(|it| (it.abs_diff(x), it.abs_diff(end))).unwrap_or(x);
                let taken = tracks.entry((down, lane)).or_default();
                let free = TRACKS[taken.len() % TRACKS.len()];
                let track = lane + *taken.entry(blocker).or_insert(free);
                pieces[down].above.insert(bend(x, track));
                pieces[down].through.insert(format!("M{track} 0V{GAP}"));
                x = track;
            }
            let head = format!("M{end} {GAP}m-4 -6l4 6l4 -6");
            pieces[last].above.extend([bend(x, end), head]);
        }
    }
    pieces
}
