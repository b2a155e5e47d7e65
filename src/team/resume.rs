//! `up` on a team that exists: its files are checked, its team file is applied, and whoever is down
//! is started. `restart` is the same, for one member.

use anyhow::Result;

use super::environment::{Context, check_account};
use super::findings::{Comeback, describe_gates, lost_conversation};
use super::{Request, Started, Team, role_notes};
use crate::agent;
use crate::model::{Draft, Event, MemberName, MemberSpec, State, TeamSpec, text};
use crate::os::{files, paths};
use crate::store::{Record, Store, Summary};

/// What the team is to be.
pub enum Wish<'a> {
    /// As its file describes it: the record that a new run would have, and its tasks.
    File(Box<Record>, &'a [Draft]),
    AsItWas,
    /// As it was, with this member started anew.
    Restart(Box<MemberSpec>),
}

pub fn resume(
    mut team: Team,
    wish: Wish<'_>,
    request: &Request,
    context: &Context,
) -> Result<Started> {
    let (old, mut notes) = (team.record().clone(), Vec::new());
    let summary = if request.dry_run {
        team.summary_for(request)?
    } else {
        team.mend(Store::audit, &mut notes)?
    };
    let mut running = team.running(context)?;
    let mut new = Record { account: agent::account_variables(&context.env), ..old.clone() };
    if !team.is_up() {
        new.runtime_dir = paths::runtime_root(&context.env).join(&old.run[..12]);
    }
    let (mut seeds, mut restarted, is_unattended) = (None, None, matches!(wish, Wish::AsItWas));
    match wish {
        Wish::AsItWas => {}
        Wish::Restart(spec) => {
            running.retain(|name| *name != spec.name);
            restarted = Some(spec.name.clone());
            let place = new.spec.members.iter_mut().find(|member| member.name == spec.name);
            place.into_iter().for_each(|member| member.clone_from(&spec));
        }
        Wish::File(planned, drafts) => {
            let Record { file, template, mut spec, file_goal, mut file_layout, .. } = *planned;
            if request.layout.is_none() && file_layout == old.file_layout {
                spec.layout = old.spec.layout;
            }
            let spawned = old
                .spec
                .members
                .iter()
                .filter(|it| it.spawned_by.is_some() && spec.find(&it.name).is_none());
            spec.members.extend(spawned.cloned().collect::<Vec<_>>());
            if spec.members[0].name == old.spec.members[0].name {
                spec.handed_lead.clone_from(&old.spec.handed_lead);
            }
            notes.extend(team.read_roles(&context.env, !request.dry_run)?);
            notes.extend(describe_gates(&spec.rules.gates, &old.spec.rules.gates));
            if !running.is_empty() {
                spec = keep_running(&old.spec, spec, &running, &summary, &mut notes);
                // A change of layout is still to be applied.
                file_layout = old.file_layout;
            }
            spec.goal.clone_from(&old.spec.goal);
            new = Record { file, template, spec, file_goal, file_layout, ..new };
            seeds = Some((planned.seeds, drafts))
                .filter(|(digest, _)| *digest != old.seeds || summary.is_blank());
        }
    }
    let is_wanted = |it: &MemberSpec| match &restarted {
        Some(only) => *only == it.name,
        None => it.agent.has_pane() && !team.has_finished(it, &summary),
    };
    let down = new.spec.members.iter().filter(|it| !running.contains(&it.name) && is_wanted(it));
    // With nobody there to mend one member, the others are still worth having.
    let mut failures = Vec::new();
    let down = down.filter(|it| {
        !is_unattended || context.check([*it]).map_err(|error| failures.push(error)).is_ok()
    });
    let restart = restarted.as_ref().map(|_| request.fresh);
    let members =
        down.map(|spec| team.finding(spec, &summary, restart)).collect::<Result<Vec<_>>>()?;
    let starts = members.iter().filter(|finding| finding.action != Comeback::StaysStopped);
    let starting: Vec<_> = starts.map(|finding| finding.name.clone()).collect();

    let specs = || starting.iter().filter_map(|name| new.spec.find(name));
    context.check(specs())?;
    notes.extend(role_notes(specs()));
    notes.extend(specs().filter_map(|spec| lost_conversation(spec, &summary)));
    let changed = specs().filter(|spec| old.spec.find(&spec.name).is_some_and(|old| old != *spec));
    let changed = text::list(changed.map(|member| &member.name));
    notes.extend((!changed.is_empty()).then(|| format!("starting with new settings: {changed}")));
    if !specs().any(|member| member.agent.is_ai()) {
        new.account.clone_from(&old.account);
    } else if !request.new_account {
        check_account(&old.account, &new.account)?;
    }
    let dropped: Vec<_> =
        team.names().filter(|name| new.spec.find(name).is_none()).cloned().collect();
    for name in &dropped {
        let tasks = text::count(summary.board.owned_by(name).len(), "task");
        let mail = text::count(team.store.unread_count(&summary, name)?, "unread message");
        notes.push(format!("{name} is no longer in the team file: it gives up {tasks}, and keeps {mail} for its return"));
    }
    let seeds = seeds.map(|(digest, drafts)| team.seeding(&summary, drafts).map(|it| (digest, it)));
    let seeds = seeds.transpose()?;
    notes.extend(seeds.iter().flat_map(|(_, seeding)| seeding.notes.clone()));
    let cause = team.cause(&summary);

    if !request.dry_run {
        let is_stopping = |name: &&MemberName| {
            let trace = summary.member(name);
            trace.stop.is_some() && trace.state != State::Stopped && !team.store.is_alive(name)
        };
        team.names().filter(is_stopping).chain(&dropped).try_for_each(|name| team.retire(name))?;
        if new.runtime_dir != old.runtime_dir {
            files::remove_dir(&old.runtime_dir)?;
        }
        team.store.update_record(new)?;
        // The digest is stored last, so that a crash before it means only that we look again.
        if let Some((seeds, seeding)) = seeds {
            team.seed(&seeding)?;
            team.store.update_record(Record { seeds, ..team.record().clone() })?;
        }
        if starting.is_empty() && !summary.should_run && team.is_up() {
            // A `down` was cut short.
            team.store.append(&Event::Up { members: Vec::new() })?;
        }
        if !starting.is_empty() {
            team.end(&starting)?;
            if let Some(member) = restarted {
                team.store.append(&Event::Restart { member, fresh: request.fresh })?;
            }
            notes.extend(team.launch(&starting, false, context)?);
        }
    }
    Ok(Started {
        name: team.name().clone(),
        team: Some(team),
        is_new: false,
        cause,
        members,
        notes,
        failures,
    })
}

