//! Builds a `RunHistory` in one pass over the journal.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::member::Member;
use super::task::TrackedTask;
use super::{Attention, ConflictRecord, MemberRecord, Period, Restart, RunHistory, WorkPeriod};
use crate::model::{
    Board, Event, FollowConflict, MemberName, Message, Outcome, Spending, Stage, State, Task,
    TaskAction, TaskId, TeamName, TeamSpec,
};

#[derive(Default)]
pub struct RunHistoryBuilder {
    period: Option<Period>,
    /// The time of the last event, which may be long after the work ended.
    last: Timestamp,
    is_down: bool,
    board: Board,
    members: BTreeMap<MemberName, Member>,
    tasks: BTreeMap<TaskId, TrackedTask>,
    /// What keeps the team's branch from following the user's.
    conflict: Option<FollowConflict>,
    /// The tasks whose last work period has not ended.
    in_progress: BTreeSet<TaskId>,
    restarts: Vec<Restart>,
    mail: Vec<Message>,
}

impl RunHistoryBuilder {
    pub fn apply(&mut self, at: Timestamp, event: Event) {
        let before = std::mem::replace(&mut self.last, at);
        if self.period.is_none() || is_work(&event) || !self.in_progress.is_empty() {
            self.work_until(at);
        }
        self.board.apply(&event);
        match event {
            Event::Up { members } => self.up(members, before, at),
            Event::Down => {
                self.is_down = true;
                self.end_all_work(at);
                for member in self.members.values_mut() {
                    member.end_state(at);
                    member.cause = None;
                }
            }
            Event::Task { task, .. } => self.put(task, at),
            Event::TaskRefused { task, kind, reason } => {
                if let Some(task) = self.tasks.get_mut(&task) {
                    task.refuse(at, kind, reason);
                }
            }
            Event::Followed { branch } => self.follow(branch.conflict, at),
            Event::TaskRemoved { id, .. } => {
                self.in_progress.remove(&id);
                self.tasks.remove(&id);
            }
            Event::State { member, state, reason, .. } if !self.is_down => {
                self.enter(member, state, reason, at)
            }
            Event::Restart { member, fresh, reason } => {
                let how = if fresh { ", in a new conversation" } else { "" };
                let why = reason.map_or("on request".to_owned(), |it| format!("since {it}"));
                self.member(member).cause = Some(format!("{why}{how}"));
            }
            Event::Joined { member, .. } => self.member(member).cause = None,
            Event::Answer { member, text, .. } => self.member(member).answer = Some(text),
            Event::Tokens { member, used, usage, cost, context, task } => {
                let (spent, member) = (Spending { tokens: used, usage, cost }, self.member(member));
                member.spent += spent;
                member.context = context.or(member.context);
                if let Some(task) = task.and_then(|id| self.tasks.get_mut(&id)) {
                    task.past.spent += spent;
                }
            }
            Event::Mail { message, .. } => self.mail.push(message),
            _ => {}
        }
    }

    pub fn work_until(&mut self, at: Timestamp) {
        let period = self.period.get_or_insert(Period::at(at));
        (period.to, self.last) = (period.to.max(at), at);
    }

    /// Periods that are still open end at the time of the last event.
    pub fn finish(mut self, team: &TeamName, spec: &TeamSpec, end: Option<&Outcome>) -> RunHistory {
        let period = self.period.unwrap_or_default();
        self.end_all_work(self.last);
        for member in &spec.members {
            self.member(member.name.clone());
        }
        let answer = self.member(spec.lead().clone()).answer.take();
        let (mut tasks, mut attention) = (Vec::new(), Vec::new());
        for task in self.tasks.into_values() {
            let need = Attention::of(&task.latest, team, &spec.rules, self.conflict.as_ref());
            tasks.push(task.into_record(need.as_ref().map(|it| it.kind)));
            attention.extend(need);
        }
        attention.sort_by_key(|it| it.kind);
        for task in tasks.iter().filter(|task| task.stage == Stage::Completed) {
            let owner: Option<MemberName> = task.owner.as_ref().and_then(|it| it.parse().ok());
            if let Some(member) = owner.and_then(|owner| self.members.get_mut(&owner)) {
                member.completed += 1;
            }
        }
        let record = |(name, mut member): (MemberName, Member)| {
            member.end_state(self.last);
            MemberRecord {
                lead: name == *spec.lead(),
                spent: member.spent,
                context: member.context,
                completed: member.completed,
                restarts: member.restarts,
                states: member.past,
                name,
            }
        };
        let mut members: Vec<_> = self.members.into_iter().map(record).collect();
        let position = |name: &MemberName| spec.members.iter().position(|it| it.name == *name);
        members.sort_by_key(|it| (!it.lead, position(&it.name).unwrap_or(usize::MAX)));
        RunHistory {
            team: team.clone(),
            outcome: end.map_or(crate::model::OutcomeKind::Working, Outcome::kind),
            attention,
            answer,
            goal: spec.goal.clone(),
            period,
            counts: self.board.counts(),
            spent: members.iter().map(|member| member.spent).sum(),
            cost_omits: members
                .iter()
                .filter(|it| it.spent.lacks_cost())
                .map(|it| it.name.clone())
                .collect(),
            members,
            tasks,
            restarts: self.restarts,
            mail: self.mail,
            branches: Vec::new(),
        }
    }

