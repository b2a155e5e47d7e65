//! Reaches the members that run on other hosts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Team;
use super::environment::{MEMBER, RUN, TEAM};
use super::handle::Relation;
use crate::agent;
use crate::model::transcript::Entry;
use crate::model::{Conversation, HostName, MemberName, MemberSpec, TeamName};
use crate::os::{self, Environment, paths, process};
use crate::remote::{FarHost, FarMember, Place};

impl Team {
    /// Returns the host of the worktree `place`, if that is not this machine.
    pub(super) fn host_of(&self, place: &MemberName) -> Option<&HostName> {
        self.record().repo.as_ref()?.hosts.get(place)
    }

    /// `ssh` runs with the variables `env`.
    fn far_host(&self, name: &HostName, env: Environment) -> FarHost {
        let (runtime_dir, is_for_runner) =
            (self.record().runtime_dir.clone(), self.relation == Relation::Runner);
        FarHost { name: name.clone(), env, runtime_dir, is_for_runner }
    }

    /// Returns `None` if the worktree `place` is on this machine.
    pub(super) fn far_member(&self, place: &MemberName) -> Option<FarMember> {
        let (repo, host) = (self.record().repo.as_ref()?, self.host_of(place)?);
        let mut identity = BTreeMap::from(
            [(TEAM, self.name().as_str()), (MEMBER, place.as_str()), (RUN, &self.record().run)]
                .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        let mut variables = self.spec().find(place).map_or_default(|it| it.env.clone());
        variables.extend(identity.clone());
        identity.insert(paths::STATE_VARIABLE.into(), self.state_root().display().to_string());
        let machine = nix::unistd::gethostname().unwrap_or_default();
        let origin = xxh3_64(format!("{machine:?}{}", repo.common.display()).as_bytes());
        let folder = TeamName::from_any(
            &repo.top.file_name().unwrap_or_default().to_string_lossy(),
            "project",
        );
        let place = Place {
            project: format!("{folder}-{:08x}", origin as u32),
            worktrees_at_home: repo.home.clone(),
            member: place.clone(),
            branch: self.branch_of(place),
            run: self.record().run.clone(),
            variables,
        };
        Some(FarMember { host: self.far_host(host, self.own_environment()), place, identity })
    }

    /// Returns a command that runs `command` where the worktree `place` is.
    pub(super) fn command_at(&self, place: &MemberName, command: Command) -> Command {
        self.far_member(place).map(|far| far.command(&command)).unwrap_or(command)
    }

    pub(super) fn read_conversation(
        &self,
        conversation: &Conversation,
        spec: &MemberSpec,
        env: &Environment,
    ) -> Result<Vec<Entry>> {
        match self.far_member(&spec.name) {
            Some(far) => far.read_conversation(
                conversation,
                &MemberSpec { folder: self.workplace(spec), ..spec.clone() },
            ),
            None => agent::read_conversation(conversation, spec, env),
        }
    }

    /// Ends whatever is left of the team on other hosts. Returns a note on each that it cannot reach.
    pub(super) fn end_far_processes(&self) -> Vec<String> {
        let hosts = BTreeSet::from_iter(self.record().repo.iter().flat_map(|it| it.hosts.values()));
        let notes = os::in_threads(hosts.len(), &Vec::from_iter(hosts), |name| {
            let host = self.far_host(name, Environment::current());
            let ended =
                host.end_processes(vec![format!("{RUN}={}", self.record().run)], process::GRACE);
            host.disconnect();
            ended.err().map(|error| {
                format!("{error:#}; what runs there ends by itself within 30 s of losing its link")
            })
        });
        notes.into_iter().flatten().collect()
    }
}
