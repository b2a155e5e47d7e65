//! paneteam runs a team of coding agents side by side in tmux or iTerm2 panes.
//! `docs/architecture.md` says what each module does, and which may use which.

mod actions;
mod agent;
pub mod cli;
mod config;
mod dashboard;
mod demo;
mod display;
mod git;
mod mcp;
mod model;
mod os;
mod remote;
mod report;
mod runner;
mod store;
mod team;
mod web;
