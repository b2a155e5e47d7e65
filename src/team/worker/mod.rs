//! `Worker` makes a runner's changes to the team, on behalf of its member.

mod budget;
mod claims;
mod confinement;
mod dev_server;
mod fresh_start;
mod gates;
mod handle;
mod host;
mod launch_env;
mod loop_guard;
mod publish;
mod question;
mod restart_and_exit;
mod set_aside;
mod spare_requests;
mod turn_end;
mod worktree;

pub use gates::GateJob;
pub use handle::Worker;
pub use launch_env::LaunchEnv;
