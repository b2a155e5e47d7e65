//! Adding a member to a running team. It either comes to run, or is taken back whole.

use std::slice;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::environment::{Context, check_account};
use super::tasks::{assignment, existing, unfinished};
use super::{Team, notices, work};
use crate::agent;
use crate::model::{
    AgentKind, Event, MemberName, MemberSpec, MessageId, State, Status, Task, TaskAction, TaskId,
    limits, refuse, text,
};
use crate::os::{self, paths};
use crate::store::{Change, Summary};

/// An agent that takes longer than this to reach its prompt is taken to be slow, and not broken.
const AGENT_START: Duration = Duration::from_secs(10);
const DIALOG_START: Duration = Duration::from_secs(2);
/// Enough to see a program fail that cannot start at all.
const PROGRAM_START: Duration = Duration::from_millis(5);

#[derive(Debug, Default)]
pub struct Spawn {
    pub name: String,
    pub agent: Option<String>,
    pub role: Option<String>,
    pub model: Option<String>,
    pub permission_mode: Option<String>,
    /// Its first job.
    pub prompt: Option<String>,
    pub task: Option<TaskId>,
    pub once: bool,
    pub worktree: bool,
    /// Is told of each step that may take long.
    pub progress: Option<fn(&str)>,
    /// The member whose conversation it starts from a copy of.
    pub fork: Option<String>,
    pub command: Vec<String>,
}

/// A member whose program has been started, and may yet fail to come up.
#[must_use]
pub struct Spawned {
    pub team: Team,
    spec: MemberSpec,
    /// The task that it was given, as that was before.
    task: Option<Task>,
}

impl Team {
    pub fn spawn(&self, request: &Spawn) -> Result<Spawned> {
        limits::check_size("the prompt", request.prompt.as_ref().map_or(0, String::len))?;
        self.exclusively(|team| {
            let (spec, summary) =
                (team.placed(team.spec_for(request)?, request.worktree), team.store.summary()?);
            team.check_room(&spec.name, &summary)?;
            team.check_cap(&summary)?;
            if spec.agent.is_ai() {
                team.require_budget(&summary)?;
            }
            let has_job = request.task.is_some()
                || request.prompt.as_ref().is_some_and(|it| !it.trim().is_empty());
            if spec.once && spec.agent.is_ai() && !has_job {
                refuse!("a one-job helper needs a job"; "give it a prompt or a task");
            }
            let context = team.context_for(&spec)?;
            context.check([&spec])?;
            agent::check_territories(&spec, &team.spec().members)?;
            let fork = request
                .fork
                .as_deref()
                .map(|name| team.conversation_of(name, &summary))
                .transpose()?;
            if summary.member(&team.caller).paused.is_some() {
                refuse!("{} is paused", team.caller; "end your turn; the user will resume you");
            }
            let task = request.task.map(|id| team.task(id)).transpose()?.map(|found| found.task);
            if let Some(task) = &task {
                task.check_open().and(task.check_authority(&team.caller, team.directs()))?;
            }

            let mut record = team.record_with(spec.clone(), &summary);
            record.repo = work::plan(team.store.state_dir(), &record, None, &context.env)?;
            team.store.update_record(record)?;
            let start = || {
                if team.has_worktree(&spec) {
                    team.make_worktrees(request.progress)?;
                }
                team.launch_after(slice::from_ref(&spec.name), false, &context, |change| {
                    let member = spec.name.clone();
                    change
                        .record(Event::Joined { member: member.clone(), by: team.caller.clone() });
                    if let Some(conversation) = fork.clone() {
                        change.record(Event::Fork { member, conversation });
                    }
                    team.give_job(change, &spec, request)
                })
            };
            match start() {
                Ok(_) => Ok(Spawned { team: team.clone(), spec, task }),
                Err(error) => team.take_back(&spec.name, task.as_ref()).and(Err(error)),
            }
        })
    }

    fn check_cap(&self, summary: &Summary) -> Result<()> {
        let is_agents = |it: &&MemberSpec| it.spawned_by.as_ref().is_some_and(|by| !by.is_user());
        let spawned = self.spec().members.iter().filter(is_agents).map(|member| &member.name);
        let live: Vec<_> = spawned.filter(|name| summary.member(name).stop.is_none()).collect();
        if !self.caller.is_user() && live.len() >= self.spec().rules.max_spawned {
            refuse!(
                "agents may have at most {} at a time (max_spawned); now: {}",
                text::count(self.spec().rules.max_spawned, "spawned member"), text::list(live);
                "give the work to one of those, stop one first, or do it yourself"
            );
        }
        Ok(())
    }

