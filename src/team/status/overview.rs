//! Builds the overview of a team that `status` and the dashboard show.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::StatusReader;
use crate::model::{
    AgentKind, BranchStatus, Counts, Dollars, Event, FollowConflict, LandedChange, MemberName,
    MemberSnapshot, Need, PlanWindows, ProcessId, Prompt, Repo, Spending, State, Task, TaskId,
    TeamName, describe_plan_hold, text,
};
use crate::os::log::{self, LogLine};
use crate::os::process;
use crate::store::Summary;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub team: TeamName,
    pub folder: PathBuf,
    pub goal: Option<String>,
    /// It was not brought down, and has a member that only `up` will start again.
    pub needs_recovery: bool,
    pub members: Vec<MemberView>,
    pub tasks: Counts,
    pub landing: LandingView,
    #[serde(flatten)]
    pub spent: Spending,
    /// The members that have used tokens and reported no money, which `cost` leaves out.
    pub cost_omits: Vec<MemberName>,
    pub token_budget: Option<u64>,
    pub cost_budget: Option<Dollars>,
    pub plan_limit: Option<u8>,
    /// Messages that wait for the user.
    pub unread: usize,
    /// The faults of paneteam's own that a person should know of, such as a panic.
    pub problems: Vec<LogLine>,
    /// The team's own branch.
    #[serde(flatten)]
    pub work: Option<BranchStatus>,
}

impl MemberView {
    /// Returns the agent's name, as in "claude" or "claude on buildbox".
    pub fn agent_and_host(&self) -> String {
        self.agent.name().to_owned() + &self.host.as_ref().map_or_default(|it| format!(" on {it}"))
    }
}

impl Overview {
    /// Returns a line for each subscription, which names its members if there are several.
    pub fn plan_lines(&self, zone: &TimeZone) -> Vec<String> {
        let mut plans = Vec::from_iter(self.members.iter().filter_map(|it| it.plan));
        plans.sort_by_key(|it| it.reported);
        plans.dedup();
        let line = |&plan: &PlanWindows| {
            let members = self.members.iter().filter(|it| it.plan == Some(plan));
            let whose = format!(" of {}", text::list(members.map(|it| &it.name)));
            format!("Plan{}: {}", if plans.len() > 1 { &whose } else { "" }, plan.describe(zone))
        };
        plans.iter().map(line).collect()
    }
}

/// Where the completed work is.
#[derive(Debug, Default, Serialize)]
pub struct LandingView {
    /// The tasks that wait to land.
    pub queue: Vec<QueuedTask>,
    pub in_review: Vec<TaskId>,
    /// The tasks on the team's branch that the user does not have yet.
    pub landed: Vec<TaskId>,
    pub left_out: Vec<TaskId>,
    /// This keeps the team's branch from following the user's.
    pub conflict: Option<FollowConflict>,
}

#[derive(Debug, Serialize)]
pub struct QueuedTask {
    pub task: TaskId,
    pub stage: &'static str,
    /// The gate that is running and for how long, or the error that holds the task up.
    pub detail: Option<String>,
}

impl LandingView {
    /// Returns the files in which this task conflicts with the user's branch, if it does.
    pub fn conflicts_of(&self, task: TaskId) -> Option<&str> {
        self.conflict.as_ref().filter(|it| it.task == Some(task)).map(|it| it.files.as_str())
    }
    /// Returns a sentence for each thing that there is to say.
    pub fn lines(&self) -> Vec<String> {
        let queued = self.queue.iter().map(|QueuedTask { task, stage, detail }| match detail {
            Some(detail) => format!("Task {task} is {stage}: {detail}"),
            None => format!("Task {task} is {stage}."),
        });
        let list = |ids: &[TaskId], what: &str| {
            (!ids.is_empty()).then(|| format!("{what}: task {}", text::line(&text::list(ids), 200)))
        };
        let conflict = self.conflict.iter().map(|it| {
            let what = it.task.map_or("The team's branch".to_owned(), |id| format!("Task {id}"));
            format!(
                "{what} conflicts with the user's branch in {}: see `paneteam merge --check`.",
                it.files
            )
        });
        let lists = [
            list(&self.in_review, "In review"),
            list(&self.landed, "Landed, and not merged"),
            list(&self.left_out, "Left out of the user's branch"),
        ];
        queued.chain(lists.into_iter().flatten()).chain(conflict).collect()
    }
}

#[derive(Debug, Serialize)]
pub struct MemberView {
    pub name: MemberName,
    pub agent: AgentKind,
    /// This is `None` for a member on this machine.
    pub host: Option<crate::model::HostName>,
    pub lead: bool,
    pub spawned_by: Option<MemberName>,
    pub paused: bool,
    pub state: State,
    pub reason: Option<String>,
    pub need: Option<Need>,
    /// The question with which it has ended its turn. `reason` has it too.
    #[serde(skip)]
    pub question: Option<String>,
    /// The tool calls that wait for permission.
    pub prompts: Vec<Prompt>,
    pub since: Option<Timestamp>,
    pub pid: Option<u32>,
    pub pane: Option<String>,
    pub conversation: Option<String>,
    pub folder: PathBuf,
    pub task: Option<TaskId>,
    pub unread: usize,
    #[serde(flatten)]
    pub spent: Spending,
    /// How full its context is, in percent.
    pub context: Option<u8>,
    /// The windows of its subscription.
    pub plan: Option<PlanWindows>,
    /// What the pane of a failed member showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_output: Option<String>,
    #[serde(flatten)]
    pub work: Option<BranchStatus>,
}

