//! A new run of a team.
//!
//! Everything that can be checked is checked before anything is changed, and a new team that
//! cannot start is removed again.

use anyhow::Result;

use super::environment::Context;
use super::findings::{Finding, describe_commands};
use super::layout::check_layout;
use super::target::{Target, free_name};
use super::venue::find_display;
use super::{Request, Started, Team, role_notes, seeds, work};
use crate::config::Source;
use crate::model::{
    AgentKind, Event, GateKind, MemberName, MemberSpec, Rules, TeamName, TeamSpec, refuse,
};
use crate::os::{Environment, paths};
use crate::store::{FORMAT, Record, Registry, Summary};
use crate::{agent, display};

/// Starts a new run, in place of `last_run` if there is one.
pub(super) fn start(
    request: &Request,
    target: &Target,
    last_run: Option<Team>,
    registry: &Registry,
    context: &Context,
) -> Result<Started> {
    let (specs, display) =
        (&target.plan.spec.members, find_display(request, &target.folder, &context.env)?);
    specs.iter().try_for_each(|it| agent::check_among(it, &context.for_member(it), specs))?;
    let (mut record, lead) = (record(request, target, context)?, &specs[0]);
    record.display = display;
    let leaving = last_run.as_ref().and_then(|team| team.record().repo.as_ref());
    record.repo = work::plan(&registry.dir(&target.name), &record, leaving, &context.env)?;
    // Opening the panes refuses an old tmux too, which is soon enough where little comes before it.
    if request.dry_run || last_run.is_some() || record.repo.is_some() {
        display::check(record.display, &context.env)?;
    }
    check_layout(&record.spec, &Summary::default(), None)?;
    let fork = match &request.from {
        Some(_) if !lead.agent.is_ai() => {
            refuse!("{} is no AI, and takes no conversation", lead.name; "leave out --from")
        }
        Some(_) if lead.agent != AgentKind::Claude => {
            refuse!("only Claude Code can lead from a copy of a conversation"; "leave out --from")
        }
        Some(id) => {
            Some(agent::claude::find_conversation(id, &lead.folder, &context.for_member(lead))?)
        }
        None => None,
    };
    let (name, members) = (target.name.clone(), seated(specs).iter().map(Finding::new).collect());
    let mut notes =
        [describe_commands(&record.spec.rules, &Rules::default()), role_notes(specs)].concat();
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
        fork.iter().try_for_each(|event| team.store.append(event))?;
        team.make_worktrees(request.progress)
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
            let _best_effort = team
                .shut_down()
                .and_then(|_| team.clear_worktrees(true))
                .and_then(|_| registry.remove(&team.store));
            Err(error)
        }
    }
}

fn seated(specs: &[MemberSpec]) -> Vec<MemberName> {
    specs.iter().filter(|it| it.agent.has_pane()).map(|it| it.name.clone()).collect()
}

fn archive(team: &Team, registry: &Registry, dry_run: bool) -> Result<String> {
    let lists = team.store.lists_dir();
    let name =
        free_name(registry, &TeamName::from_any(&format!("old-{}", team.name()), "old"), &lists);
    if dry_run {
        return Ok(format!("the last run would be archived as {name}"));
    }
    let _about_to_be_archived = team.shut_down()?;
    let unmerged = team.work().iter().any(|work| work.changes + work.unmerged > 0);
    registry.archive(&team.store, &name)?;
    team.rename_branches(&name)?;
    let rest = if unmerged {
        format!(", with work that is not merged: see `paneteam merge --check -t {name}`")
    } else {
        String::new()
    };
    Ok(format!("the last run is archived as {name}{rest}"))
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
        runtime_dir: paths::runtime_dir(&context.env, &run),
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
        display: Default::default(),
        seeds: seeds::digest(&target.plan.tasks),
        account: agent::accounts(&context.env, &planned.members),
        archived: false,
        origin: None,
        repo: None,
    })
}
