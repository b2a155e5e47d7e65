//! Finds and ends a team's processes. We end only those that we can prove are ours.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Team;
use super::environment::{MEMBER, RUN};
use crate::model::{Address, MemberName, Process, ProcessId, refuse, text};
use crate::os::{self, applications, paths, process};
use crate::store::Store;

const RUNNER_COMMAND: &str = "runner";

impl Team {
    /// The command that runs `member`'s runner. Its arguments are also how that runner is recognised.
    pub(super) fn runner_command(
        &self,
        paneteam: &str,
        member: &MemberName,
    ) -> Result<Vec<String>> {
        let state_dir = paths::text(self.store.state_dir().to_owned())?;
        Ok(vec![paneteam.to_owned(), RUNNER_COMMAND.to_owned(), state_dir, member.to_string()])
    }

    /// Returns a test for the processes that provably belong to these members: their recorded
    /// programs, and whatever has inherited their environments.
    pub(super) fn owns(&self, members: &[MemberName]) -> impl Fn(&Process) -> bool + use<> {
        let programs: Vec<ProcessId> =
            members.iter().filter_map(|name| self.store.last_status(name)?.program).collect();
        let run = OsString::from(format!("{RUN}={}", self.record().run));
        let names: Vec<OsString> =
            members.iter().map(|member| format!("{MEMBER}={member}").into()).collect();
        let is_everyone = self.names().all(|name| members.contains(name));
        move |found| {
            let is_mark = |variables: &[OsString]| {
                variables.contains(&run)
                    && (is_everyone || names.iter().any(|name| variables.contains(name)))
            };
            programs.contains(&found.id) || applications::is_marked(found.id.pid, is_mark)
        }
    }

    /// Returns the member whose runner has this pid.
    pub(super) fn runner_of(&self, pid: u32) -> Option<MemberName> {
        runner_of(&self.store, pid).filter(|member| member.team.is_none()).map(|member| member.name)
    }

    /// Ends these members' runners, and then all that is provably theirs. Returns once all are gone,
    /// with whether the runners had left anything.
    pub(super) fn end_processes(&self, members: &[MemberName]) -> Result<bool> {
        let _endings =
            Vec::from_iter(members.iter().map(|it| self.store.note_ending_processes(it)));
        let is_theirs = self.owns(members);
        let is_runner = |pid| self.runner_of(pid).is_some_and(|member| members.contains(&member));
        let runners = members.iter().filter_map(|member| self.store.last_runner(member));
        runners.filter(|&pid| is_runner(pid)).for_each(process::hang_up);
        let have_ended =
            || (!members.iter().any(|member| self.store.is_alive(member))).then_some(());
        let grace = match os::poll(process::GRACE + Duration::from_secs(1), have_ended) {
            Some(()) => process::GRACE,
            None => Duration::ZERO,
        };
        let is_ours = |found: &Process| is_runner(found.id.pid) || is_theirs(found);
        let had_leftovers = !process::trees(is_ours).is_empty();
        let left = if had_leftovers { process::end_trees(grace, is_ours) } else { Vec::new() };
        if !left.is_empty() {
            let pids = text::list(left.iter().map(|process| process.pid));
            refuse!("these processes of the team would not end: {pids}"; "look at them with `ps`, and try again");
        }
        Ok(had_leftovers)
    }
}

/// Returns the state folder and the member's name, if the process has a runner's arguments.
fn runner_arguments(pid: u32) -> Option<(PathBuf, OsString)> {
    let [_, command, dir, member] = process::arguments(pid).try_into().ok()?;
    (command == RUNNER_COMMAND).then(|| (dir.into(), member))
}

/// Returns whether the process is a runner of any team, wherever its state is kept.
pub(super) fn is_runner(pid: u32) -> bool {
    runner_arguments(pid).is_some_and(|(dir, member)| dir.join("members").join(member).is_dir())
}

pub(super) fn runner_of(store: &Store, pid: u32) -> Option<Address> {
    let (dir, member) =
        runner_arguments(pid).filter(|(dir, _)| dir.parent() == store.state_dir().parent())?;
    let team = dir.file_name()?.to_str()?.parse().ok().filter(|team| team != store.name());
    Some(Address { name: member.to_str()?.parse().ok()?, team })
}
