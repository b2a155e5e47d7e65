//! One submitted task and its place in the queue, as the process that lands it sees them.

use std::time::Duration;

use anyhow::Result;

use crate::model::{Candidate, Event, MemberName, NextStep, QueueStep, Task, TaskId};
use crate::os::OrLog;
use crate::store::{Change, Summary, Watch};
use crate::team::Team;

/// A process that dies writes nothing, so one that waits for it has to look this often.
pub const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct QueueView<'a> {
    team: &'a Team,
    pub id: TaskId,
    owner: MemberName,
    /// We land the task after its review. Otherwise our part ends when it goes to review.
    pub is_accepted: bool,
    pub summary: Summary,
    watch: Option<Watch>,
}

impl<'a> QueueView<'a> {
    pub fn new(team: &'a Team, id: TaskId, owner: MemberName) -> Result<Self> {
        let summary = team.store.summary()?;
        let is_accepted =
            summary.board.reviews().any(|(task, it)| task == id && it.accepted.is_some());
        Ok(Self { team, id, owner, is_accepted, summary, watch: None })
    }

    /// Returns the task and its next step, or `None` if it is no longer submitted by its owner.
    pub fn look(&mut self) -> Result<Option<(Task, NextStep)>> {
        self.team.store.change(|change| self.look_within(change))
    }

    pub fn look_within(&mut self, change: &mut Change<'_>) -> Result<Option<(Task, NextStep)>> {
        change.follow(&mut self.summary, |_| {})?;
        let parallel = self.team.spec().rules.parallel_gates.map_or(usize::MAX, usize::from);
        let next = self.summary.queue.next_step(self.id, self.summary.team_branch.tip(), parallel);
        let task = change.task(self.id)?.filter(|task| task.is_submitted_by(&self.owner));
        let task = task
            .filter(|task| !task.awaits_verdict() && task.review().is_some() == self.is_accepted);
        Ok(task.map(|task| (task, next)))
    }

    /// Returns whether `is_due` still holds. It is asked only if the journal has grown.
    pub fn is_still(&mut self, is_due: impl Fn(&Task, &NextStep) -> bool) -> bool {
        if !self.team.store.has_grown(self.summary.cursor) {
            return true;
        }
        // An hour's work is not thrown away for a look that has failed.
        let found = self.look().or_log("look at the queue");
        found.is_none_or(|found| found.is_some_and(|(task, next)| is_due(&task, &next)))
    }

    pub fn candidate(&self) -> Option<Candidate> {
        self.summary.queue.candidate(self.id).cloned()
    }

    /// Records the step if the task is still submitted and `is_due` accepts its next step. Returns
    /// whether it has.
    pub fn record_if(
        &mut self,
        step: QueueStep,
        is_due: impl Fn(&NextStep) -> bool,
    ) -> Result<bool> {
        self.team.store.change(|change| {
            let is_due = self.look_within(change)?.is_some_and(|(_, next)| is_due(&next));
            if is_due {
                change.record(Event::Queue { task: self.id, step: step.clone() });
            }
            Ok(is_due)
        })
    }

    pub fn record(&mut self, step: QueueStep) -> Result<()> {
        self.record_if(step, |_| true).map(drop)
    }

    /// Waits until the journal has grown since the last look, or for a second.
    pub fn sleep(&mut self) {
        let store = &self.team.store;
        let watch = self.watch.get_or_insert_with(|| Watch::for_this_thread(store));
        drop(watch.changed());
        if watch.set(&[store.journal_path()]).is_empty() && !store.has_grown(self.summary.cursor) {
            watch.sleep(LOOK_EVERY);
        }
    }
}

/// Changes a task's bookkeeping, if it is still submitted by `owner`.
pub fn update_submitted(
    team: &Team,
    id: TaskId,
    owner: &MemberName,
    edit: impl Fn(&mut Task),
) -> Result<()> {
    team.store.change(|change| {
        let is_submitted = change.task(id)?.is_some_and(|task| task.is_submitted_by(owner));
        if is_submitted { team.tasks().update_metadata(change, id, &edit) } else { Ok(()) }
    })
}
