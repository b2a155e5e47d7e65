//! `up`: starts a team, or whatever part of it is not running.
//!
//! Everything that can be checked is checked before anything is changed, and a new team that
//! cannot start is removed again.

use anyhow::Result;

use super::resume::resume;
use super::target::{Target, free_name};
use super::{Selector, Team, environment, seeds};
use crate::agent;
use crate::config::Source;
use crate::display::Tmux;
use crate::model::{Layout, MemberName, MemberSpec, Outcome, TeamName, TeamSpec, limits, refuse};
use crate::os::{Environment, paths};
use crate::store::{FORMAT, Record, Registry};

#[derive(Debug, Default)]
pub struct Request {
    pub selector: Selector,
    pub source: Option<Source>,
    pub name: Option<TeamName>,
    pub goal: Option<String>,
    pub layout: Option<Layout>,
    pub fresh: bool,
    pub new_account: bool,
}

pub struct Started {
    pub team: Team,
    pub is_new: bool,
    /// The members that were not running before.
    pub members: Vec<MemberName>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// What the caller's shell gives a team.
pub(super) struct Context {
    pub env: Environment,
    pub paneteam: String,
}

pub fn up(request: &Request) -> Result<Started> {
    let caller = Environment::current();
    let registry = Registry::new(&caller)?;
    let context =
        Context { env: environment::for_team(caller.clone()), paneteam: paths::executable()? };
    limits::check_size("the goal", request.goal.as_ref().map_or(0, String::len))?;
    Tmux::new(context.env.clone(), "", None)?.check_version()?;
    registry.exclusively(|| {
        let mut target = Target::find(request, &registry, &caller)?;
        let mut last_run = None;
        if let Some(store) = target.existing.take() {
            let team = Team::enter(store, None, &caller)?;
            team.require_person("up")?;
            if team.record().archived {
                refuse!("{} is an archived run", team.name(); "start a new one with `paneteam up` in {}", target.folder.display());
            }
            if !starts_anew(request, &target, &team)? {
                return resume(team, request, &target, &context);
            }
            last_run = Some(team);
        }
        context.check(target.plan.spec.members.iter())?;
        let mut notes = Vec::from_iter(last_run.map(|team| archive(&team, &registry)).transpose()?);
        let store = registry.create(&target.name, &record(request, &target, &context)?)?;
        let team = Team::enter(store, None, &Environment::default())?;
        let members: Vec<_> = team.spec().members.iter().map(|member| member.name.clone()).collect();
        match team.seed(&target.plan.tasks).and_then(|_| team.launch(&members, &context)) {
            Ok(note) => notes.extend(note),
            Err(error) => {
                let _best_effort = team.shut_down().and_then(|_| registry.remove(&team.store));
                return Err(error);
            }
        }
        Ok(Started { team, is_new: true, members, notes })
    })
}

impl Context {
    pub fn check<'a>(&self, mut members: impl Iterator<Item = &'a MemberSpec>) -> Result<()> {
        members.try_for_each(|member| {
            agent::check(member, &environment::for_member(&self.env, member, &self.paneteam))
        })
    }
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
    if has_new_goal && !request.fresh && team.outcome()? != Some(Outcome::Completed) {
        refuse!(
            "{} has not finished its last goal", team.name();
            "pass --fresh to archive it and start on the new goal, or keep the old goal to carry on"
        );
    }
    Ok(has_new_goal || request.fresh)
}

fn archive(team: &Team, registry: &Registry) -> Result<String> {
    team.shut_down()?;
    let lists = team.store.lists_dir();
    let name =
        free_name(registry, &TeamName::from_any(&format!("old-{}", team.name()), "old"), &lists);
    registry.archive(&team.store, &name)?;
    Ok(format!("the last run is archived as {name}"))
}

/// The record of a new run.
pub(super) fn record(request: &Request, target: &Target, context: &Context) -> Result<Record> {
    let run = uuid::Uuid::new_v4().simple().to_string();
    let planned = &target.plan.spec;
    Ok(Record {
        format: FORMAT,
        folder: target.folder.clone(),
        tasks_dir: paths::task_lists(&context.env)?.join(target.name.as_str()),
        runtime_dir: paths::runtime_root(&context.env)?.join(&run[..12]),
        run,
        file: if let Source::File(path) = &target.source { Some(path.clone()) } else { None },
        template: if let Source::Template(name) = &target.source {
            Some(name.clone())
        } else {
            None
        },
        spec: TeamSpec {
            goal: request.goal.clone().or(planned.goal.clone()),
            layout: request.layout.unwrap_or(planned.layout),
            members: planned.members.clone(),
        },
        file_goal: planned.goal.clone(),
        seeds: seeds::digest(&target.plan.tasks),
        account: agent::account_variables(&context.env),
        archived: false,
    })
}
