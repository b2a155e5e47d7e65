//! What runs on another host. It keeps no state of the team's, and listens on no network.

mod call_home;
mod command;
mod folders;
mod follower;
mod home;
mod pane;
mod program;
mod serve;
mod worktree;

pub use call_home::call_home;
pub use pane::run_in_pane;
pub use serve::serve;
