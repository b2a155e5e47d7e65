//! Adds a member to a running team. If the member cannot start, the whole spawn is undone.

use std::slice;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::Members;
use crate::agent;
use crate::model::{
    AgentKind, Event, MemberName, MemberSpec, MessageId, Refusal, State, Status, Task, TaskAction,
    TaskDraft, TaskId, limits, refuse, text,
};
use crate::os::{self, OrLog, paths};
use crate::store::{Change, Record, Summary};
use crate::team::environment::{Context, check_account};
use crate::team::mail::notices;
use crate::team::tasks::{assignment, existing, unfinished};
use crate::team::{Team, worktrees};

/// An agent that takes longer than this to reach its prompt is taken to be slow, and not broken.
const AGENT_START: Duration = Duration::from_secs(10);
const DIALOG_START: Duration = Duration::from_secs(2);
/// This is long enough to notice a program that cannot start at all.
const PROGRAM_START: Duration = Duration::from_millis(5);

#[derive(Debug, Default)]
pub struct Spawn {
    pub name: String,
    pub agent: Option<String>,
    pub role: Option<String>,
    pub model: Option<String>,
    pub permission_mode: Option<String>,
    /// The member's first job.
    pub prompt: Option<String>,
    pub task: Option<TaskId>,
    pub once: bool,
    pub worktree: bool,
    /// An empty name stands for this machine.
    pub host: Option<String>,
    /// This is called before each step that may take long.
    pub progress: Option<fn(&str)>,
    /// The member whose conversation it starts from a copy of.
    pub fork: Option<String>,
    pub command: Vec<String>,
}

impl Spawn {
    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref().map(str::trim).filter(|prompt| !prompt.is_empty())
    }
}

/// A member whose program has been started, and may yet fail to come up.
#[must_use]
pub struct Spawned {
    pub team: Team,
    spec: MemberSpec,
    job: JobToUndo,
}

struct JobToUndo {
    /// The task that the member was given, as it was before the spawn.
    given: Option<Task>,
    /// The task that was made of its prompt.
    added: Option<TaskId>,
}

