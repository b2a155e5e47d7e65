//! Whose process this is.
//!
//! A process is a member's if it descends from that member's runner, or if its environment says so.
//! On its own team it acts only as that member.

use std::ffi::OsString;

use anyhow::Result;

use super::environment::{MEMBER, RUN, TEAM};
use super::{Relation, Team};
use crate::model::{MemberName, ProcessId, refuse};
use crate::os::process::{self, Process};
use crate::os::{Environment, paths};
use crate::store::{Registry, Store};

const RUNNER_COMMAND: &str = "runner";

impl Team {
    /// The team for the calling process, which asks to act as `acting`.
    pub(super) fn enter(store: Store, acting: Option<&str>, env: &Environment) -> Result<Self> {
        let asked = acting.map(|name| store.spec().resolve(name)).transpose()?;
        let (caller, relation) = match (member_of(&store, env)?, asked) {
            (Some(member), Some(asked)) if asked != member => {
                refuse!("this process is {member}'s, and cannot act as {asked}"; "leave out --as")
            }
            (Some(member), _) => (member, Relation::Member),
            (None, asked) => (asked.unwrap_or_else(MemberName::user), Relation::Outsider),
        };
        Ok(Self { store, caller, relation })
    }

    pub(super) fn require_person(&self, command: &str) -> Result<()> {
        if self.relation != Relation::Outsider {
            refuse!("{} cannot run `{command}` on its own team", self.caller; "ask the user to run it");
        }
        Ok(())
    }

    /// Like [`Self::require_person`], and also refuses whoever acts as a member from outside.
    pub(super) fn require_user(&self, command: &str) -> Result<()> {
        if !self.caller.is_user() {
            refuse!("{} cannot use `{command}`", self.caller; "ask the user to do it");
        }
        Ok(())
    }

    /// Runs `work` on the team as it is now, while nobody else starts, stops or adds a member.
    pub(super) fn exclusively<T>(&self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Registry::of(&self.store)
            .exclusively(|| work(&mut Self { store: self.store.reopen()?, ..self.clone() }))
    }

    /// The command that runs `member`'s runner. Its arguments are also how that runner is recognised.
    pub(super) fn runner_command(
        &self,
        paneteam: &str,
        member: &MemberName,
    ) -> Result<Vec<String>> {
        let state_dir = paths::text(self.store.state_dir().to_owned())?;
        Ok(vec![paneteam.to_owned(), RUNNER_COMMAND.to_owned(), state_dir, member.to_string()])
    }

    /// A test for the processes that are provably these members': their recorded programs, and
    /// whatever has inherited their environments.
    pub(super) fn owns(&self, members: &[MemberName]) -> impl Fn(&Process) -> bool + use<> {
        let programs: Vec<ProcessId> =
            members.iter().filter_map(|name| self.store.last_status(name)?.program).collect();
        let run = OsString::from(format!("{RUN}={}", self.record().run));
        let names: Vec<OsString> =
            members.iter().map(|member| format!("{MEMBER}={member}").into()).collect();
        let is_everyone = self.names().all(|name| members.contains(name));
        move |found| {
            let is_marked = || {
                let variables = process::variables(found.id.pid);
                variables.contains(&run)
                    && (is_everyone || names.iter().any(|name| variables.contains(name)))
            };
            programs.contains(&found.id) || is_marked()
        }
    }

    /// The member whose runner this process is.
    pub(super) fn runner_of(&self, pid: u32) -> Option<MemberName> {
        runner_of(&self.store, pid)
    }
}

fn member_of(store: &Store, env: &Environment) -> Result<Option<MemberName>> {
    if let Some(member) = process::ancestral_leaders().find_map(|pid| runner_of(store, pid)) {
        return Ok(Some(member));
    }
    let is_this_team =
        env.get(TEAM).is_none_or(|team| team.eq_ignore_ascii_case(store.name().as_str()));
    let named = env
        .get(MEMBER)
        .filter(|_| is_this_team)
        .map(|name| store.spec().resolve(&name.to_string_lossy()));
    Ok(named.transpose()?.filter(|name| !name.is_user()))
}

fn runner_of(store: &Store, pid: u32) -> Option<MemberName> {
    match process::arguments(pid).as_slice() {
        [_, command, dir, member] if command == RUNNER_COMMAND && dir == store.state_dir() => {
            member.to_str()?.parse().ok()
        }
        _ => None,
    }
}
