//! paneteam as its users run it: the real binary, real tmux, real git and the real Claude Code,
//! each test in a world of its own. Only the model is a mock.

mod attach;
mod chaos;
mod claude;
mod demo;
mod environment;
mod lifecycle;
mod mail;
mod mcp;
mod members;
mod panes;
mod store;
mod support;
mod tasks;
mod team_file;