impl Members<'_> {
    pub fn spawn(&self, request: &Spawn) -> Result<Spawned> {
        limits::check_size("the prompt", request.prompt.as_ref().map_or(0, String::len))?;
        self.team.exclusively(|team| {
            let (spec, summary) = (
                team.members().with_checkout(team.members().spec_for(request)?, request.worktree),
                team.store.summary()?,
            );
            team.members().check_can_add(&spec.name, &summary)?;
            team.members().check_cap(&summary)?;
            if spec.agent.is_ai() {
                team.status().require_budget_for(&spec, &summary)?;
            }
            let has_job = request.task.is_some() || request.prompt().is_some();
            if spec.once && spec.agent.is_ai() && !has_job {
                refuse!("a one-job helper needs a job"; "give it a prompt or a task");
            }
            let context = team.members().context_for(&spec)?;
            context.check([&spec])?;
            let fork = request
                .fork
                .as_deref()
                .map(|name| team.members().conversation_of(name, &summary))
                .transpose()?;
            if summary.member(&team.caller).paused.is_some() {
                refuse!("{} is paused", team.caller; "end your turn; the user will resume you");
            }
            let task =
                request.task.map(|id| team.tasks().get(id)).transpose()?.map(|found| found.task);
            if let Some(task) = &task {
                task.check_open().and(task.check_authority(&team.caller, team.directs()))?;
            }

            let new_task = team.members().task_for_prompt(&spec, request)?;
            let mut record = team.members().record_with(spec.clone(), &summary);
            record.repo = worktrees::plan(team.store.state_dir(), &record, None, &context.env)?;
            // The member and its job are one change. If we are killed after it, `up` starts the member.
            team.update_record_and(record, |team, change| {
                let member = spec.name.clone();
                change.record(Event::Joined { member: member.clone(), by: team.caller.clone() });
                if let Some(conversation) = fork.clone() {
                    change.record(Event::Fork { member: member.clone(), conversation });
                }
                change.record(Event::Up { members: vec![member] });
                team.members().give_job(change, &spec, request, new_task.as_ref())
            })?;
            let job = JobToUndo { given: task, added: new_task.map(|(id, _)| id) };
            let start = || {
                if team.has_worktree(&spec) {
                    team.worktrees().create_missing(request.progress)?;
                }
                team.members().start_runners(slice::from_ref(&spec.name), false, &context)
            };
            match start() {
                Ok(_) => Ok(Spawned { team: team.clone(), spec, job }),
                Err(error) => undo_spawn(team, &spec.name, &job).and(Err(error)),
            }
        })
    }

    fn check_cap(&self, summary: &Summary) -> Result<()> {
        let is_agents = |it: &&MemberSpec| it.spawned_by.as_ref().is_some_and(|by| !by.is_user());
        let spawned = self.team.spec().members.iter().filter(is_agents).map(|member| &member.name);
        let live: Vec<_> = spawned.filter(|name| summary.member(name).stop.is_none()).collect();
        if !self.team.caller.is_user() && live.len() >= self.team.spec().rules.max_spawned {
            refuse!(
                "agents may have at most {} at a time (max_spawned); now: {}",
                text::count(self.team.spec().rules.max_spawned, "spawned member"), text::list(live);
                "give the work to one of those, stop one first, or do it yourself"
            );
        }
        Ok(())
    }

    /// Uses the environment of the spawner, or else of the lead, or else of any running member.
    fn context_for(&self, spec: &MemberSpec) -> Result<Context> {
        let members =
            [&self.team.caller, self.team.spec().lead()].into_iter().chain(self.team.names());
        let mut live = members.filter(|name| self.team.store.is_alive(name));
        let Some(env) =
            live.find_map(|name| self.team.handed_environment(name).or_log("load an environment"))
        else {
            refuse!("{} is not running", self.team.name(); "start it with `paneteam up`");
        };
        if spec.agent.is_ai() {
            check_account(
                &self.team.record().account,
                &agent::accounts(&env, &self.team.spec().members),
            )?;
        }
        Ok(Context { env, paneteam: paths::executable()? })
    }

    fn conversation_of(&self, name: &str, summary: &Summary) -> Result<String> {
        let MemberSpec { name, host, .. } = self.team.spec().member(name)?;
        if let Some(host) = host {
            refuse!("{name}'s conversation is on {host}, and cannot be copied"; "spawn it with a prompt instead");
        }
        match summary.member(name).conversation.filter(|it| agent::can_resume(Some(it))) {
            Some(conversation) => Ok(conversation.id),
            None => {
                refuse!("{name} has no conversation to copy yet"; "spawn it with a prompt instead")
            }
        }
    }

    /// Only a task's work lands, so the prompt of an agent in a worktree becomes one.
    fn task_for_prompt(
        &self,
        spec: &MemberSpec,
        request: &Spawn,
    ) -> Result<Option<(TaskId, TaskDraft)>> {
        let needs_task =
            spec.agent.is_ai() && spec.worktree == Some(true) && request.task.is_none();
        let Some(prompt) = request.prompt().filter(|_| needs_task) else { return Ok(None) };
        let subject = text::line(prompt.lines().next().unwrap_or_default(), 72);
        let description = prompt.strip_prefix(&subject).unwrap_or(prompt).trim().to_owned();
        let draft = TaskDraft { subject, description, ..TaskDraft::default() };
        Ok(Some((self.team.tasks().reserve(slice::from_ref(&draft))?[0], draft)))
    }

    /// Gives the member its job before it starts, so that it is handed no other work first.
    fn give_job(
        &self,
        change: &mut Change<'_>,
        spec: &MemberSpec,
        request: &Spawn,
        new_task: Option<&(TaskId, TaskDraft)>,
    ) -> Result<()> {
        let (member, by) = (spec.name.clone(), self.team.caller.clone());
        let task = match new_task {
            Some((id, draft)) => {
                // The prompt may hold instructions for later tasks too.
                let text = request.prompt().unwrap_or_default().to_owned();
                change.record(Event::Told { member, by, text, said: Timestamp::now() });
                let (drafts, keys) = (slice::from_ref(draft), Default::default());
                self.team.tasks().add_within(change, &[*id], drafts, &[Vec::new()], &keys)?.pop()
            }
            None => {
                let task = request.task.map(|id| existing(change, id)).transpose()?;
                let is_news = |prompt: &&str| {
                    task.iter().all(|it| *prompt != it.subject && *prompt != it.description.trim())
                };
                if request.prompt().filter(is_news).is_some() {
                    change.post(&by, &member, request.prompt.clone().unwrap_or_default());
                }
                task
            }
        };
        let Some(task) = task else { return Ok(()) };
        self.team.tasks().tell_owner_to_stop(change, &task, &format!("is now {}'s", spec.name));
        let mut job = assignment(change, task)?;
        job.task.assign(&spec.name)?;
        job.note = self.team.team_work_hint(&spec.name);
        let blockers = unfinished(&job);
        if job.task.claim(&spec.name, &blockers).is_ok() && spec.agent != AgentKind::Exec {
            change.queue(notices::handover(&spec.name, &job, spec.agent), None);
        }
        change.put(TaskAction::Assigned, &self.team.caller, &mut job.task);
        Ok(())
    }
}

