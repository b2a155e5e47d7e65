//! What a display says of a team, and what it sees in a pane.

use crate::model::{Counts, MemberName, State, TaskId};

/// Of a terminal's 256, those of a middle brightness, which can be read on light and on dark.
const COLOURS: [u8; 8] = [33, 166, 35, 134, 37, 168, 136, 103];

/// The colour of the member with this position in the team.
pub fn colour(position: usize) -> u8 {
    COLOURS[position % COLOURS.len()]
}

pub struct Scene {
    pub figures: Vec<Figure>,
    pub tasks: Counts,
    /// Those who need a person, the most urgent first.
    pub needy: Vec<MemberName>,
}

pub struct Figure {
    pub name: MemberName,
    pub state: State,
    pub reason: Option<String>,
    pub paused: bool,
    pub task: Option<(TaskId, String)>,
}

pub struct Glance {
    /// Plain text, one line a row.
    pub screen: String,
    pub person: Option<Presence>,
}

/// What a person is doing in a pane. Nothing tells when it ends, so look again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Presence {
    Typing,
    Scrolling,
}
