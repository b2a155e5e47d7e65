//! Members on other hosts. This module is all that differs for them: it carries the calls of git,
//! of an adapter and of commands over `ssh`, to a paneteam there that makes the same calls.
//!
//! The machine with the team is its *home*, and `far` is what runs on the other host. Home starts
//! every connection, and treats all that comes back as the word of that one member.

mod adapter;
mod checkout;
mod command;
pub mod far;
mod far_worktree;
mod frames;
mod link;
mod member;
mod member_commands;
mod protocol;
mod session;
mod ssh;

pub use checkout::Checkout;
pub use command::{relay_command, was_cut_off};
pub use far_worktree::FarWorktree;
pub use link::{FarHost, OutOfReach};
pub use member::FarMember;
pub use member_commands::is_called_from_far_host;
pub use protocol::Place;
