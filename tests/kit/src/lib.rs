//! What paneteam's tests and its benchmark stand on.
//!
//! A [`World`] is a scratch machine: its own home, environment, tmux server and, on Linux, network.
//! In it run the real paneteam, the real tmux and the real agent CLIs. Only the [`Model`] is a
//! mock, and a test scripts it with a closure from [`Request`] to [`Reply`].

mod browser;
mod claude;
mod github;
#[cfg(target_os = "linux")]
mod host;
mod http;
mod iterm2;
mod machine;
mod mcp;
mod model;
mod postmortem;
mod run;
mod system;
mod terminal;
mod wait;
mod web;
mod world;

pub use browser::{Browser, Size, Tab};
pub use claude::{CLAUDE_VERSION, installed_tool};
pub use github::GitHub;
#[cfg(target_os = "linux")]
pub use host::{Host, Network};
pub use iterm2::{Iterm2, Pane};
pub use machine::Snapshot;
pub use mcp::McpClient;
pub use model::{Bill, Model, Reply, Request, ToolResult, Usage};
pub use run::Run;
pub use system::Process;
pub use terminal::Terminal;
pub use wait::{DEADLINE, Latch, insist, until, until_true};
pub use web::{WebClient, WebResponse, WebServer};
pub use world::World;
