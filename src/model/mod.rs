//! Names, tasks, messages, members, events, and the rules that govern them. No I/O.

mod attention;
mod board;
pub mod chronicle;
mod event;
mod gate;
mod graph;
mod keys;
mod layout;
mod lifecycle;
pub mod limits;
mod member;
mod message;
mod name;
mod news;
mod outcome;
pub mod permission;
#[cfg(test)]
pub mod properties;
mod refusal;
mod role;
pub mod style;
mod task;
mod team;
pub mod text;
mod turn;
mod volley;

pub use attention::{Alert, Alerts, Need, Notify, Prompt};
pub use board::{Board, Counts};
pub use event::{Event, Seed, StopOrder, TaskAction};
pub use gate::{Gate, GateKind, Moment, Objection};
pub use graph::{Blocker, Draft, find_cycle, link};
pub use keys::Keys;
pub use layout::{Area, Fill, Layout};
pub use member::{AgentKind, Conversation, MemberSpec, ProcessId, State, Status};
pub use message::{Message, MessageId};
pub use name::{Address, MemberName, TeamName};
pub use news::News;
pub use outcome::{Outcome, Standing, outcome};
pub(crate) use refusal::refuse;
pub use refusal::{Refusal, closest};
pub use role::Role;
pub use task::{Assignment, Hold, Task, TaskId, TaskStatus};
pub use team::{Rules, TeamSpec};
pub use turn::{Ending, Exchange};
pub use volley::Volleys;
