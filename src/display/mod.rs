//! Where a team is shown: its panes, and the terminals that look at them.
//!
//! Nothing above this room knows which back end is in use.

mod backend;
mod geometry;
mod scene;
mod tmux;

pub use backend::{Arrangement, Attached, Backend, Canvas, Controls, Seating, Typed};
pub use geometry::{Roster, check_fit};
pub use scene::{Figure, Glance, Presence, Scene, colour};
pub use tmux::{PANE_VARIABLES, Tmux, current_pane, new_size};

/// One team's panes, wherever they are.
pub type Display = Box<dyn Backend>;