    /// If a member died without an event, its last state ends at `before`, the time of the previous
    /// event.
    fn up(&mut self, members: Vec<MemberName>, before: Timestamp, at: Timestamp) {
        for name in members {
            let member = self.member(name);
            if member.now.is_some_and(|(state, _)| !state.is_down()) {
                member.end_state(before);
                member.cause.get_or_insert_with(|| "found dead by up".to_owned());
            }
        }
        if std::mem::take(&mut self.is_down) {
            for id in Vec::from_iter(self.board.all()) {
                self.begin_work(id, at);
            }
        }
    }

    fn enter(&mut self, name: MemberName, state: State, reason: Option<String>, at: Timestamp) {
        let member = self.member(name.clone());
        if member.now.is_none_or(|(before, _)| before != state) {
            member.end_state(at);
            member.now = Some((state, at));
        }
        if state.is_down() {
            let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            member.cause = Some(format!("{}{reason}", state.name()));
        } else if let Some(cause) = member.cause.take() {
            member.restarts += 1;
            self.restarts.push(Restart { at, member: name, cause });
        }
    }

    /// The same conflict is reported again at each new commit of the user's, and is recorded once.
    fn follow(&mut self, conflict: Option<FollowConflict>, at: Timestamp) {
        if let Some(FollowConflict { task: Some(id), files, .. }) = &conflict
            && self.conflict.as_ref().is_none_or(|it| it.task != Some(*id) || it.files != *files)
            && let Some(task) = self.tasks.get_mut(id)
        {
            task.past.conflicts.push(ConflictRecord { at, files: files.clone() });
        }
        self.conflict = conflict;
    }

    fn put(&mut self, task: Box<Task>, at: Timestamp) {
        let id = task.id;
        let has_moved = |old: &Task| old.owner() != task.owner();
        if !is_under_way(&task) || self.tasks.get(&id).is_some_and(|old| has_moved(&old.latest)) {
            self.end_work(id, at);
        }
        let old = self.tasks.remove(&id);
        self.tasks.insert(id, TrackedTask::new(task, old, at));
        self.begin_work(id, at);
    }

    fn begin_work(&mut self, id: TaskId, at: Timestamp) {
        if let Some(task) = self.tasks.get_mut(&id)
            && is_under_way(&task.latest)
            && self.in_progress.insert(id)
        {
            let owner = task.latest.owner().unwrap_or_default().to_owned();
            task.past.stints.push(WorkPeriod { owner, period: Period::at(at) });
        }
    }

    fn end_work(&mut self, id: TaskId, at: Timestamp) {
        if self.in_progress.remove(&id)
            && let Some(work) = self.tasks.get_mut(&id).and_then(|task| task.past.stints.last_mut())
        {
            work.period.to = at;
        }
    }

    fn end_all_work(&mut self, at: Timestamp) {
        for id in self.in_progress.clone() {
            self.end_work(id, at);
        }
    }

    fn member(&mut self, name: MemberName) -> &mut Member {
        self.members.entry(name).or_default()
    }
}

/// A task may wait all night for a verdict, which is not time spent on it.
fn is_under_way(task: &Task) -> bool {
    task.stage() == Stage::InProgress && task.review().is_none()
}

/// Returns whether the event extends the run's duration. Reading mail later, or bringing an idle
/// team down, does not.
fn is_work(event: &Event) -> bool {
    match event {
        Event::Task { action, .. } => *action != TaskAction::Noted,
        Event::Answer { .. } => true,
        Event::State { state, .. } => *state != State::Exited,
        Event::Mail { message, .. } => message.from != MemberName::system(),
        _ => false,
    }
}
