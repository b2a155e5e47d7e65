//! `up` on a team that exists: the team file is applied, and whoever is down is started.

use anyhow::Result;

use super::target::Target;
use super::up::{Context, record};
use super::{Request, Started, Team, environment};
use crate::model::{MemberName, MemberSpec, TeamSpec, text};
use crate::os::files;
use crate::store::Record;

pub fn resume(
    mut team: Team,
    request: &Request,
    target: &Target,
    context: &Context,
) -> Result<Started> {
    let (old, mut new) = (team.record().clone(), record(request, target, context)?);
    let is_running = |name: &MemberName| !team.current_status(name).0.state.is_down();
    let mut notes = Vec::new();
    if team.is_up() {
        new.runtime_dir.clone_from(&old.runtime_dir);
        new.spec = keep_running(&old.spec, new.spec, is_running, &mut notes);
    }
    let starting: Vec<_> =
        new.spec.members.iter().filter(|member| !is_running(&member.name)).collect();
    context.check(starting.iter().copied())?;
    if !starting.iter().any(|member| member.agent.is_ai()) {
        new.account.clone_from(&old.account);
    } else if !request.new_account {
        environment::check_account(&old.account, &new.account)?;
    }
    let has_changed = |member: &&&MemberSpec| old.spec.find(&member.name) != Some(member);
    let changed = text::list(starting.iter().filter(has_changed).map(|member| &member.name));
    notes.extend((!changed.is_empty()).then(|| format!("starting with new settings: {changed}")));
    if new.runtime_dir != old.runtime_dir {
        files::remove_dir(&old.runtime_dir)?;
    }
    let members: Vec<_> = starting.into_iter().map(|member| member.name.clone()).collect();
    new.spec.goal = old.spec.goal;
    let seeds = std::mem::replace(&mut new.seeds, old.seeds);
    team.store.update_record(Record { run: old.run, tasks_dir: old.tasks_dir, ..new })?;
    // The digest is stored last, so that a crash before it means only that we look again.
    if seeds != team.record().seeds || !team.store.has_grown(Default::default()) {
        notes.extend(team.seed(&target.plan.tasks)?);
        team.store.update_record(Record { seeds, ..team.record().clone() })?;
    }
    if !members.is_empty() {
        notes.extend(team.launch(&members, context)?);
    }
    Ok(Started { team, is_new: false, members, notes })
}

/// The planned team, except where that would change a member or the layout under a running team.
fn keep_running(
    old: &TeamSpec,
    planned: TeamSpec,
    is_running: impl Fn(&MemberName) -> bool,
    notes: &mut Vec<String>,
) -> TeamSpec {
    let mut later = |what: String| {
        notes.push(format!("{what}; `paneteam down` and then `paneteam up` applies that"))
    };
    let mut members = Vec::new();
    for member in &old.members {
        let wanted = planned.find(&member.name);
        match wanted {
            None => later(format!("{} is no longer in the team file", member.name)),
            Some(wanted) if wanted != member && is_running(&member.name) => {
                later(format!("{}'s settings have changed", member.name))
            }
            Some(_) => {}
        }
        members.push(wanted.filter(|_| !is_running(&member.name)).unwrap_or(member).clone());
    }
    if (planned.lead(), planned.layout) != (old.lead(), old.layout) {
        later("the lead or the layout differs from the running team's".to_owned());
    }
    members.extend(planned.members.into_iter().filter(|member| old.find(&member.name).is_none()));
    TeamSpec { goal: planned.goal, layout: old.layout, members }
}
