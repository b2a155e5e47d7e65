//! What a world needs of the operating system: a network of its own, and a sure way to tell its
//! processes from everyone else's.
//!
//! A process is a world's if it carries the world's mark in its environment or descends from one
//! that does. Names never count, so nothing of the person who runs the tests can be ended.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
mod platform;

use std::collections::HashSet;

pub(crate) use platform::Isolation;

/// A live process of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    /// The program and its arguments, joined by spaces.
    pub command: String,
}

/// A live process that may or may not be the world's.
struct Candidate {
    process: Process,
    marked: bool,
}

/// The processes of the world whose environment holds `mark`, a `NAME=value` entry.
pub(crate) fn processes(isolation: &Isolation, mark: &str) -> Vec<Process> {
    let candidates = platform::candidates(isolation, mark);
    let mut ours = HashSet::new();
    loop {
        let known = ours.len();
        for candidate in &candidates {
            if candidate.marked || ours.contains(&candidate.process.parent) {
                ours.insert(candidate.process.pid);
            }
        }
        if ours.len() == known {
            break;
        }
    }
    candidates
        .into_iter()
        .map(|each| each.process)
        .filter(|each| ours.contains(&each.pid))
        .collect()
}
