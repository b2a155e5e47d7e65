//! What a screen says of a task at a glance, and which commands it offers for it.

use serde::Serialize;

use super::{LandingStage, Stage, Task};

/// How a stage should stand out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Attention,
    Bad,
    Good,
    Busy,
    Plain,
    Dim,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskCommand {
    Accept,
    Reject,
    Drop,
    Retry,
    Fail,
    Remove,
}

impl TaskCommand {
    pub const ALL: [Self; 6] =
        [Self::Accept, Self::Reject, Self::Drop, Self::Retry, Self::Fail, Self::Remove];

    pub fn applies_to(self, task: &Task) -> bool {
        use LandingStage::{Landed, LeftOut, NoChange};
        let is_through = matches!(task.landing_stage(), Some(Landed | LeftOut | NoChange));
        match self {
            Self::Accept => task.awaits_verdict(),
            Self::Reject | Self::Drop => task.review().is_some() || is_through,
            Self::Retry => task.failure().is_some(),
            Self::Fail => !task.is_completed() && task.failure().is_none(),
            Self::Remove => true,
        }
    }
}

impl Task {
    pub fn awaits_users_verdict(&self) -> bool {
        self.awaits_verdict() && self.review().is_some_and(|it| it.reviewer.is_user())
    }

    /// Returns a word or two for where the task is. `conflicts` says that it no longer applies to
    /// the user's branch.
    pub fn label(&self, is_blocked: bool, conflicts: bool) -> (&'static str, Tone) {
        use LandingStage::{LeftOut, NoChange};
        let is_odd = matches!(self.landing_stage(), Some(LeftOut | NoChange));
        match self.stage() {
            _ if conflicts => ("conflicts", Tone::Attention),
            _ if self.submission().is_some_and(|it| it.error.is_some()) => {
                ("held up", Tone::Attention)
            }
            _ if is_odd || self.awaits_users_verdict() => (self.stage_name(), Tone::Attention),
            Stage::Completed => (self.stage_name(), Tone::Good),
            Stage::InProgress => (self.stage_name(), Tone::Busy),
            Stage::Failed => (Stage::Failed.name(), Tone::Bad),
            Stage::Pending if self.meta().is_sent_back => ("sent back", Tone::Plain),
            Stage::Pending if is_blocked => ("blocked", Tone::Dim),
            Stage::Pending => ("ready", Tone::Plain),
        }
    }

    /// Returns the commit that holds the task's latest work.
    pub fn commit(&self) -> Option<&str> {
        self.meta().change.as_ref().map(|change| change.commit.as_str())
    }
}
