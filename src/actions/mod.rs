//! What a person can do to a team from the dashboard or the web page, and the words that they are
//! told in return.

mod action;
mod merge_check;
mod seen;

pub use action::Action;
pub use merge_check::MergeCheck;
pub use seen::SeenChange;
