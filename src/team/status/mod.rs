//! Looking at a team: how it is doing now, and what has happened.

mod all_teams;
mod budget;
mod changes;
mod history;
mod missed_events;
mod monitor;
mod needs;
mod overview;
mod wait;

pub use all_teams::AllTeams;
pub use changes::{ChangeGroup, TaskIndex};
pub use missed_events::Absence;
pub(super) use missed_events::{mark_seen, read_missed_events};
pub use monitor::{MailView, Monitor, TaskView, TeamView};
pub use needs::Waiting;
pub use overview::{MemberView, Overview};
pub use wait::Progress;

use super::Team;

pub struct StatusReader<'a> {
    team: &'a Team,
}

impl Team {
    pub fn status(&self) -> StatusReader<'_> {
        StatusReader { team: self }
    }
}
