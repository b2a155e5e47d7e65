//! `up` starts a team, or whatever part of it is not running. `restart` does that for one member.

use std::fs::File;

use anyhow::Result;

use super::recover::RecoveryKind;
use super::target::Target;
use super::{Lifecycle, Started};
use crate::model::{MemberSpec, Outcome, TeamName, limits, refuse};
use crate::os::Environment;
use crate::store::{START_TIMEOUT, Summary};
use crate::team::{Team, upgraded};

impl Lifecycle<'_> {
    pub fn up(&self) -> Result<Started> {
        let (request, caller) = (self.request, Environment::current());
        self.check_goal()?;
        let (mut target, _lock) =
            self.lock_target(|| Target::find(request, &self.registry, &caller))?;
        target.follow_teammate_mode(&caller)?;
        if request.continues && target.existing.is_none() {
            refuse!("{} has no run to continue", target.name; "leave out --continue to start one, or name another team with -t");
        }
        let Some(store) = target.existing.take() else { return self.start_new_run(&target, None) };
        let team = Team::enter(store, None, &caller)?;
        require_startable(&team, "up")?;
        if !request.continues && self.needs_new_run(&target, &team)? {
            return self.start_new_run(&target, Some(team));
        }
        if request.from.is_some() {
            refuse!("{} has a lead already", team.name(); "pass --fresh to archive it and start anew, or --name to start another team");
        }
        let target = target.keeping_adopted(team.record());
        self.recover(
            team,
            RecoveryKind::File(Box::new(self.new_record(&target)?), &target.plan.tasks),
        )
    }

    /// Recovers every team that was not brought down. Team files are not read, since nobody may be
    /// there to see what has changed in them.
    pub fn up_all(&self) -> Result<Vec<(TeamName, Result<Started>)>> {
        let recover = |name: &TeamName| -> Result<_> {
            let Some(store) = self.registry.open(name)? else { return Ok(None) };
            if store.record().archived || !store.peek_summary()?.should_run {
                return Ok(None);
            }
            let team = Team::enter(store, None, &Environment::current())?;
            team.require_person("up")?;
            team.exclusively(|team| match team.store.peek_summary()?.should_run {
                true => self.recover(team.clone(), RecoveryKind::AsItWas).map(Some),
                false => Ok(None),
            })
        };
        let names = self.registry.names()?.into_iter();
        Ok(names.filter_map(|name| Some((name.clone(), recover(&name).transpose()?))).collect())
    }

    /// Starts whoever is down, and gives the lead the request's goal as a further one. The team file
    /// is not read, since the user may be away from it.
    pub fn carry_on(&self, team: &Team) -> Result<Started> {
        self.check_goal()?;
        require_startable(team, "up")?;
        team.exclusively(|team| self.recover(team.clone(), RecoveryKind::AsItWas))
    }

    fn check_goal(&self) -> Result<()> {
        let goal = self.request.goal.as_deref().unwrap_or_default();
        limits::check_size("the goal", goal.len())?;
        if self.request.continues && goal.trim().is_empty() {
            refuse!("the goal is empty"; "say what the team is to do next, or run `paneteam up` to carry on");
        }
        Ok(())
    }

    /// Ends one member and starts it again, with its settings from the team file. It keeps its task
    /// and its mail, and its conversation too unless the request is `fresh`.
    pub fn restart(&self, team: &Team, member: &str) -> Result<Started> {
        require_startable(team, "restart")?;
        let MemberSpec { name, agent, .. } = team.spec().member(member)?;
        if !agent.has_pane() {
            refuse!("{name} runs elsewhere"; "if it is stopped, `paneteam join {name}` takes it back in");
        }
        team.exclusively(|team| {
            let planned =
                Target::of(team.store.clone(), None)?.keeping_adopted(team.record()).plan.spec;
            let spec = planned.find(name).map_or_else(|| team.spec().member(member), Ok)?;
            self.recover(team.clone(), RecoveryKind::Restart(Box::new(spec.clone())))
        })
    }

    /// Finds the target, and takes its start lock. Another `up` may create or change a team before
    /// we have the lock, and then the target is found again.
    pub(super) fn lock_target(
        &self,
        find: impl Fn() -> Result<Target>,
    ) -> Result<(Target, Option<File>)> {
        loop {
            let (names, mut target) = (self.registry.names()?, find()?);
            target.existing = target.existing.map(upgraded).transpose()?;
            if self.request.dry_run {
                return Ok((target, None));
            }
            let lock = self.registry.lock_start(&target.name, START_TIMEOUT)?;
            let is_unchanged = match &target.existing {
                Some(store) => {
                    store.finish_record_change();
                    store.is_current()
                }
                None => self.registry.names()? == names,
            };
            if is_unchanged {
                return Ok((target, Some(lock)));
            }
        }
    }

    /// Returns the team's summary. A dry run repairs nothing on the way.
    pub(super) fn summary_of(&self, team: &Team) -> Result<Summary> {
        if self.request.dry_run { team.store.peek_summary() } else { team.store.summary() }
    }

    /// A new goal is a new run. It ends an unfinished run only with `--fresh`.
    fn needs_new_run(&self, target: &Target, team: &Team) -> Result<bool> {
        let in_file = target.plan.spec.goal.as_ref();
        let changed_in_file =
            in_file.filter(|&goal| Some(goal) != team.record().file_goal.as_ref());
        let goal = self.request.goal.as_ref().or(changed_in_file);
        let has_new_goal = goal.is_some_and(|goal| Some(goal) != team.spec().goal.as_ref());
        if has_new_goal
            && !self.request.fresh
            && team.status().outcome(&self.summary_of(team)?)? != Some(Outcome::Completed)
        {
            refuse!(
                "{} {}", team.name(), if team.spec().goal.is_some() { "has not finished its last goal" } else { "is still starting, or has work left" };
                "pass --fresh to archive it and start on the new goal, or --goal with --continue to add to this run, or keep the old goal to carry on"
            );
        }
        Ok(has_new_goal || self.request.fresh)
    }
}

fn require_startable(team: &Team, command: &str) -> Result<()> {
    if team.record().archived {
        refuse!("{} is an archived run", team.name(); "start a new one with `paneteam up` in {}", team.record().folder.display());
    }
    team.require_person(command)
}
