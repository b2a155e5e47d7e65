//! Where a team is shown: its panes, and the terminals that look at them.

mod pages;
mod tmux;

pub use tmux::{Arrangement, Attached, PANE_VARIABLES, Seat, Tmux, current_pane};
