//! Members on other hosts, each of which is a real `sshd` in namespaces of its own.

mod agents;
mod faults;
mod input;
mod work;

use testkit::{Host, World, until, until_true};

use crate::support::*;
use crate::worktrees::{Worktrees, gate, repository};

/// A member on `host` that runs this script for each task. `$task` is the task's id.
fn far_exec(name: &str, host: &str, script: &str) -> String {
    exec(name, &format!("task=$PANETEAM_TASK; {script}"))
        + &format!("host = '{host}'\nself_claim = true\n")
}

/// Waits until the host has this file in its home folder, and returns what it holds.
#[track_caller]
fn await_far_file(host: &Host<'_>, name: &str) -> String {
    let read = || std::fs::read_to_string(host.home().join(name)).ok();
    until(&format!("the host's file {name}"), || read().filter(|text| text.ends_with('\n')))
}

#[track_caller]
fn await_reason(world: &World, member: &str, parts: &[&str]) -> serde_json::Value {
    until(&format!("{member} to say {parts:?}"), || {
        let found = world.member(member);
        let reason = found["reason"].as_str().unwrap_or_default();
        parts.iter().all(|part| reason.contains(part)).then_some(found)
    })
}