    /// The environment that the spawner was started with, or else the lead, or else anyone.
    fn context_for(&self, spec: &MemberSpec) -> Result<Context> {
        let members = [&self.caller, self.spec().lead()].into_iter().chain(self.names());
        let mut live = members.filter(|name| self.store.is_alive(name));
        let Some(env) = live.find_map(|name| self.handed_environment(name).ok()) else {
            refuse!("{} is not running", self.name(); "start it with `paneteam up`");
        };
        if spec.agent.is_ai() {
            check_account(&self.record().account, &agent::accounts(&env, &self.spec().members))?;
        }
        Ok(Context { env, paneteam: paths::executable()? })
    }

    fn conversation_of(&self, name: &str, summary: &Summary) -> Result<String> {
        let name = &self.spec().member(name)?.name;
        match summary.member(name).conversation.filter(|it| agent::can_resume(Some(it))) {
            Some(conversation) => Ok(conversation.id),
            None => {
                refuse!("{name} has no conversation to copy yet"; "spawn it with a prompt instead")
            }
        }
    }

    /// Before it starts, so that it is handed no other work first.
    fn give_job(&self, change: &mut Change<'_>, spec: &MemberSpec, request: &Spawn) -> Result<()> {
        if let Some(prompt) = request.prompt.clone().filter(|prompt| !prompt.trim().is_empty()) {
            change.post(&self.caller, &spec.name, prompt);
        }
        let Some(id) = request.task else { return Ok(()) };
        let task = existing(change, id)?;
        self.tell_worker(change, &task, &format!("is now {}'s", spec.name));
        let mut job = assignment(change, task)?;
        job.task.assign(&spec.name)?;
        job.note = self.pointer_for(&spec.name);
        let blockers = unfinished(&job);
        if job.task.claim(&spec.name, &blockers).is_ok() && spec.agent != AgentKind::Exec {
            change.post(
                &MemberName::system(),
                &spec.name,
                notices::handover(&job, Some(spec.agent)),
            );
        }
        change.put(TaskAction::Assigned, &self.caller, &mut job.task);
        Ok(())
    }

    fn take_back(&mut self, name: &MemberName, task: Option<&Task>) -> Result<()> {
        // In the name of whoever would otherwise be told of it.
        self.order_stop_of(name, self.spec().superior(name), Duration::ZERO)?;
        self.retire(name)?;
        if let Some((id, owner)) = task.and_then(|task| Some((task.id, task.owner()?))) {
            let _no_member_of_ours = self.assign(id, owner);
        }
        let mail = self.store.unread(name, MessageId::default(), usize::MAX)?;
        Team { caller: name.clone(), ..self.clone() }
            .confirm(&Vec::from_iter(mail.iter().map(|it| it.id)))?;
        self.store.update_spec(|spec| spec.members.retain(|member| member.name != *name))?;
        self.discard_worktree(name)
    }
}

impl Spawned {
    /// Waits until the member runs, and returns it with its status. No lock is held meanwhile.
    pub fn await_running(self) -> Result<(MemberSpec, Status)> {
        let Self { team, spec, task } = self;
        let (name, is_ai) = (&spec.name, spec.agent.is_ai());
        let status = || {
            team.live_status(name)
                .unwrap_or_else(|| team.store.last_status(name).unwrap_or_default())
        };
        let start = Instant::now();
        let has_shown = |it: &Status| match it.state {
            // An opening dialog is foreseen, before the program has got that far.
            State::Waiting if it.route.is_none() => start.elapsed() >= DIALOG_START,
            state => state.is_down() || (is_ai && state != State::Starting),
        };
        let patience = if is_ai { AGENT_START } else { PROGRAM_START };
        let now = os::poll(patience, || Some(status()).filter(has_shown)).unwrap_or_else(status);
        // A program may well do its job and end at once.
        let has_failed = match now.state {
            State::Crashed | State::Failed => spec.agent != AgentKind::Exec,
            state => state == State::Exited && is_ai && !spec.once,
        };
        if !has_failed {
            return Ok((spec, now));
        }
        let output = team.display()?.last_output(name).unwrap_or_default();
        team.exclusively(|team| team.take_back(name, task.as_ref()))?;
        let said = output
            .lines()
            .filter(|line| !line.starts_with("paneteam: "))
            .collect::<Vec<_>>()
            .join("\n");
        refuse!(
            "{name} could not start: {}\n{}", now.reason.unwrap_or_default(), text::indented(&text::ending(&said, 1000)).trim_end();
            "mend that, and spawn it again"
        )
    }
}
