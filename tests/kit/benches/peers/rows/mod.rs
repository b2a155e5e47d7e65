//! The kinds of work that are measured. Each module says how, and what its floor is.

mod agents;
mod border;
mod dashboard;
mod handover;
mod history;
mod hooks;
mod idle;
mod mcp;
mod osascript;
mod recover;
mod scale;
mod send;
mod senders;
mod spawn;
mod start;
mod status;
mod sync;
mod tasks;
mod wake;
mod worktrees;

use crate::table::Line;

/// A name for the command line, and the measurement.
type Row = (&'static str, fn() -> Vec<Line>);

pub const ALL: &[Row] = &[
    ("sync", sync::measure),
    ("send", send::measure),
    ("senders", senders::measure),
    ("wake", wake::measure),
    ("agents", agents::measure),
    ("start", start::measure),
    ("osascript", osascript::measure),
    ("spawn", spawn::measure),
    ("handover", handover::measure),
    ("border", border::measure),
    ("mcp", mcp::measure),
    ("hooks", hooks::measure),
    ("tasks", tasks::measure),
    ("recover", recover::measure),
    ("history", history::measure),
    ("scale", scale::measure),
    ("status", status::measure),
    ("dashboard", dashboard::measure),
    ("idle", idle::measure),
    // Last, since the disk is slow for minutes after its files have been deleted.
    ("worktrees", worktrees::measure),
];
