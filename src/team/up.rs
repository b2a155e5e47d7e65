//! `up`: starts a team, or whatever part of it is not running.
//!
//! Everything that can be checked is checked before anything is changed, and a new team that
//! cannot start is removed again.

use anyhow::Result;

use super::environment::Context;
use super::findings::{Finding, describe_gates};
use super::layout::check_layout;
use super::resume::{Wish, resume};
use super::target::{Target, free_name};
use super::{Selector, Team, role_notes, seeds};
use crate::agent;
use crate::config::Source;
use crate::display::Tmux;
use crate::model::{
    Event, GateKind, Layout, MemberName, MemberSpec, Outcome, TeamName, TeamSpec, limits, refuse,
};
use crate::os::{Environment, paths};
use crate::store::{FORMAT, Record, Registry, Summary};

#[derive(Debug, Default)]
pub struct Request {
    pub selector: Selector,
    pub source: Option<Source>,
    pub name: Option<TeamName>,
    pub goal: Option<String>,
    pub layout: Option<Layout>,
    pub fresh: bool,
    pub new_account: bool,
    /// A conversation of the person's own, a copy of which a new team's lead starts from.
    pub from: Option<String>,
    /// Only find out what would be done.
    pub dry_run: bool,
}

pub struct Started {
    pub name: TeamName,
    /// `None` after a dry run for a new team.
    pub team: Option<Team>,
    pub is_new: bool,
    /// What had become of a team that existed.
    pub cause: Option<&'static str>,
    /// The members that were not running.
    pub members: Vec<Finding>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// Why some members were left down.
    pub failures: Vec<anyhow::Error>,
}

pub fn up(request: &Request) -> Result<Started> {
    limits::check_size("the goal", request.goal.as_ref().map_or(0, String::len))?;
    prepared(request, |registry, context| {
        let caller = Environment::current();
        let mut target = Target::find(request, registry, &caller)?;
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
        resume(team, wish, request, context)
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
            resume(team, Wish::AsItWas, request, context).map(Some)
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
            let spec = planned.find(&member).or(team.spec().find(&member)).cloned();
            resume(
                team,
                spec.map_or(Wish::AsItWas, |spec| Wish::Restart(spec.into())),
                request,
                context,
            )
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

/// Runs `work` with tmux checked, and with no other start or stop under way.
pub(super) fn prepared<T>(
    request: &Request,
    work: impl FnOnce(&Registry, &Context) -> Result<T>,
) -> Result<T> {
    let (registry, context) = (Registry::new(&Environment::current())?, Context::of_caller()?);
    Tmux::new(context.env.clone(), "", None)?.check_version()?;
    if request.dry_run {
        return work(&registry, &context);
    }
    registry.exclusively(|| registry.finish_archiving().and_then(|()| work(&registry, &context)))
}

/// Starts a new run, in place of `last_run` if there is one.
fn start(
    request: &Request,
    target: &Target,
    last_run: Option<Team>,
    registry: &Registry,
    context: &Context,
) -> Result<Started> {
    let specs = &target.plan.spec.members;
    context.check(specs)?;
    let (record, lead) = (record(request, target, context)?, &specs[0]);
    check_layout(&record.spec, &Summary::default(), None)?;
    let fork = match &request.from {
        Some(_) if !lead.agent.is_ai() => {
            refuse!("{} is no AI, and takes no conversation", lead.name; "leave out --from")
        }
        Some(id) => {
            Some(agent::claude::find_conversation(id, &lead.folder, &context.for_member(lead))?)
        }
        None => None,
    };
    let (name, members) = (target.name.clone(), seated(specs).iter().map(Finding::new).collect());
    let mut notes = [describe_gates(&record.spec.rules.gates, &[]), role_notes(specs)].concat();
    notes.extend(last_run.map(|team| archive(&team, registry, request.dry_run)).transpose()?);
    let mut started = Started {
        name,
        team: None,
        is_new: true,
        cause: None,
        members,
        notes,
        failures: Vec::new(),
    };
    if request.dry_run {
        return Ok(started);
    }
    let fork = fork.map(|conversation| Event::Fork { member: lead.name.clone(), conversation });
    let (team, note) = found(target, &record, registry, context, |team| {
        fork.iter().try_for_each(|event| team.store.append(event))
    })?;
    started.notes.extend(note);
    Ok(Started { team: Some(team), ..started })
}

/// Creates a team, has `fill` give it what is not in its file, and starts it or removes it again.
/// Returns it with anything to tell the user.
pub(super) fn found(
    target: &Target,
    record: &Record,
    registry: &Registry,
    context: &Context,
    fill: impl FnOnce(&Team) -> Result<()>,
) -> Result<(Team, Option<String>)> {
    let team = Team::enter(registry.create(&target.name, record)?, None, &Environment::default())?;
    let seeding = fill(&team).and_then(|()| team.seeding(&Summary::default(), &target.plan.tasks));
    let seeded = seeding.and_then(|seeding| team.seed(&seeding));
    let ready = seeded.and_then(|()| team.read_roles(&context.env, true));
    match ready.and_then(|_| team.launch(&seated(&record.spec.members), true, context)) {
        Ok(note) => Ok((team, note)),
        Err(error) => {
            let _best_effort = team.shut_down().and_then(|_| registry.remove(&team.store));
            Err(error)
        }
    }
}

fn seated(specs: &[MemberSpec]) -> Vec<MemberName> {
    specs.iter().filter(|it| it.agent.has_pane()).map(|it| it.name.clone()).collect()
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
            "{} has not finished its last goal", team.name();
            "pass --fresh to archive it and start on the new goal, or keep the old goal to carry on"
        );
    }
    Ok(has_new_goal || request.fresh)
}

fn archive(team: &Team, registry: &Registry, dry_run: bool) -> Result<String> {
    let lists = team.store.lists_dir();
    let name =
        free_name(registry, &TeamName::from_any(&format!("old-{}", team.name()), "old"), &lists);
    if dry_run {
        return Ok(format!("the last run would be archived as {name}"));
    }
    let _about_to_be_archived = team.shut_down()?;
    registry.archive(&team.store, &name)?;
    Ok(format!("the last run is archived as {name}"))
}

/// The record of a new run.
pub(super) fn record(request: &Request, target: &Target, context: &Context) -> Result<Record> {
    let run = uuid::Uuid::new_v4().simple().to_string();
    let planned = &target.plan.spec;
    let mut rules = planned.rules.clone();
    rules.gates.retain(|gate| gate.kind == GateKind::Line);
    if rules.claude_hooks {
        rules.gates.extend(agent::claude::gates(&target.folder, &context.env)?);
    }
    Ok(Record {
        format: FORMAT,
        folder: target.folder.clone(),
        tasks_dir: paths::task_lists(&context.env)?.join(target.name.as_str()),
        runtime_dir: paths::runtime_root(&context.env).join(&run[..12]),
        run,
        file: if let Source::File(path) = &target.source { Some(path.clone()) } else { None },
        template: if let Source::Template(name) = &target.source {
            Some(name.clone())
        } else {
            None
        },
        spec: TeamSpec {
            goal: request.goal.clone().or(planned.goal.clone()),
            layout: request.layout.as_ref().unwrap_or(&planned.layout).clone(),
            members: planned.members.clone(),
            handed_lead: None,
            rules,
        },
        file_goal: planned.goal.clone(),
        file_layout: planned.layout.clone(),
        seeds: seeds::digest(&target.plan.tasks),
        account: agent::account_variables(&context.env),
        archived: false,
        origin: None,
    })
}
