//! The safety net of a shared checkout: snapshots of its uncommitted files, and the way back.
//!
//! Snapshots belong to the checkout and not to a team, so they outlive `rm`. A team keeps only a
//! ledger, from which it tells the user's work from its members'.

mod capture;
mod checkout;
mod guard;
mod handle;
mod ledger_file;
mod removal;
mod restore;
mod stash;
mod wiped;

pub use checkout::SharedCheckout;
pub use handle::Snapshots;
pub use restore::Restored;
