//! The operations on a team, each written once. The CLI, the MCP server, the dashboard and the
//! runner are all thin callers of these.
//!
//! The files in this folder open a team and hold the queries that all parts share. Each subfolder
//! is one type, such as `team.tasks()`, and `docs/architecture.md` says which may use which.

mod alert_routes;
mod caller;
mod doctor;
mod environment;
mod folders;
mod handle;
mod holds;
mod hosts;
mod init;
mod landing;
mod lifecycle;
mod locate;
mod mail;
mod member_state;
mod members;
mod moved_folder;
mod panes;
mod plan_limit;
mod ports;
mod processes;
mod python;
mod snapshots;
mod status;
mod supervisor;
mod tasks;
mod upgrade;
mod worker;
mod worktrees;

pub use caller::require_outside_teams;
pub use doctor::{Check, Doctor, Verdict};
pub use handle::Team;
pub use init::init;
pub use landing::{Landing, LandingThreads, Proposal, ProposalOutcome};
pub use lifecycle::{Finding, Lifecycle, RecoveryAction, Request, Started};
pub use locate::{Selector, all};
pub use mail::OutgoingMessage;
pub use mail::notices::handover_text;
pub use members::{Spawn, Spawned, TURN_TIME, role_notes};
pub use snapshots::{Restored, SharedCheckout};
pub use status::{
    Absence, AllTeams, ChangeGroup, MailView, MemberView, Monitor, Overview, Progress, TaskIndex,
    TaskView, TeamView, Waiting,
};
pub use supervisor::{Painter, Supervisor};
pub use tasks::{Edit, Imported, TaskList};
pub use upgrade::upgraded;
pub use worker::{GateJob, LaunchEnv, Worker};
pub use worktrees::{Choice, Diff, Merged};
