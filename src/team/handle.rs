//! An open team, and who is acting on it.

use anyhow::Result;

use crate::model::{Address, MemberName, TeamName, TeamSpec, refuse};
use crate::store::{Change, Record, Registry, START_TIMEOUT, Store};

#[derive(Clone)]
pub struct Team {
    pub(super) store: Store,
    pub(super) caller: MemberName,
    pub(super) relation: Relation,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Relation {
    /// The user, or a script of theirs.
    User,
    /// The process belongs to this member of another team. It may start and run a team as the user
    /// would, but its mail carries its own name, and it cannot answer prompts.
    OtherTeam(Address),
    /// A member's program, or something that it started.
    Member,
    Runner,
}

impl Team {
    pub fn name(&self) -> &TeamName {
        self.store.name()
    }

    pub fn spec(&self) -> &TeamSpec {
        self.store.spec()
    }

    pub fn record(&self) -> &Record {
        self.store.record()
    }

    pub fn caller(&self) -> &MemberName {
        &self.caller
    }

    pub fn caller_is_ai(&self) -> bool {
        self.spec().find(&self.caller).is_some_and(|member| member.agent.is_ai())
    }

    /// Returns whether its members and rules are still as they were when it was opened.
    pub fn is_current(&self) -> bool {
        self.store.is_current()
    }

    /// Returns whether any member's runner is running.
    pub fn is_up(&self) -> bool {
        self.names().any(|member| self.store.is_alive(member))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &MemberName> {
        self.spec().members.iter().map(|member| &member.name)
    }

    /// Returns whether the caller may change other members' tasks.
    pub fn directs(&self) -> bool {
        self.caller.is_user() || self.caller == *self.spec().lead()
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

    /// Returns the team with the members and rules that it has now.
    pub fn refreshed(&self) -> Result<Self> {
        let mut team = self.clone();
        team.store.refresh().map(|()| team)
    }

    /// Replaces the record. `also` adds to the same change, and is given the team with the new
    /// record.
    pub(super) fn update_record_and(
        &mut self,
        record: Record,
        also: impl Fn(&Self, &mut Change<'_>) -> Result<()>,
    ) -> Result<()> {
        let next = Self { store: self.store.with_record(record.clone()), ..self.clone() };
        self.store.update_record_and(record, |change| also(&next, change))
    }

    /// Runs `work` on the team as it is now, while nobody else starts, stops or adds a member.
    pub(super) fn exclusively<T>(&self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = Registry::of(&self.store).lock_start(self.name(), START_TIMEOUT)?;
        self.store.finish_record_change();
        work(&mut Self { store: self.store.reopen()?, ..self.clone() })
    }
}
