//! The kinds of work that are measured. Each module says how, and what its floor is.

mod border;
mod dashboard;
mod handover;
mod history;
mod idle;
mod mcp;
mod recover;
mod send;
mod spawn;
mod start;
mod status;
mod sync;
mod tasks;
mod wake;

use crate::table::Line;

/// A name for the command line, and the measurement.
type Row = (&'static str, fn() -> Vec<Line>);

pub const ALL: [Row; 14] = [
    ("send", send::measure),
    ("wake", wake::measure),
    ("start", start::measure),
    ("spawn", spawn::measure),
    ("handover", handover::measure),
    ("border", border::measure),
    ("mcp", mcp::measure),
    ("tasks", tasks::measure),
    ("recover", recover::measure),
    ("history", history::measure),
    ("status", status::measure),
    ("dashboard", dashboard::measure),
    ("idle", idle::measure),
    ("sync", sync::measure),
];
