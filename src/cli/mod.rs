//! The command line. Each command has a file, which parses its arguments, calls one operation of
//! the team and prints the result.

mod adopt;
mod attach;
mod choice;
mod completions;
mod context;
mod dashboard;
mod demo;
mod detach;
mod diff;
mod doctor;
mod down;
#[cfg(test)]
mod examples;
mod far_caller;
mod focus;
mod help;
mod holds;
mod hook;
mod inbox;
mod init;
mod interrupt;
mod join;
mod layout;
mod lead;
mod line;
mod log;
mod ls;
mod man;
mod mcp;
mod merge;
mod output;
mod pause;
mod peek;
mod pr;
mod progress;
mod prompts;
mod receipt;
mod report;
mod restart;
mod restore;
mod rm;
mod schema;
mod send;
mod snapshots;
mod spawn;
mod status;
mod stop;
mod table;
mod task;
mod task_import;
mod transcript;
mod up;
mod wait;
mod web;
mod welcome;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::os::{Environment, sandbox};
use crate::remote;
use crate::team::{Selector, Supervisor};
use context::Context;
use line::{Cli, Command, Frequent};
use output::Output;

/// Runs the command, and turns its error into an exit code. A broken pipe counts as success.
pub fn main() -> ExitCode {
    completions::answer_shell(Cli::command);
    let outcome = remote::far::call_home().unwrap_or_else(|| {
        let Cli { command, team, acting, json } = Cli::of_this_process();
        dispatch(command, &Context { selector: Selector { team, acting }, out: Output { json } })
    });
    outcome.unwrap_or_else(|error| {
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        // A refusal is not logged, because it is not a bug and may quote the user's text.
        if !error.is::<crate::model::Refusal>() {
            tracing::error!("a command has failed: {error:#}");
        }
        match sandbox::is_inside(&Environment::current()) {
            true => output::report_from_sandbox(&error),
            false => output::report(&error),
        }
        ExitCode::FAILURE
    })
}

fn dispatch(command: Option<Command>, context: &Context) -> Result<ExitCode> {
    if remote::is_called_from_far_host() {
        far_caller::check(command.as_ref(), context)?;
    }
    let Some(command) = command else {
        return dashboard::run_or_help(context, help::grouped(Cli::command()));
    };
    match command {
        Command::Up(args) => return up::run(args, context),
        Command::Adopt(args) => adopt::run(args, context)?,
        Command::Attach(args) => attach::run_with(&context.team()?, &args).map(drop)?,
        Command::Detach => detach::run(context)?,
        Command::Down => down::run(context)?,
        Command::Spawn(args) => spawn::run(args, context)?,
        Command::Join(args) => join::run(&args, context)?,
        Command::Lead(args) => lead::run(&args, context)?,
        Command::Pause(args) => pause::pause(&args, context)?,
        Command::Resume(args) => pause::resume(&args, context)?,
        Command::Interrupt(args) => interrupt::run(&args, context)?,
        Command::Stop(args) => stop::run(&args, context)?,
        Command::Restart(args) => restart::run(&args, context)?,
        Command::Doctor(args) => return doctor::run(&args, context),
        Command::Rm(args) => rm::run(&args, context)?,
        Command::Ls => ls::run(context)?,
        Command::Init(args) => init::run(&args, context)?,
        Command::Demo => return demo::run(context),
        Command::Status => status::run(context)?,
        Command::Dashboard(args) => dashboard::run(&args, context)?,
        Command::Web(args) => web::run(&args, context)?,
        Command::Focus(args) => focus::run(&args, context)?,
        Command::Layout(args) => layout::run(&args, context)?,
        Command::Peek(args) => peek::run(&args, context)?,
        Command::Transcript(args) => transcript::run(&args, context)?,
        Command::Prompts => prompts::list(context)?,
        Command::Approve(args) => prompts::approve(&args, context)?,
        Command::Deny(args) => prompts::deny(&args, context)?,
        Command::Frequent(command) => return dispatch_frequent(command, context),
        Command::Diff(args) => diff::run(&args, context)?,
        Command::Merge(args) => merge::run(&args, context)?,
        Command::Pr(args) => pr::run(&args, context)?,
        Command::Holds(args) => holds::run(&args, context)?,
        Command::Snapshots(args) => snapshots::run(&args, context)?,
        Command::Restore(args) => restore::run(&args, context)?,
        Command::Wait(args) => return wait::run(&args, context),
        Command::Log(args) => log::run(&args, context)?,
        Command::Report(args) => report::run(&args, context)?,
        Command::Mcp(args) => mcp::run(&args, context)?,
        Command::Completions(args) => completions::run(&args)?,
        Command::Man => man::run(Cli::command())?,
        Command::Upgrade { state_dir } => Supervisor::upgrade(&state_dir)?,
        Command::Schema => schema::run(context)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn dispatch_frequent(command: Frequent, context: &Context) -> Result<ExitCode> {
    match command {
        Frequent::Send(args) => send::run(args, context)?,
        Frequent::Receipt(args) => receipt::run(&args, context)?,
        Frequent::Inbox(args) => inbox::run(&args, context)?,
        Frequent::Task(command) => task::run(command, context)?,
        Frequent::Runner { state_dir, member } => crate::runner::run(&state_dir, &member)?,
        Frequent::Hook(args) => return hook::run(args, context),
        Frequent::Far => remote::far::serve()?,
        Frequent::FarPane { run, number } => remote::far::run_in_pane(&run, number)?,
        Frequent::FarCommand => return remote::relay_command(),
    }
    Ok(ExitCode::SUCCESS)
}