fn undo_spawn(team: &mut Team, name: &MemberName, job: &JobToUndo) -> Result<()> {
    if let Some(id) = job.added {
        team.store.change(|change| {
            change.remove(&team.caller, id);
            Ok(())
        })?;
    }
    // The stop is ordered in the name of the member's superior, who then gets no notice of it.
    team.members().order_stop_of(name, team.spec().superior(name), Duration::ZERO)?;
    team.members().finish_stop(name)?;
    if let Some((id, owner)) = job.given.as_ref().and_then(|task| Some((task.id, task.owner()?))) {
        team.tasks().assign(id, owner).or_log("give a task back to its owner");
    }
    let mail = Vec::from_iter(
        team.store.unread(name, MessageId::default(), usize::MAX)?.iter().map(|it| it.id),
    );
    let mut record = Record { repo: team.worktrees().discard(name)?, ..team.record().clone() };
    record.spec.members.retain(|member| member.name != *name);
    team.update_record_and(record, |_, change| {
        change.mark_delivered(name, &mail);
        Ok(())
    })
}

impl Spawned {
    /// Returns the task that was made of the member's prompt.
    pub fn added_task(&self) -> Option<TaskId> {
        self.job.added
    }

    /// Waits until the member runs, and returns it with its status. No lock is held meanwhile.
    pub fn await_running(self) -> Result<(MemberSpec, Status)> {
        self.await_start(false)
    }

    /// Returns at once. If the member cannot start, its spawner is told by mail.
    pub fn watch_start(self) -> MemberSpec {
        let spec = self.spec.clone();
        std::thread::spawn(move || match self.await_start(true) {
            Err(error) if !error.is::<Refusal>() => {
                tracing::error!("a spawn has failed: {error:#}")
            }
            _ => {}
        });
        spec
    }

    fn await_start(self, mails_failure: bool) -> Result<(MemberSpec, Status)> {
        let Self { team, spec, job } = self;
        let (name, is_ai) = (&spec.name, spec.agent.is_ai());
        let status = || {
            team.live_status(name)
                .unwrap_or_else(|| team.store.last_status(name).unwrap_or_default())
        };
        let start = Instant::now();
        let is_decided = |it: &Status| match it.state {
            // We predict an opening dialog before it is shown, so the program may still fail to
            // start.
            State::Waiting if it.route.is_none() => start.elapsed() >= DIALOG_START,
            state => state.is_down() || (is_ai && state != State::Starting),
        };
        let timeout = if is_ai { AGENT_START } else { PROGRAM_START };
        let now = os::poll(timeout, || Some(status()).filter(is_decided)).unwrap_or_else(status);
        // A program may well do its job and end at once.
        let has_failed = match now.state {
            State::Crashed | State::Failed => spec.agent != AgentKind::Exec || spec.host.is_some(),
            state => state == State::Exited && is_ai && !spec.once,
        };
        if !has_failed {
            return Ok((spec, now));
        }
        let output = team.panes().display()?.last_output(name);
        let output = output.or_log("read the pane").unwrap_or_default();
        let said = output
            .lines()
            .filter(|line| !line.starts_with("paneteam: "))
            .collect::<Vec<_>>()
            .join("\n");
        let said = text::indented(&text::ending(&said, 1000));
        let cause = format!(
            "{name} could not start: {}\n{}",
            now.reason.unwrap_or_default(),
            said.trim_end()
        );
        team.exclusively(|team| {
            // The mail goes first, so that the team never looks to be at rest.
            if mails_failure {
                team.store.change(|change| {
                    let notice = format!("{cause}\nMend that, and spawn it again.");
                    change.post(&MemberName::system(), &team.caller, notice);
                    Ok(())
                })?;
            }
            undo_spawn(team, name, &job)
        })?;
        refuse!("{cause}"; "mend that, and spawn it again")
    }
}
