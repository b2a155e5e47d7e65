//! Orders the tasks for review, and keeps the few facts about every task that a search needs.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::StatusReader;
use crate::model::{Board, Event, LandingStage, Task, TaskId, TeamBranch, text};
use crate::store::{Cursor, Store};

/// This much of a subject is searched, and this much of a refusal is kept.
const TEXT_BYTES: usize = 4 << 10;

/// The list of changes has these groups, in this order.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChangeGroup {
    /// It waits for the user's verdict.
    ToReview,
    /// It has failed, cannot land, conflicts with the user's branch, or is left out.
    Stuck,
    ToMerge,
    NoChange,
    /// The user has dropped it, or marked it as failed, and no task waits for it.
    Dropped,
    Underway,
    Delivered,
    NotStarted,
}

/// What the journal says of every task. It takes a pass over the whole journal, so a screen asks
/// for it only when it is needed, and on another thread.
#[derive(Default)]
pub struct TaskIndex {
    cursor: Cursor,
    tasks: HashMap<TaskId, IndexedTask>,
}

#[derive(Default)]
struct IndexedTask {
    /// This holds the id, stage, owner and subject, in lower case.
    words: String,
    has_no_change: bool,
    /// A task forgets its refusal when it is completed again, which is when a reviewer needs it.
    last_refusal: Option<String>,
}

impl ChangeGroup {
    pub fn waits_for_user(self) -> bool {
        matches!(self, Self::ToReview | Self::Stuck | Self::ToMerge)
    }
}

impl StatusReader<'_> {
    pub fn task_index(&self) -> Result<TaskIndex> {
        let mut index = TaskIndex::default();
        index.catch_up(&self.team.store)?;
        Ok(index)
    }
}

impl TaskIndex {
    pub fn put(&mut self, task: &Task) {
        let entry = self.tasks.entry(task.id).or_default();
        let (owner, subject) =
            (task.owner().unwrap_or_default(), text::head(&task.subject, TEXT_BYTES));
        entry.words =
            format!("#{} {} {owner} {subject}", task.id, task.stage_name()).to_lowercase();
        entry.has_no_change = task.landing_stage() == Some(LandingStage::NoChange);
    }

    /// Returns whether the task has every word of `search`, which must be in lower case.
    pub fn matches(&self, id: TaskId, search: &str) -> bool {
        let has = |word| self.tasks.get(&id).is_some_and(|task| task.words.contains(word));
        search.split_whitespace().all(has)
    }

    pub fn last_refusal(&self, id: TaskId) -> Option<&str> {
        self.tasks.get(&id)?.last_refusal.as_deref()
    }

    pub(super) fn catch_up(&mut self, store: &Store) -> Result<()> {
        let mut cursor = self.cursor;
        store.history(&mut cursor, |entry| {
            entry.events.iter().for_each(|event| self.apply(event));
            Ok(())
        })?;
        self.cursor = cursor;
        Ok(())
    }

    fn apply(&mut self, event: &Event) {
        match event {
            Event::Task { task, .. } => self.put(task),
            Event::TaskRemoved { id, .. } => drop(self.tasks.remove(id)),
            Event::TaskRefused { task, reason, .. } => {
                let reason = text::opening(reason, TEXT_BYTES, "see `paneteam log`");
                self.tasks.entry(*task).or_default().last_refusal = Some(reason.into_owned());
            }
            _ => {}
        }
    }
}

/// Returns every task once, in the first group that it belongs to.
pub fn review_order(
    board: &Board,
    branch: &TeamBranch,
    index: Option<&TaskIndex>,
) -> Vec<(TaskId, ChangeGroup)> {
    let (all, mut order) = (Vec::from_iter(board.all()), Vec::new());
    let mut unlisted = HashSet::<&TaskId>::from_iter(&all);
    let mut add = |group, ids: &mut dyn Iterator<Item = TaskId>| {
        order.extend(ids.filter(|id| unlisted.remove(id)).map(|id| (id, group)));
    };
    let has_no_change =
        |id: &TaskId| index.and_then(|it| it.tasks.get(id)).is_some_and(|it| it.has_no_change);
    let for_user = board.in_review().filter(|(_, review)| review.reviewer.is_user());
    add(ChangeGroup::ToReview, &mut for_user.map(|(id, _)| id));
    add(ChangeGroup::Stuck, &mut branch.conflict.iter().filter_map(|it| it.task));
    let awaited = board.awaited();
    let (dropped, failed): (Vec<_>, Vec<_>) = board
        .failed()
        .into_iter()
        .partition(|&id| board.is_failed_by_user(id) && !awaited.contains(&id));
    add(ChangeGroup::Stuck, &mut board.stalled().map(|(id, _)| id).chain(failed));
    add(ChangeGroup::Stuck, &mut branch.left_out.iter().filter_map(|it| it.task));
    add(ChangeGroup::ToMerge, &mut branch.landed.iter().filter_map(|it| it.task));
    add(ChangeGroup::NoChange, &mut all.iter().copied().filter(has_no_change));
    add(ChangeGroup::Dropped, &mut dropped.into_iter());
    add(ChangeGroup::Underway, &mut board.open_among(&all).filter(|&id| !board.is_pending(id)));
    add(ChangeGroup::Delivered, &mut all.iter().copied().filter(|&id| !board.is_pending(id)));
    add(ChangeGroup::NotStarted, &mut all.iter().copied());
    order
}
