//! Where a team is shown: its panes, and the terminals that look at them.

mod geometry;
mod scene;
mod tmux;

pub use geometry::{Roster, check_fit};
pub use scene::{Figure, Scene, colour};
pub use tmux::{
    Arrangement, Attached, Canvas, Controls, PANE_VARIABLES, Seating, Tmux, current_pane, new_size,
};
