//! Limits a command that has come from another host to what its member may do in its own team.

use anyhow::Result;

use super::context::Context;
use super::line::{Command, Frequent};
use super::task;
use crate::model::refuse;

/// None of these commands reads a file that its caller names, or runs a program of its choice.
pub fn check(command: Option<&Command>, context: &Context) -> Result<()> {
    let is_allowed = match command {
        Some(Command::Frequent(Frequent::Task(task::Command::Import(args)))) => args.reads_input(),
        Some(Command::Frequent(command)) => {
            matches!(
                command,
                Frequent::Send(_) | Frequent::Receipt(_) | Frequent::Inbox(_) | Frequent::Task(_)
            )
        }
        Some(Command::Mcp(args)) => args.is_plain(),
        Some(Command::Status | Command::Diff(_) | Command::Spawn(_) | Command::Stop(_)) => true,
        _ => false,
    };
    let own_team = std::env::var("PANETEAM_TEAM").ok();
    if !is_allowed || context.selector.team.as_ref().is_some_and(|it| Some(it) != own_team.as_ref())
    {
        refuse!(
            "a member on another host cannot run that";
            "it can use send, inbox, receipt, task, status, diff, spawn and stop, in its own team; `task import` takes `-`"
        );
    }
    Ok(())
}
