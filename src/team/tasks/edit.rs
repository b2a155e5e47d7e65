//! Adding, editing and removing tasks. Each dependency is kept on both of its tasks.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::Tasks;
use super::list::existing;
use crate::model::{
    Blocker, GateEvent, MemberName, MemberSpec, OfferDelay, Refusal, Task, TaskAction, TaskDraft,
    TaskId, TaskStatus, check_texts, find_cycle, link, refuse, text,
};
use crate::os::OrLog;
use crate::store::Change;
use crate::team::mail::notices;

/// The parts of a task to replace.
#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub subject: Option<String>,
    pub description: Option<String>,
    pub after: Option<Vec<TaskId>>,
    pub priority: Option<i32>,
}

impl Tasks<'_> {
    /// Adds all of the drafts or none.
    pub fn add(&self, drafts: &[TaskDraft]) -> Result<Vec<Task>> {
        self.add_and(drafts, |_, _| Ok(()))
    }

    /// Like [`Self::add`]. `also` is given the new ids, and adds to the same change.
    pub(super) fn add_and(
        &self,
        drafts: &[TaskDraft],
        also: impl Fn(&mut Change<'_>, &[TaskId]) -> Result<()>,
    ) -> Result<Vec<Task>> {
        let blockers = link(drafts).map_err(|(_, refusal)| refusal)?;
        let is_key = |blocker: &Blocker<'_>| matches!(blocker, Blocker::Existing(name) if name.parse::<TaskId>().is_err());
        // Only a key from an earlier batch needs the whole list. The newest task with it wins.
        let mut keys = HashMap::new();
        if blockers.iter().flatten().any(is_key) {
            self.team.store.each_task(|task| {
                keys.extend(task.meta().key.as_ref().map(|key| (key.to_lowercase(), task.id)))
            })?;
        }
        let reserved =
            if self.has_gates(GateEvent::TaskCreated) { Some(self.reserve(drafts)?) } else { None };
        self.team.store.change(|change| {
            let ids = match &reserved {
                Some(ids) => ids.clone(),
                None => change.new_task_ids(drafts.len())?,
            };
            also(change, &ids)?;
            self.add_within(change, &ids, drafts, &blockers, &keys)
        })
    }

    /// Reserves ids for the drafts, and runs the gates on each, since a gate is told the task's id.
    pub(in crate::team) fn reserve(&self, drafts: &[TaskDraft]) -> Result<Vec<TaskId>> {
        let ids = self.team.store.change(|change| change.new_task_ids(drafts.len()))?;
        for (draft, &id) in drafts.iter().zip(&ids) {
            let task = Task {
                description: draft.description.clone(),
                ..Task::new(id, draft.subject.clone())
            };
            self.pass_creation_gates(&task)?;
        }
        Ok(ids)
    }

    /// `blockers` is what [`link`] made of `drafts`.
    pub(in crate::team) fn add_within(
        &self,
        change: &mut Change<'_>,
        ids: &[TaskId],
        drafts: &[TaskDraft],
        blockers: &[Vec<Blocker<'_>>],
        keys: &HashMap<String, TaskId>,
    ) -> Result<Vec<Task>> {
        change.use_task_ids(ids);
        let hold = self.team.is_in_turn().then(|| OfferDelay::TurnOf(self.team.caller.clone()));
        let mut dependants = BTreeMap::<TaskId, Vec<TaskId>>::new();
        let mut tasks = Vec::new();
        for ((draft, &id), blockers) in drafts.iter().zip(ids).zip(blockers) {
            let mut task = Task::new(id, draft.subject.clone());
            task.description.clone_from(&draft.description);
            if let Some(name) = &draft.owner {
                task.owner = Some(self.team.spec().resolve(name)?.to_string());
            }
            task.meta_mut().key.clone_from(&draft.key);
            task.meta_mut().priority = draft.priority;
            task.meta_mut().wakes_lead = draft.wakes_lead;
            task.meta_mut().delay = hold.clone().filter(|_| task.owner.is_none());
            for blocker in blockers {
                task.blocked_by.push(match *blocker {
                    Blocker::TaskDraft(position) => ids[position],
                    Blocker::Existing(name) => existing(change, id_of(name, keys)?)?.id,
                });
            }
            task.blocked_by.sort();
            task.blocked_by.dedup();
            for &blocker in &task.blocked_by {
                dependants.entry(blocker).or_default().push(id);
            }
            tasks.push(task);
        }
        for task in &mut tasks {
            task.blocks = dependants.remove(&task.id).unwrap_or_default();
            change.put(TaskAction::Added, &self.team.caller, task);
        }
        for (blocker, added) in dependants {
            self.update_metadata(change, blocker, |task| task.blocks.extend(added))?;
        }
        Ok(tasks)
    }

    /// An owner that gives its started task a new blocker puts the task back until that is completed.
    pub fn edit(&self, id: TaskId, edit: &Edit) -> Result<Task> {
        let edited = self.team.store.change(|change| {
            let mut task = existing(change, id)?;
            task.check_authority(&self.team.caller, self.team.directs())?;
            let before = task.clone();
            task.subject = edit.subject.clone().unwrap_or(task.subject);
            task.description = edit.description.clone().unwrap_or(task.description);
            task.meta_mut().priority = edit.priority.unwrap_or(task.meta().priority);
            check_texts(&task.subject, &task.description)?;
            if let Some(after) = &edit.after {
                self.set_blockers(change, &mut task, after.clone())?;
            }
            let is_agent = |it: &&MemberSpec| it.agent.is_ai() && it.name != self.team.caller;
            let mut agents = self.team.spec().members.iter().filter(is_agent);
            if task.status != before.status {
                self.report(change, &mut task);
            } else if let Some(worker) = agents.find(|it| task.is_owned_by(&it.name))
                && (task.status == TaskStatus::InProgress && task.submission().is_none())
                && (&task.subject, &task.description) != (&before.subject, &before.description)
            {
                change.post(&MemberName::system(), &worker.name, notices::task_edited(&task));
            }
            change.put(TaskAction::Edited, &self.team.caller, &mut task);
            Ok(task)
        })?;
        Ok(if edit.after.is_some() { self.with_work_saved(edited) } else { edited })
    }

    /// Removes a task, so that its dependants no longer wait for it.
    pub fn remove(&self, id: TaskId) -> Result<Task> {
        self.team.worktrees().carry_over_once().or_log("take over the branches of format 1");
        let removed = self.team.store.change(|change| {
            let task = existing(change, id)?;
            task.check_authority(&self.team.caller, self.team.directs())?;
            for &other in task.blocks.iter().chain(&task.blocked_by).filter(|&&other| other != id) {
                self.update_metadata(change, other, |other| {
                    other.blocks.retain(|&it| it != id);
                    other.blocked_by.retain(|&it| it != id);
                })?;
            }
            self.tell_owner_to_stop(change, &task, "has been removed");
            change.remove(&self.team.caller, id);
            Ok(task)
        })?;
        Ok(self.with_work_saved(removed))
    }

    fn set_blockers(
        &self,
        change: &mut Change<'_>,
        task: &mut Task,
        mut after: Vec<TaskId>,
    ) -> Result<()> {
        let id = task.id;
        let is_own_work = task.status == TaskStatus::InProgress
            && task.is_owned_by(&self.team.caller)
            && task.submission().is_none();
        if is_own_work {
            // It is to get the results of its earlier blockers again.
            after.extend(&task.blocked_by);
        }
        after.sort();
        after.dedup();
        for &blocker in &after {
            let is_new = !task.blocked_by.contains(&blocker);
            if !existing(change, blocker)?.is_completed()
                && is_new
                && task.status != TaskStatus::Pending
            {
                if !is_own_work {
                    refuse!("task {id} has already been started"; "release it first, or add a new task that waits");
                }
                task.reopen();
            }
        }
        let blockers_of = |other: TaskId| -> Result<_> {
            Ok(if other == id {
                after.clone()
            } else {
                change.task(other)?.map(|it| it.blocked_by).unwrap_or_default()
            })
        };
        if let Some(cycle) = find_cycle([id], blockers_of)? {
            return Err(Refusal::cycle(cycle.iter()).into());
        }
        for &dropped in task.blocked_by.iter().filter(|&&it| it != id && !after.contains(&it)) {
            self.update_metadata(change, dropped, |other| other.blocks.retain(|&it| it != id))?;
        }
        for &added in after.iter().filter(|it| !task.blocked_by.contains(it)) {
            self.update_metadata(change, added, |other| other.blocks.push(id))?;
        }
        task.blocked_by = after;
        Ok(())
    }

    /// Changes a task's bookkeeping, if the task still exists.
    pub(in crate::team) fn update_metadata(
        &self,
        change: &mut Change<'_>,
        id: TaskId,
        update: impl FnOnce(&mut Task),
    ) -> Result<()> {
        change.note(&self.team.caller, id, update)
    }
}

fn id_of(name: &str, keys: &HashMap<String, TaskId>) -> Result<TaskId> {
    match name.parse().ok().or_else(|| keys.get(&name.to_lowercase()).copied()) {
        Some(id) => Ok(id),
        None => {
            refuse!("no task has the id or key `{}`", text::line(name, 60); "see `paneteam task list`")
        }
    }
}
