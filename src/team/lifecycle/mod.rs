//! Creating a team, bringing it back, and removing it.

mod adopt;
mod choose_display;
mod create;
mod findings;
mod initial_tasks;
mod reconcile;
mod recover;
mod remove;
mod request;
mod target;
mod trial;
mod up;

pub(super) use choose_display::wanted_display;
pub(super) use findings::repair;
pub use findings::{Finding, RecoveryAction};
pub use request::{Lifecycle, Request, Started};
pub(super) use target::Target;
