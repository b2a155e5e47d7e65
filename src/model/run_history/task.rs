//! What the builder tracks for one task.

use jiff::Timestamp;

use super::{AttentionKind, ChangeRecord, ConflictRecord, RefusalRecord, TaskRecord, WorkPeriod};
use crate::model::{RefusalKind, Spending, Stage, Task};

pub struct TrackedTask {
    pub latest: Box<Task>,
    pub past: Past,
}

/// What the task itself does not remember.
#[derive(Default)]
pub struct Past {
    pub spent: Spending,
    pub stints: Vec<WorkPeriod>,
    pub conflicts: Vec<ConflictRecord>,
    refusals: Vec<RefusalRecord>,
    ended: Option<Timestamp>,
    attempts: usize,
    /// The last attempt is under way, or has succeeded.
    is_attempt_standing: bool,
}

impl TrackedTask {
    pub fn new(latest: Box<Task>, old: Option<Self>, at: Timestamp) -> Self {
        let stage = latest.stage();
        let is_new_stage = old.as_ref().is_none_or(|old| old.latest.stage() != stage);
        let mut past = old.map(|old| old.past).unwrap_or_default();
        if is_new_stage {
            past.ended = matches!(stage, Stage::Completed | Stage::Failed).then_some(at);
        }
        let is_standing = matches!(stage, Stage::InProgress | Stage::Completed);
        past.attempts += usize::from(is_standing && !past.is_attempt_standing);
        past.is_attempt_standing = is_standing;
        Self { latest, past }
    }

    /// A refusal ends an attempt, even if the task stays in progress.
    pub fn refuse(&mut self, at: Timestamp, kind: RefusalKind, reason: String) {
        self.past.refusals.push(RefusalRecord { at, kind, reason });
        self.past.is_attempt_standing = false;
    }

    pub fn into_record(self, attention: Option<AttentionKind>) -> TaskRecord {
        let Self { latest: task, past } = self;
        let (stage, landing) = (task.stage(), task.landing_stage());
        let owner = task.owner().map(str::to_owned);
        let meta = task.metadata.paneteam;
        TaskRecord {
            id: task.id,
            subject: task.subject,
            owner,
            stage,
            landing,
            attention,
            after: task.blocked_by,
            result: if stage == Stage::Failed {
                meta.failure
            } else {
                meta.result.filter(|_| stage == Stage::Completed || landing.is_some())
            },
            spent: past.spent,
            ended: past.ended,
            stints: past.stints,
            attempts: past.attempts,
            refusals: past.refusals,
            conflicts: past.conflicts,
            change: meta.change.map(|change| ChangeRecord::new(change.base, change.commit)),
        }
    }
}
