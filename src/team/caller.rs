//! Works out which member, if any, the calling process belongs to.
//!
//! A process is a member's if it descends from that member's runner, or if its environment says so.
//! On its own team it acts only as that member.

use anyhow::Result;

use super::environment::{MEMBER, TEAM};
use super::handle::{Relation, Team};
use super::processes::{is_runner, runner_of};
use super::upgraded;
use crate::model::{Address, MemberName, refuse};
use crate::os::{Environment, log, process};
use crate::store::Store;

impl Team {
    /// Opens the team for the calling process, which asks to act as `acting`.
    pub(super) fn enter(store: Store, acting: Option<&str>, env: &Environment) -> Result<Self> {
        log::write_to(store.state_dir(), "user");
        let store = upgraded(store)?;
        let asked = acting.map(|name| store.spec().resolve(name)).transpose()?;
        let (caller, relation) = match (member_of(&store, env)?, asked) {
            (Some(Address { name, team: None }), Some(asked)) if asked != name => {
                refuse!("this process is {name}'s, and cannot act as {asked}"; "leave out --as")
            }
            (Some(Address { name, team: None }), _) => (name, Relation::Member),
            (other, asked) => (
                asked.unwrap_or_else(MemberName::user),
                other.map_or(Relation::User, Relation::OtherTeam),
            ),
        };
        log::write_to(store.state_dir(), caller.as_str());
        Ok(Self { store, caller, relation })
    }
}

/// Refuses a process that belongs to a member of any team.
pub fn require_outside_teams(command: &str) -> Result<()> {
    let env = Environment::current();
    if env.get(MEMBER).is_some_and(|name| name != MemberName::user().as_str())
        || process::ancestral_leaders().any(is_runner)
    {
        refuse!("a member cannot run `{command}`, since it acts as the user"; "ask the user to run it in a terminal of their own");
    }
    Ok(())
}

/// Returns the member, of this team or another, that the calling process belongs to.
fn member_of(store: &Store, env: &Environment) -> Result<Option<Address>> {
    // Any member's runner may carry a command from another host, so only its variables count.
    let leaders =
        process::ancestral_leaders().filter(|_| !crate::remote::is_called_from_far_host());
    let runners: Vec<_> = leaders.filter_map(|pid| runner_of(store, pid)).collect();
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