/// The planned team, except where that would change a member or the layout under a running team.
fn keep_running(
    old: &TeamSpec,
    planned: TeamSpec,
    running: &[MemberName],
    summary: &Summary,
    notes: &mut Vec<String>,
) -> TeamSpec {
    let mut members = Vec::new();
    for member @ MemberSpec { name, .. } in &old.members {
        let is_running = running.contains(name);
        match planned.find(name) {
            None if name != old.lead() && !is_running && summary.member(name).stop.is_some() => {
                continue;
            }
            None => notes.push(format!(
                "{name} is no longer in the team file; `paneteam stop {name}` ends it"
            )),
            Some(wanted) if wanted != member && is_running => notes.push(format!(
                "{name}'s settings have changed; `paneteam restart {name}` applies them"
            )),
            Some(_) => {}
        }
        members.push(planned.find(name).filter(|_| !is_running).unwrap_or(member).clone());
    }
    if (planned.lead(), planned.layout) != (old.lead(), old.layout) {
        let what = "the lead or the layout differs from the running team's";
        notes.push(format!("{what}; `paneteam down` and then `paneteam up` applies that"));
    }
    members
        .extend(planned.members.iter().filter(|member| old.find(&member.name).is_none()).cloned());
    TeamSpec { layout: old.layout, handed_lead: old.handed_lead.clone(), members, ..planned }
}