impl StatusReader<'_> {
    pub fn overview(&self) -> Result<Overview> {
        self.overview_from(&mut self.team.store.summary()?, |_| {})
    }

    /// Adds the state of the branches and worktrees from git, which takes far longer than the rest.
    pub fn full_overview(&self) -> Result<Overview> {
        let mut overview = self.overview()?;
        for work in self.team.worktrees().branches() {
            match overview.members.iter_mut().find(|member| member.name == work.place) {
                Some(member) => member.work = Some(work),
                None if work.place == Repo::team() => overview.work = Some(work),
                None => {}
            }
        }
        Ok(overview)
    }

    /// Brings `summary` up to date on the way, and passes each new event to `each`.
    pub(super) fn overview_from(
        &self,
        summary: &mut Summary,
        mut each: impl FnMut(&Event),
    ) -> Result<Overview> {
        let (snapshots, submitted) = self.team.store.change(|change| {
            change.follow(summary, &mut each)?;
            let accepted = summary.board.reviews().filter(|(_, review)| review.accepted.is_some());
            let submitted = summary
                .board
                .submitted()
                .map(|(id, _)| id)
                .chain(accepted.map(|(id, _)| id))
                .filter_map(|id| change.task(id).transpose());
            Ok((self.team.member_snapshots(summary)?, submitted.collect::<Result<Vec<_>>>()?))
        })?;
        let queued = |task: &Task| QueuedTask {
            task: task.id,
            stage: task.stage_name(),
            detail: task.landing_detail(Timestamp::now()),
        };
        let (branch, ids) = (&summary.team_branch, |all: &[LandedChange]| {
            all.iter().filter_map(|it| it.task).collect()
        });
        let is_missed = |member: &MemberSnapshot<'_>| match member.status.state {
            State::Stopped => false,
            state => state == State::Failed || !member.alive,
        };
        let former = summary.members().filter(|(name, _)| self.team.spec().find(name).is_none());
        let present = snapshots.iter().map(|it| (it.spec.name.clone(), it.status.spent));
        let spent =
            Vec::from_iter(present.chain(former.map(|(name, it)| (name.clone(), it.spent))));
        let has_plans = snapshots.iter().any(|it| it.status.plan.is_some());
        Ok(Overview {
            team: self.team.name().clone(),
            folder: self.team.record().folder.clone(),
            goal: self.team.spec().goal.clone(),
            needs_recovery: summary.should_run && snapshots.iter().any(is_missed),
            spent: spent.iter().map(|it| it.1).sum(),
            cost_omits: spent.into_iter().filter(|it| it.1.lacks_cost()).map(|it| it.0).collect(),
            members: snapshots
                .into_iter()
                .map(|snapshot| self.view(snapshot, summary, has_plans))
                .collect(),
            tasks: summary.board.counts(),
            landing: LandingView {
                queue: submitted.iter().map(queued).collect(),
                in_review: summary.board.in_review().map(|(id, _)| id).collect(),
                landed: ids(&branch.landed),
                left_out: ids(&branch.left_out),
                conflict: branch.conflict.clone(),
            },
            problems: log::problems(self.team.store.state_dir()),
            work: None,
            token_budget: self.team.spec().rules.token_budget,
            cost_budget: self.team.spec().rules.cost_budget,
            plan_limit: self.team.spec().rules.plan_limit,
            unread: self.team.store.unread_count(summary, &MemberName::user())?,
        })
    }

    fn view(&self, snapshot: MemberSnapshot<'_>, summary: &Summary, has_plans: bool) -> MemberView {
        let (asks, question) =
            (snapshot.open_question(), snapshot.unanswered_question().map(str::to_owned));
        let MemberSnapshot { spec, mut status, unread, leads, paused, .. } = snapshot;
        let last_output =
            || std::fs::read_to_string(self.team.store.last_output_path(&spec.name)).ok();
        // A runner that cannot write cannot say that its program has died.
        let error = self.team.store.recent_error(&spec.name);
        let is_gone = |program: &mut ProcessId| {
            process::process(program.pid).is_none_or(|it| it.id != *program)
        };
        if status.program.take_if(|program| error.is_some() && is_gone(program)).is_some() {
            status.state = State::Crashed;
        }
        // Finding them reads the other members' statuses, so a team without any is spared that.
        let plan = has_plans.then(|| self.team.plan_windows(&spec.name)).flatten();
        let hold = plan
            .zip(self.team.spec().rules.plan_limit)
            .and_then(|(it, limit)| it.hold_until(limit));
        let hold = hold.map(|until| describe_plan_hold(until, &TimeZone::system()));
        MemberView {
            name: spec.name.clone(),
            agent: spec.agent,
            host: spec.host.clone(),
            lead: leads,
            spawned_by: spec.spawned_by.clone(),
            paused: paused.is_some(),
            state: status.state,
            reason: error.or(status.reason).or(paused).or(asks).or(hold),
            question,
            need: status.need.or(status.state.need()),
            prompts: status.prompts,
            since: status.since,
            pid: status.program.map(|program| program.pid),
            pane: status.pane,
            conversation: summary
                .member(&spec.name)
                .conversation
                .map(|conversation| conversation.id),
            folder: self.team.workplace(spec),
            work: None,
            task: summary.board.task_of(&spec.name),
            unread,
            spent: status.spent,
            context: status.context,
            plan,
            last_output: (status.state == State::Failed).then(last_output).flatten(),
        }
    }
}
