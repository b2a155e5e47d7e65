//! The data for `paneteam report`. [`RunHistoryBuilder`] builds it from the journal.

mod attention;
mod builder;
mod change;
mod member;
mod task;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

pub use attention::{Attention, AttentionKind};
pub use builder::RunHistoryBuilder;
pub use change::{ChangeRecord, ConflictRecord, DiffSize, DiffText, RefusalRecord};

use super::{
    BranchStatus, Counts, LandingStage, MemberName, Message, Spending, Stage, State, TaskId,
    TeamName,
};

#[derive(Debug, Serialize)]
pub struct RunHistory {
    pub team: TeamName,
    pub outcome: super::OutcomeKind,
    /// The tasks that need the user, by kind and then by id.
    pub attention: Vec<Attention>,
    /// What the lead said at the end of its last turn.
    pub answer: Option<String>,
    pub goal: Option<String>,
    /// From the first event to the last sign of work.
    #[serde(flatten)]
    pub period: Period,
    pub counts: Counts,
    #[serde(flatten)]
    pub spent: Spending,
    /// The members that have used tokens and reported no money, which `cost` leaves out.
    pub cost_omits: Vec<MemberName>,
    /// Everyone who has been a member, the lead first.
    pub members: Vec<MemberRecord>,
    /// The tasks in order of id, without those that were removed.
    pub tasks: Vec<TaskRecord>,
    pub restarts: Vec<Restart>,
    pub mail: Vec<Message>,
    /// The current state of each branch, with the team's branch first.
    pub branches: Vec<BranchStatus>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Debug, Serialize)]
pub struct MemberRecord {
    pub name: MemberName,
    pub lead: bool,
    #[serde(flatten)]
    pub spent: Spending,
    /// How full its context was after its last turn, in percent.
    pub context: Option<u8>,
    pub completed: usize,
    pub restarts: usize,
    pub states: Vec<StatePeriod>,
}

/// A member's time in one state.
#[derive(Debug, Serialize)]
pub struct StatePeriod {
    pub state: State,
    #[serde(flatten)]
    pub period: Period,
}

#[derive(Debug, Serialize)]
pub struct TaskRecord {
    pub id: TaskId,
    pub subject: String,
    pub owner: Option<String>,
    pub stage: Stage,
    pub landing: Option<LandingStage>,
    pub attention: Option<AttentionKind>,
    pub after: Vec<TaskId>,
    /// What its owner reported, or why it has failed.
    pub result: Option<String>,
    #[serde(flatten)]
    pub spent: Spending,
    /// When it was completed, or failed.
    pub ended: Option<Timestamp>,
    pub stints: Vec<WorkPeriod>,
    /// How often work on it has begun, or begun again after a refusal.
    pub attempts: usize,
    pub refusals: Vec<RefusalRecord>,
    /// A conflict with the team's branch is not among these, since it is a refusal.
    pub conflicts: Vec<ConflictRecord>,
    pub change: Option<ChangeRecord>,
}

/// A period in which someone worked on a task. Bringing the team down ends it.
#[derive(Debug, Serialize)]
pub struct WorkPeriod {
    pub owner: String,
    #[serde(flatten)]
    pub period: Period,
}

#[derive(Debug, Serialize)]
pub struct Restart {
    pub at: Timestamp,
    pub member: MemberName,
    pub cause: String,
}

impl Period {
    fn at(instant: Timestamp) -> Self {
        Self { from: instant, to: instant }
    }

    /// The length is never negative, even if the clock was set back.
    pub fn length(self) -> SignedDuration {
        self.to.duration_since(self.from).max(SignedDuration::ZERO)
    }
}

impl MemberRecord {
    pub fn time_in(&self, state: State) -> SignedDuration {
        self.states.iter().filter(|it| it.state == state).map(|it| it.period.length()).sum()
    }
}

impl TaskRecord {
    pub fn time(&self) -> SignedDuration {
        self.stints.iter().map(|work| work.period.length()).sum()
    }
}
