//! Finds processes, and ends whole trees of them within a deadline.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getsid};

use super::system;
pub use super::system::{
    adopt_orphans, arguments, is_in_login_session, process, variables, working_folder,
};
use crate::model::{Process, ProcessId};

/// How long a program has to end by itself before it is killed.
pub const GRACE: Duration = Duration::from_secs(3);

/// Returns the leader of this process's session, then the session leader of that one's parent, and
/// so on. The first process in a pane is a session leader.
pub fn ancestral_leaders() -> impl Iterator<Item = u32> {
    let leader_of = |pid: u32| {
        let leader = getsid(Some(Pid::from_raw(pid.cast_signed()))).ok()?.as_raw().cast_unsigned();
        Some(leader).filter(|&leader| leader > 1)
    };
    // If a leader has exited, we continue from the parent that has adopted its children.
    let mut from = std::process::id();
    std::iter::from_fn(move || {
        let leader = leader_of(from)?;
        from = process(leader).or_else(|| process(from))?.parent;
        (from > 0).then_some(leader)
    })
}

/// Returns every process that `is_root` accepts, and its descendants, but never this process.
pub fn trees(is_root: impl Fn(&Process) -> bool) -> Vec<ProcessId> {
    let me = std::process::id();
    let others = system::processes().filter(|found| found.id.pid != me);
    let (mut found, rest): (Vec<_>, Vec<_>) = others.partition(is_root);
    let mut children: HashMap<u32, Vec<Process>> = HashMap::new();
    for child in rest {
        children.entry(child.parent).or_default().push(child);
    }
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|parent| parent.id.pid) {
        found.extend(children.remove(&parent).unwrap_or_default());
        next += 1;
    }
    found.into_iter().map(|found| found.id).collect()
}

/// Tells a process that its terminal is gone.
pub fn hang_up(pid: u32) {
    [Signal::SIGHUP, Signal::SIGCONT].into_iter().for_each(|it| signal(pid, it));
}

pub fn signal(pid: u32, signal: Signal) {
    match kill(Pid::from_raw(pid.cast_signed()), signal) {
        Ok(()) | Err(Errno::ESRCH) => {}
        Err(error) => tracing::warn!("could not signal process {pid}: {error}"),
    }
}

/// Kills whatever is left in the process group that `leader` has started.
pub fn kill_group(leader: u32) {
    let _is_empty = nix::sys::signal::killpg(Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
}

/// Sends SIGTERM to the [`trees`] of `is_root`, and SIGKILL after `grace`. Returns the processes
/// that are still alive.
pub fn end_trees(grace: Duration, is_root: impl Fn(&Process) -> bool) -> Vec<ProcessId> {
    let start = Instant::now();
    // We remember each process, because a child stops being a descendant if its parent ends first.
    let mut known = HashSet::new();
    let mut left = Vec::new();
    super::poll(grace + Duration::from_secs(5), || {
        left = trees(|candidate| known.contains(&candidate.id) || is_root(candidate));
        for id in &left {
            let signals: &[Signal] = match known.insert(id.clone()) {
                _ if start.elapsed() >= grace => &[Signal::SIGKILL],
                // A shell ignores SIGTERM but exits on SIGHUP. A stopped process needs SIGCONT to
                // handle either.
                true => &[Signal::SIGTERM, Signal::SIGHUP, Signal::SIGCONT],
                false => &[],
            };
            signals.iter().for_each(|&it| signal(id.pid, it));
        }
        left.is_empty().then_some(())
    });
    left
}

/// Says how a program has ended, as in "exited with status 1" or "was ended by SIGKILL".
pub fn describe_exit(exit: std::process::ExitStatus) -> String {
    use std::os::unix::process::ExitStatusExt;
    match exit.signal().and_then(|signal| Signal::try_from(signal).ok()) {
        Some(signal) => format!("was ended by {signal}"),
        None => format!("exited with status {}", exit.code().unwrap_or_default()),
    }
}
