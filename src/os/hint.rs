//! The next step that goes with an error.

use super::{files, lock};
use crate::model::Refusal;

/// Returns the next step that a person should take about an error, if one is known.
pub fn hint(error: &anyhow::Error) -> Option<&str> {
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        Some(&refusal.hint)
    } else if error.is::<lock::LockBusy>() {
        Some("let that process finish or end it, and try again; `fg` continues one under Ctrl+Z")
    } else if files::is_full(error) {
        Some("free some disk space, and try again")
    } else {
        error.is::<std::io::Error>().then_some("check that path and its permissions, and try again")
    }
}

/// Returns the error's words and its next step, for another process to show.
pub fn as_refusal(error: &anyhow::Error) -> Refusal {
    Refusal::new(format!("{error:#}"), hint(error).unwrap_or("mend that, and try again"))
}
