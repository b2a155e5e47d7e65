//! Bringing back a team that exists: its files are checked, its team file is applied, and whoever
//! is down is started.

use anyhow::Result;

use super::choose_display::choose_display;
use super::findings::{self, Finding, RecoveryAction};
use super::initial_tasks::InitialTasks;
use super::reconcile::reconcile;
use super::{Lifecycle, Started};
use crate::model::{Event, MemberName, MemberSpec, Message, State, TaskDraft, text};
use crate::os::{OrLog, files, folder_id, log, paths};
use crate::store::{Record, Store, Summary};
use crate::team::environment::check_account;
use crate::team::panes::check_layout;
use crate::team::{Team, role_notes, worktrees};
use crate::{agent, display};

pub enum RecoveryKind<'a> {
    /// The team follows its file. The fields are the record that a new run would have, and the
    /// file's tasks.
    File(Box<Record>, &'a [TaskDraft]),
    AsItWas,
    /// It stays as it was, and this member is started anew.
    Restart(Box<MemberSpec>),
}

/// The whole recovery, which is planned before anything is changed.
struct Plan<'a> {
    record: Record,
    /// The members that are down, and what becomes of each.
    findings: Vec<Finding>,
    /// The team file's tasks, if they have changed.
    tasks: Option<InitialTasks<'a>>,
    /// The goal that `--continue` gives the lead.
    further_goal: Option<String>,
    restarted: Option<MemberName>,
    /// The members that cannot start, and why.
    failures: Vec<(MemberName, anyhow::Error)>,
    notes: Vec<String>,
}

impl Plan<'_> {
    fn starting(&self) -> impl Iterator<Item = &MemberSpec> {
        let starts = self.findings.iter().filter(|it| it.action != RecoveryAction::StaysStopped);
        starts.filter_map(|finding| self.record.spec.find(&finding.name))
    }

    fn drops(&self, member: &MemberName) -> bool {
        self.record.spec.find(member).is_none()
    }
}

