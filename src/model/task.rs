//! A task, in the shape of Claude Code's own task files.
//!
//! Claude Code drops fields that it does not know, and hides a task with `"owner": null` or without
//! `blocks`. So our own fields are all under `metadata.paneteam`, and no field is null.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{LandingStage, MemberName, Refusal, Submission, TaskChange, refuse, text};

pub(super) fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}

/// A task's number. It is a string in JSON, and is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TaskId(pub u64);

impl FromStr for TaskId {
    type Err = Refusal;

    fn from_str(id: &str) -> Result<Self, Refusal> {
        match id.trim().trim_start_matches('#').parse() {
            Ok(number) => Ok(Self(number)),
            Err(_) => refuse!(
                "`{}` is not a task id", text::line(id, 60);
                "give the task's number, as `paneteam task list` shows it"
            ),
        }
    }
}

impl TryFrom<String> for TaskId {
    type Error = Refusal;

    fn try_from(id: String) -> Result<Self, Refusal> {
        id.parse()
    }
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    Completed,
}

/// A task's status as people see it: one that has failed is no longer pending.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Pending,
    InProgress,
    Completed,
    Failed,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in progress",
            Self::Completed => "completed",
            Self::Failed => "failed",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: TaskId,
    pub subject: String,
    #[serde(default)]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_form: Option<String>,
    /// This is free text, because other programs write it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub status: TaskStatus,
    #[serde(default)]
    pub blocks: Vec<TaskId>,
    /// Completed blockers stay listed.
    #[serde(default)]
    pub blocked_by: Vec<TaskId>,
    #[serde(default)]
    pub metadata: MetadataFields,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MetadataFields {
    #[serde(default)]
    pub paneteam: TaskMetadata,
    #[serde(flatten)]
    pub others: serde_json::Map<String, serde_json::Value>,
}

/// What paneteam records about a task beyond Claude Code's format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskMetadata {
    /// How many times the journal has recorded this task; 0 for one that it has yet to see.
    pub rev: u64,
    /// A digest of the task as we wrote it. Any other content is an outside edit.
    pub digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// Why the task failed. A failed task is pending, and is offered to nobody.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub released_by: Vec<MemberName>,
    /// The tokens that agents used in the turns in which they worked on this task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// What those turns cost, as far as the agents have reported it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<super::Dollars>,
    /// How often its owner has gone idle with it open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idled: Option<u8>,
    /// The member that failed while it had this task.
    #[serde(rename = "outlived", skip_serializing_if = "Option::is_none")]
    pub failed_owner: Option<MemberName>,
    #[serde(rename = "hold", skip_serializing_if = "Option::is_none")]
    pub delay: Option<OfferDelay>,
    /// The member that will report this task's result to the lead when its turn ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_due: Option<MemberName>,
    /// The lead is to hear its result at once, and not only with the others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wakes_lead: bool,
    /// A task with a higher priority is handed out first.
    #[serde(skip_serializing_if = "is_zero")]
    pub priority: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<LandingStage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<TaskChange>,
    /// It was rejected, so its owner starts from its change and not from a clean worktree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sent_back: bool,
    /// How often it has been refused since it was added, retried or assigned.
    #[serde(skip_serializing_if = "is_zero")]
    pub refusals: u32,
    /// Why it was last refused, until it is completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Refusal>,
    /// The fields that a later version has added. They are kept as they are.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// Why a task is not handed out yet. Its creator may still give it an owner or a blocker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OfferDelay {
    TurnOf(MemberName),
    Until(Timestamp),
    /// Until then it is only for this member, whose conversation holds the work that it waited for.
    KeptFor {
        member: MemberName,
        until: Timestamp,
    },
}

impl OfferDelay {
    /// The delay for a task that another program has written. Claude Code adds a task first, and
    /// its dependencies in a later step.
    pub const AFTER_IMPORT: jiff::SignedDuration = jiff::SignedDuration::from_secs(3);
    /// How long a task is kept for a member, whose turn is about to end.
    pub const KEPT: jiff::SignedDuration = jiff::SignedDuration::from_secs(2);

    pub fn end(&self) -> Option<Timestamp> {
        match self {
            Self::TurnOf(_) => None,
            Self::Until(until) | Self::KeptFor { until, .. } => Some(*until),
        }
    }

    pub fn lets_through(&self, taker: &MemberName, now: Timestamp) -> bool {
        // An end further ahead than any delay means that the clock has been set back.
        matches!(self, Self::TurnOf(member) | Self::KeptFor { member, .. } if member == taker)
            || self.end().is_some_and(|end| end <= now || end > now + Self::AFTER_IMPORT)
    }
}

impl Task {
    pub fn new(id: TaskId, subject: String) -> Self {
        Self {
            id,
            subject,
            description: String::new(),
            active_form: None,
            owner: None,
            status: TaskStatus::Pending,
            blocks: Vec::new(),
            blocked_by: Vec::new(),
            metadata: MetadataFields::default(),
        }
    }

    pub fn meta(&self) -> &TaskMetadata {
        &self.metadata.paneteam
    }

    pub fn meta_mut(&mut self) -> &mut TaskMetadata {
        &mut self.metadata.paneteam
    }

    /// Claude Code clears the owner by writing an empty string, so that counts as `None`.
    pub fn owner(&self) -> Option<&str> {
        self.owner.as_deref().filter(|owner| !owner.is_empty())
    }

    pub fn is_owned_by(&self, member: &MemberName) -> bool {
        self.owner().is_some_and(|owner| member.is(owner))
    }

    pub fn is_completed(&self) -> bool {
        self.status == TaskStatus::Completed
    }

    /// Returns whether a task that its owner has just ended is only to wait for another.
    pub fn is_put_back(&self) -> bool {
        self.stage() == Stage::Pending && self.owner().is_some()
    }

    pub fn failure(&self) -> Option<&str> {
        self.meta().failure.as_deref().filter(|_| self.status == TaskStatus::Pending)
    }

    pub fn stage(&self) -> Stage {
        match self.status {
            TaskStatus::Completed => Stage::Completed,
            TaskStatus::InProgress => Stage::InProgress,
            TaskStatus::Pending if self.failure().is_some() => Stage::Failed,
            TaskStatus::Pending => Stage::Pending,
        }
    }

    /// Returns a name for use in sentences, such as "task 3 (Add refunds)".
    pub fn title(&self) -> String {
        format!("task {} ({})", self.id, text::line(&self.subject, 80))
    }
}

/// A claimed task, with the tasks that it waited for.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    #[serde(flatten)]
    pub task: Task,
    pub waited_for: Vec<Task>,
    /// A note for the owner about the checkout that it works in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
