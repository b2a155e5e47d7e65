//! `paneteam spawn`: adds a member to the running team.

use anyhow::Result;
use serde_json::json;

use super::context::{Context, text_argument};
use super::output;
use crate::model::State;
use crate::team::{Spawn, role_notes};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:  paneteam spawn reviewer --role security --prompt \"Review src/auth\"
           paneteam spawn tests --agent exec -- cargo test")]
pub struct Args {
    name: String,
    /// Its first job; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A task to give it
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// A role from .claude/agents
    #[arg(long)]
    role: Option<String>,
    #[arg(long, help = agent_help())]
    agent: Option<String>,
    /// [default: the role's, else the lead's]
    #[arg(long)]
    model: Option<String>,
    /// [default: the role's, else the lead's]
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<String>,
    /// Do one job, send the answer to whoever spawned it, and stop
    #[arg(long)]
    once: bool,
    /// Give it a git worktree and a branch of its own
    #[arg(long)]
    worktree: bool,
    /// Run it on this ssh destination, in a worktree there
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// Start from a copy of this member's conversation
    #[arg(long, value_name = "MEMBER")]
    fork: Option<String>,
    /// The program to run, and its arguments
    #[arg(last = true, value_name = "ARGV")]
    command: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let request = Spawn {
        name: args.name,
        agent: args.agent,
        role: args.role,
        model: args.model,
        permission_mode: args.permission_mode,
        prompt: args.prompt.map(text_argument).transpose()?,
        task: args.task.map(|id| id.parse()).transpose()?,
        once: args.once,
        worktree: args.worktree,
        host: args.host,
        progress: Some(output::note),
        fork: args.fork,
        command: args.command,
    };
    let (spec, status) = context.team()?.members().spawn(&request)?.await_running()?;
    role_notes([&spec]).iter().for_each(|note| output::note(note));
    if let (State::Waiting, Some(reason)) = (status.state, &status.reason) {
        output::note(&format!("{} is waiting: {reason}", spec.name));
    }
    let member = json!({ "member": spec.name, "state": status.state, "pane": status.pane });
    context.out.print(&member, |_| format!("Spawned {}.", spec.name))
}

fn agent_help() -> String {
    let kinds = crate::model::AgentKind::ALL.iter().filter(|kind| kind.has_pane());
    let names = crate::model::text::list(kinds.map(|kind| kind.name()));
    format!("One of {names} [default: claude, or terminal for a command]")
}
