//! Whose process this is.
//!
//! A process is a member's if it descends from that member's runner, or if its environment says so.
//! On its own team it acts only as that member.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::environment::{MEMBER, RUN, TEAM};
use super::{Relation, Team};
use crate::model::{Address, MemberName, ProcessId, refuse};
use crate::os::process::{self, Process};
use crate::os::{Environment, paths};
use crate::store::{Registry, Store};

const RUNNER_COMMAND: &str = "runner";

impl Team {
    /// The team for the calling process, which asks to act as `acting`.
    pub(super) fn enter(store: Store, acting: Option<&str>, env: &Environment) -> Result<Self> {
        let asked = acting.map(|name| store.spec().resolve(name)).transpose()?;
        let (caller, relation) = match (member_of(&store, env)?, asked) {
            (Some(Address { name, team: None }), Some(asked)) if asked != name => {
                refuse!("this process is {name}'s, and cannot act as {asked}"; "leave out --as")
            }
            (Some(Address { name, team: None }), _) => (name, Relation::Member),
            (other, asked) => (
                asked.unwrap_or_else(MemberName::user),
                other.map_or(Relation::Outsider, Relation::Neighbour),
            ),
        };
        Ok(Self { store, caller, relation })
    }

    pub(super) fn for_runner(store: Store, member: &MemberName) -> Self {
        Self { store, caller: member.clone(), relation: Relation::Runner }
    }

    pub(super) fn require_person(&self, command: &str) -> Result<()> {
        if matches!(self.relation, Relation::Member | Relation::Runner) {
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
        runner_of(&self.store, pid).filter(|member| member.team.is_none()).map(|member| member.name)
    }
}

/// The member of this team or of one beside it that the calling process belongs to.
fn member_of(store: &Store, env: &Environment) -> Result<Option<Address>> {
    let runners: Vec<_> =
        process::ancestral_leaders().filter_map(|pid| runner_of(store, pid)).collect();
    if let Some(nearest) = runners.into_iter().min_by_key(|member| member.team.is_some()) {
        return Ok(Some(nearest));
    }
    let [team, name] = [TEAM, MEMBER].map(|it| env.get(it).map(|value| value.to_string_lossy()));
    let Some(name) = name else { return Ok(None) };
    let member = match team.filter(|team| !team.eq_ignore_ascii_case(store.name().as_str())) {
        Some(team) => Address::try_from(format!("{name}@{team}")).ok(),
        None => Some(store.spec().resolve(&name)?.into()),
    };
    Ok(member.filter(|member| !member.name.is_user()))
}

fn runner_of(store: &Store, pid: u32) -> Option<Address> {
    let [_, command, dir, member] = process::arguments(pid).try_into().ok()?;
    let dir = Some(Path::new(&dir))
        .filter(|dir| command == RUNNER_COMMAND && dir.parent() == store.state_dir().parent())?;
    let team = dir.file_name()?.to_str()?.parse().ok().filter(|team| team != store.name());
    Some(Address { name: member.to_str()?.parse().ok()?, team })
}
