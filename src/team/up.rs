//! `up`: starts a team, or whatever part of it is not running.

use anyhow::Result;

use super::environment::Context;
use super::founding::{record, start};
use super::resume::{Wish, resume};
use super::target::Target;
use super::{Request, Started, Team};
use crate::model::{MemberSpec, Outcome, TeamName, limits, refuse};
use crate::os::Environment;
use crate::store::{Registry, Summary};

pub fn up(request: &Request) -> Result<Started> {
    limits::check_size("the goal", request.goal.as_ref().map_or(0, String::len))?;
    prepared(request, |registry, context| {
        let caller = Environment::current();
        let mut target = Target::find(request, registry, &caller)?;
        target.follow_teammate_mode(&caller)?;
        let Some(store) = target.existing.take() else {
            return start(request, &target, None, registry, context);
        };
        let team = Team::enter(store, None, &caller)?;
        team.require_startable("up")?;
        if starts_anew(request, &target, &team)? {
            return start(request, &target, Some(team), registry, context);
        }
        if request.from.is_some() {
            refuse!("{} has a lead already", team.name(); "pass --fresh to archive it and start anew, or --name to start another team");
        }
        let target = target.keeping_adopted(team.record());
        let wish = Wish::File(Box::new(record(request, &target, context)?), &target.plan.tasks);
        team.on_display(request, context, |team| resume(team, wish, request, context))
    })
}

/// Recovers every team that was not brought down, as it was started: nobody may be there to see
/// what has changed in its file.
pub fn up_all(request: &Request) -> Result<Vec<(TeamName, Result<Started>)>> {
    prepared(request, |registry, context| {
        let recover = |name: &TeamName| -> Result<_> {
            let Some(store) = registry.open(name)? else { return Ok(None) };
            if store.record().archived || !store.peek_summary()?.should_run {
                return Ok(None);
            }
            let team = Team::enter(store, None, &Environment::current())?;
            team.require_person("up")?;
            team.on_display(request, context, |team| resume(team, Wish::AsItWas, request, context))
                .map(Some)
        };
        let names = registry.names()?.into_iter();
        Ok(names.filter_map(|name| Some((name.clone(), recover(&name).transpose()?))).collect())
    })
}

impl Team {
    /// Ends one member and starts it again, with its settings from the team file. It keeps its task
    /// and its mail, and unless `request` is `fresh` its conversation.
    pub fn restart(self, member: &str, request: &Request) -> Result<Started> {
        self.require_startable("restart")?;
        let MemberSpec { name: member, agent, .. } = self.spec().member(member)?.clone();
        if !agent.has_pane() {
            refuse!("{member} runs elsewhere"; "if it is stopped, `paneteam join {member}` takes it back in");
        }
        prepared(request, |_, context| {
            let team = Self { store: self.store.reopen()?, ..self };
            let planned =
                Target::of(team.store.clone(), None)?.keeping_adopted(team.record()).plan.spec;
            let spec = match planned.find(&member) {
                Some(spec) => spec,
                None => team.spec().member(member.as_str())?,
            };
            let wish = Wish::Restart(Box::new(spec.clone()));
            team.on_display(request, context, |team| resume(team, wish, request, context))
        })
    }

    /// A dry run repairs nothing.
    pub(super) fn summary_for(&self, request: &Request) -> Result<Summary> {
        if request.dry_run { self.store.peek_summary() } else { self.store.summary() }
    }

    fn require_startable(&self, command: &str) -> Result<()> {
        if self.record().archived {
            refuse!("{} is an archived run", self.name(); "start a new one with `paneteam up` in {}", self.record().folder.display());
        }
        self.require_person(command)
    }
}

/// Runs `work` with no other start or stop under way.
pub(super) fn prepared<T>(
    request: &Request,
    work: impl FnOnce(&Registry, &Context) -> Result<T>,
) -> Result<T> {
    let (registry, context) = (Registry::new(&Environment::current())?, Context::of_caller()?);
    if request.dry_run {
        return work(&registry, &context);
    }
    registry.exclusively(|| registry.finish_archiving().and_then(|()| work(&registry, &context)))
}

/// A new goal is a new run. It ends an unfinished one only with `--fresh`.
fn starts_anew(request: &Request, target: &Target, team: &Team) -> Result<bool> {
    let changed_in_file = target
        .plan
        .spec
        .goal
        .as_ref()
        .filter(|&goal| Some(goal) != team.record().file_goal.as_ref());
    let has_new_goal = request
        .goal
        .as_ref()
        .or(changed_in_file)
        .is_some_and(|goal| Some(goal) != team.spec().goal.as_ref());
    if has_new_goal
        && !request.fresh
        && team.outcome(&team.summary_for(request)?)? != Some(Outcome::Completed)
    {
        refuse!(
            "{} {}", team.name(), if team.spec().goal.is_some() { "has not finished its last goal" } else { "is still starting, or has work left" };
            "pass --fresh to archive it and start on the new goal, or keep the old goal to carry on"
        );
    }
    Ok(has_new_goal || request.fresh)
}