impl Lifecycle<'_> {
    /// Recovers the team on the display that the request wants. If that fails, the team has not moved.
    pub(super) fn recover(&self, mut team: Team, kind: RecoveryKind<'_>) -> Result<Started> {
        let (old, env) = (team.record().display, &self.context.env);
        let new = match self.request.display {
            Some(_) => choose_display(self.request, &team.record().folder, env)?,
            None => display::check_usable(old, env).map(|()| old)?,
        };
        if new != old && team.is_up() {
            crate::model::refuse!("{} is running on {}", team.name(), old.name(); "to move it to {}, run `paneteam down` first", new.name());
        }
        if new == old || self.request.dry_run {
            return self.recover_in_place(team, kind);
        }
        team.panes()
            .display_from(env.clone())
            .and_then(|it| it.close())
            .or_log("close the old panes");
        team.store.update_record(Record { display: new, ..team.record().clone() })?;
        self.recover_in_place(team.clone(), kind).or_else(|error| {
            team.store.refresh()?;
            if !team.is_up() {
                team.store.update_record(Record { display: old, ..team.record().clone() })?;
            }
            Err(error)
        })
    }

    fn recover_in_place(&self, mut team: Team, kind: RecoveryKind<'_>) -> Result<Started> {
        let (request, mut notes) = (self.request, Vec::new());
        let summary = match request.dry_run {
            true => self.summary_of(&team)?,
            false => findings::repair(&team, Store::audit, &mut notes)?,
        };
        team.store.refresh()?;
        let reads_files = matches!(kind, RecoveryKind::File(..));
        let mut plan = self.plan(&team, kind, &summary)?;
        let has_new_layout =
            request.layout.is_some() || plan.record.spec.layout != team.spec().layout;
        if has_new_layout {
            check_layout(&plan.record.spec, &summary, Some(&team.panes().display()?))?;
        }
        self.check_account(&team, &mut plan)?;
        notes.append(&mut plan.notes);
        notes.extend(describe(&team, &plan, &summary)?);
        if reads_files {
            notes.extend(team.members().read_roles(&self.context.env, !request.dry_run)?);
        }
        let cause = findings::why_team_is_down(&team, &summary);
        if !request.dry_run {
            notes.extend(self.carry_out(&mut team, &plan, &summary)?);
            if has_new_layout {
                notes.extend(
                    team.panes().impose_layout(&team.panes().display()?)?.map(str::to_owned),
                );
            }
        }
        let (name, failures) =
            (team.name().clone(), plan.failures.into_iter().map(|it| it.1).collect());
        Ok(Started {
            name,
            team: Some(team),
            is_new: false,
            cause,
            members: plan.findings,
            notes,
            failures,
        })
    }

    fn plan<'a>(&self, team: &Team, kind: RecoveryKind<'a>, summary: &Summary) -> Result<Plan<'a>> {
        let Self { request, context, .. } = self;
        let (old, running) = (team.record(), findings::running(team, context)?);
        let (mut record, mut tasks, mut restarted, mut notes) =
            (old.clone(), None, None, Vec::new());
        let is_unattended = matches!(kind, RecoveryKind::AsItWas);
        match kind {
            RecoveryKind::AsItWas => {}
            RecoveryKind::Restart(spec) => {
                let members = record.spec.members.iter_mut();
                members.filter(|it| it.name == spec.name).for_each(|it| it.clone_from(&spec));
                restarted = Some(spec.name);
            }
            RecoveryKind::File(planned, drafts) => {
                if planned.tasks_digest != old.tasks_digest || summary.is_blank() {
                    tasks = Some(InitialTasks::compare(team, summary, drafts)?);
                }
                record = reconcile(
                    old,
                    *planned,
                    request.layout.is_none(),
                    &running,
                    summary,
                    &mut notes,
                );
            }
        }
        let further_goal = request.goal.clone().filter(|_| request.continues);
        if further_goal.is_some() {
            record.spec.goal.clone_from(&further_goal);
            record.last_task_before_goal = summary.board.all().max();
            notes.push(describe_further_goal(record.spec.lead(), summary, request.dry_run));
        }
        record.repo = worktrees::plan(team.store.state_dir(), &record, None, &context.env)?;
        if !team.is_up() {
            record.runtime_dir = paths::runtime_dir(&context.env, &old.run);
        }
        let is_due = |it: &&MemberSpec| match &restarted {
            Some(only) => *only == it.name,
            None => {
                !running.contains(&it.name)
                    && it.agent.has_pane()
                    && !team.members().has_finished(it, summary)
            }
        };
        let (mut findings, mut failures) = (Vec::new(), Vec::new());
        for spec in record.spec.members.iter().filter(is_due) {
            let finding =
                Finding::of(team, spec, summary, restarted.as_ref().map(|_| request.fresh))?;
            let check = agent::check_among(spec, &context.for_member(spec), &record.spec.members);
            match check.err().filter(|_| finding.action != RecoveryAction::StaysStopped) {
                // In `up --all` nobody is there to repair one member, so the others still start.
                Some(error) if is_unattended => failures.push((spec.name.clone(), error)),
                Some(error) => return Err(error),
                None => findings.push(finding),
            }
        }
        Ok(Plan { record, findings, tasks, further_goal, restarted, failures, notes })
    }

    /// Refuses a plan that could bill another account.
    fn check_account(&self, team: &Team, plan: &mut Plan<'_>) -> Result<()> {
        if plan.starting().any(|member| member.agent.is_ai()) {
            let env = &self.context.env;
            plan.record.account = agent::accounts(env, &plan.record.spec.members);
            if !self.request.new_account {
                check_account(&team.record().account, &agent::accounts(env, &team.spec().members))?;
            }
        }
        Ok(())
    }

    fn carry_out(
        &self,
        team: &mut Team,
        plan: &Plan<'_>,
        summary: &Summary,
    ) -> Result<Option<String>> {
        let is_stopping = |name: &MemberName| {
            let history = summary.member(name);
            history.stop.is_some() && history.state != State::Stopped && !team.store.is_alive(name)
        };
        for name in team.names().filter(|it| is_stopping(it) || plan.drops(it)) {
            team.members().finish_stop(name)?;
        }
        for (name, error) in plan.failures.iter().filter(|(name, _)| !team.store.is_alive(name)) {
            team.members().record_exit(name, State::Exited, &format!("{error:#}"))?;
        }
        if plan.record.runtime_dir != team.record().runtime_dir {
            files::remove_dir(&team.record().runtime_dir)?;
        }
        let record =
            Record { folder_id: folder_id::assign(&plan.record.folder), ..plan.record.clone() };
        // A team that has had no task or message gets its goal with the file's tasks.
        let goal =
            plan.further_goal.as_ref().filter(|_| !summary.is_blank() || plan.tasks.is_none());
        if plan.tasks.is_some() || goal.is_some() {
            team.update_record_and(record, |team, change| {
                if let Some(goal) = goal {
                    change.queue(Message::goal(team.spec().lead(), goal), None);
                }
                plan.tasks.as_ref().map_or(Ok(()), |tasks| tasks.add(team, change))
            })?;
        } else {
            team.store.update_record(record)?;
        }
        team.worktrees().create_missing(self.request.progress)?;
        let starting: Vec<_> = plan.starting().map(|member| member.name.clone()).collect();
        if starting.is_empty() {
            let down_was_cut_short = !summary.should_run && team.is_up();
            if down_was_cut_short {
                team.store.append(&Event::Up { members: starting })?;
            }
            return Ok(None);
        }
        team.end_processes(&starting)?;
        if let Some(member) = plan.restarted.clone() {
            team.store.append(&Event::Restart {
                member,
                fresh: self.request.fresh,
                reason: None,
            })?;
        }
        log::clear_problem(team.store.state_dir(), log::PANIC);
        team.members().launch(&starting, false, &self.context)
    }
}

fn describe_further_goal(lead: &MemberName, summary: &Summary, is_dry_run: bool) -> String {
    let history = summary.member(lead);
    let obstacle = match (history.stop, history.paused) {
        (Some(_), _) => format!(", which is stopped until `paneteam restart {lead}`"),
        (_, Some(_)) => format!(", which is paused until `paneteam resume {lead}`"),
        _ => String::new(),
    };
    format!("the new goal {} to {lead}{obstacle}", if is_dry_run { "would go" } else { "goes" })
}

/// Returns the notes that tell the user about a plan.
fn describe(team: &Team, plan: &Plan<'_>, summary: &Summary) -> Result<Vec<String>> {
    let mut notes = role_notes(plan.starting());
    notes.extend(plan.starting().filter_map(|spec| findings::lost_conversation(spec, summary)));
    let has_changed =
        |spec: &&MemberSpec| team.spec().find(&spec.name).is_some_and(|old| old != *spec);
    let changed = text::list(plan.starting().filter(has_changed).map(|member| &member.name));
    if !changed.is_empty() {
        notes.push(format!("starting with new settings: {changed}"));
    }
    for name in team.names().filter(|name| plan.drops(name)) {
        let tasks = text::count(summary.board.owned_by(name).len(), "task");
        let mail = text::count(team.store.unread_count(summary, name)?, "unread message");
        notes.push(format!(
            "{name} is no longer in the team file: it gives up {tasks}, and leaves {mail}"
        ));
    }
    notes.extend(plan.tasks.iter().flat_map(|tasks| tasks.notes.clone()));
    Ok(notes)
}
