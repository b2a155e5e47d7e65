//! The kinds of work that are measured. Each module says how, and what its floor is.

mod agents;
mod border;
mod dashboard;
mod diff;
mod handover;
mod history;
mod hooks;
#[cfg(target_os = "linux")]
mod hosts;
mod idle;
mod import;
mod journal;
mod landing;
mod mcp;
mod osascript;
mod plugins;
mod ready;
mod recover;
mod review;
mod scale;
mod send;
mod senders;
mod snapshots;
mod spawn;
mod start;
mod status;
mod sync;
mod tasks;
mod tokens;
mod wake;
mod web;
mod worktrees;

use crate::table::Line;

/// A name for the command line, and the measurement.
pub type Row = (&'static str, fn() -> Vec<Line>);

pub const ALL: &[Row] = &[
    ("sync", sync::measure),
    ("send", send::measure),
    ("senders", senders::measure),
    ("wake", wake::measure),
    ("agents", agents::measure),
    ("start", start::measure),
    ("plugins", plugins::measure),
    ("osascript", osascript::measure),
    ("spawn", spawn::measure),
    ("handover", handover::measure),
    ("border", border::measure),
    ("mcp", mcp::measure),
    ("hooks", hooks::measure),
    ("tasks", tasks::measure),
    ("import", import::measure),
    ("journal", journal::measure),
    ("recover", recover::measure),
    ("history", history::measure),
    ("scale", scale::measure),
    ("status", status::measure),
    ("dashboard", dashboard::measure),
    ("review", review::measure),
    ("web", web::measure),
    ("idle", idle::measure),
    ("tokens", tokens::measure),
    ("diff", diff::measure),
    #[cfg(target_os = "linux")]
    ("hosts", hosts::measure),
    // Last, since the disk is slow for minutes after their files have been deleted.
    ("landing", landing::measure),
    ("worktrees", worktrees::measure),
    ("ready", ready::measure),
    ("snapshots", snapshots::measure),
];

/// These are paired with the last release, and take about five minutes together.
pub const AGAINST_RELEASE: &[Row] = &[
    ("send", send::against_release),
    ("senders", senders::against_release),
    ("wake", wake::against_release),
    ("start", start::against_release),
    ("spawn", spawn::against_release),
    ("handover", handover::against_release),
    ("border", border::against_release),
    ("mcp", mcp::against_release),
    ("hooks", hooks::against_release),
    ("tasks", tasks::against_release),
    ("status", status::against_release),
    ("scale", scale::against_release),
];

/// These are slow, so they are paired with the release only when they are named.
pub const SLOW_AGAINST_RELEASE: &[Row] = &[
    ("agents", agents::against_release),
    ("recover", recover::against_release),
    ("history", history::against_release),
    ("dashboard", dashboard::against_release),
    ("worktrees", worktrees::against_release),
];
