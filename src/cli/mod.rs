//! The command line: parse, call one operation, print.

mod adopt;
mod attach;
mod completions;
mod dashboard;
mod demo;
mod detach;
mod doctor;
mod down;
#[cfg(test)]
mod examples;
mod focus;
mod holds;
mod inbox;
mod init;
mod join;
mod layout;
mod lead;
mod log;
mod ls;
mod man;
mod mcp;
mod merge;
mod output;
mod pause;
mod peek;
mod progress;
mod prompts;
mod receipt;
mod report;
mod restart;
mod rm;
mod schema;
mod send;
mod spawn;
mod status;
mod stop;
mod table;
mod task;
mod up;
mod wait;
mod welcome;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::model::{MemberName, limits, refuse};
use crate::os::files;
use crate::team::{Selector, Team};
use output::Output;

type Cli = Line<Command>;

/// Runs a team of coding agents side by side in tmux or iTerm2 panes, with shared tasks and instant mail
#[derive(Parser)]
#[command(
    name = "paneteam",
    version,
    max_term_width = 100,
    after_help = "\
Try it, with no AI account:  paneteam demo
Start your own team:         paneteam init && paneteam up --goal \"Add refunds\""
)]
struct Line<C: Subcommand> {
    #[command(subcommand)]
    command: Option<C>,
    /// The team [default: $PANETEAM_TEAM, else the team of this folder or a parent]
    #[arg(short, long, global = true, value_name = "NAME", display_order = 100)]
    team: Option<String>,
    /// Act as this member [default: $PANETEAM_MEMBER, else user]
    #[arg(long = "as", global = true, value_name = "MEMBER", display_order = 100)]
    acting: Option<String>,
    /// Print JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

// Deferred, so that a call builds only the command that it names.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start the team, or recover whatever part of it is not running, and show it
    Up(up::Args),
    /// Take over a Claude Code team whose lead has died, or a plain task list
    Adopt(adopt::Args),
    /// Show the team's panes in this terminal
    #[command(after_help = "Example:  paneteam attach -t shop")]
    Attach(attach::Args),
    /// Leave the team running, and return each terminal to where it came from
    #[command(after_help = "Example:  paneteam detach")]
    Detach,
    /// End every process of the team, and keep its tasks, mail and conversations
    #[command(after_help = "Example:  paneteam down -t shop")]
    Down,
    /// Add a member to the running team, in a new pane
    Spawn(spawn::Args),
    /// Add a member that has no pane: a script or an MCP client of yours
    Join(join::Args),
    /// Hand the lead to another member
    Lead(lead::Args),
    /// Give a member, or all, no more mail or tasks; each finishes its turn and keeps its task
    Pause(pause::Args),
    /// Let a paused member, or all, go on
    Resume(pause::Args),
    /// End one member after its turn, and release its tasks; `up` leaves it down
    Stop(stop::Args),
    /// Start one member again, with its settings from the team file; it keeps its task and mail
    Restart(restart::Args),
    /// Delete the team's tasks, mail, history and worktrees; your files and conversations stay
    Rm(rm::Args),
    /// List all teams
    #[command(after_help = "Example:  paneteam ls --json")]
    Ls,
    /// Check the display, the agents and the team, and name the fix for each finding
    #[command(after_help = "Example:  paneteam doctor")]
    Doctor,
    /// Write a commented paneteam.toml in this folder
    Init(init::Args),
    /// Watch a built-in team survey this folder; it needs no AI account and changes nothing
    #[command(after_help = "Example:  paneteam demo")]
    Demo,
    /// Show what each member is doing
    #[command(after_help = "Example:  paneteam status --json")]
    Status,
    /// Watch and steer the team on one live screen; also what a bare `paneteam` opens
    Dashboard(dashboard::Args),
    /// Go to a member's pane, or to whoever needs you
    Focus(focus::Args),
    /// Change how the panes share the screen; nothing is restarted
    Layout(layout::Args),
    /// Print a member's screen
    Peek(peek::Args),
    /// List the tool calls that wait for your permission
    #[command(after_help = "Example:  paneteam prompts")]
    Prompts,
    /// Allow a member's tool call, this once
    Approve(prompts::Args),
    /// Refuse a member's tool call
    Deny(prompts::Args),
    #[command(flatten)]
    Frequent(Frequent),
    /// Bring the finished work of a team with worktrees into the branch that it started from
    Merge(merge::Args),
    /// List the files that members are editing, or release some
    Holds(holds::Args),
    /// Wait until the team has nothing left to do, and print the lead's last answer
    Wait(wait::Args),
    /// Print the team's history, one event a line
    Log(log::Args),
    /// Print a record of the run to hand to someone else, as Markdown or one page of HTML
    Report(report::Args),
    /// Serve the team's tools over MCP, on standard input and output
    Mcp(mcp::Args),
    /// Print a script that completes commands and names in your shell
    Completions(completions::Args),
    /// Print the manual page
    #[command(after_help = "Example:  paneteam man >~/.local/share/man/man1/paneteam.1")]
    Man,
    /// Print the JSON Schema of the team file, for your editor
    #[command(after_help = "Example:  paneteam schema >paneteam.schema.json")]
    Schema,
    #[command(hide = true)]
    Survey,
}

// The commands that run for every message, task and hook. Even deferred, all the others would
// take a tenth of such a call's time to set up.
#[derive(Subcommand)]
#[command(defer = true)]
enum Frequent {
    /// Send a message, and print its id once it is safely on disk
    Send(send::Args),
    /// Say whether a message is queued or delivered
    Receipt(receipt::Args),
    /// Print unread mail, and mark it delivered
    Inbox(inbox::Args),
    /// Add, list and work on tasks
    #[command(subcommand)]
    Task(task::Command),
    #[command(hide = true)]
    Runner { state_dir: PathBuf, member: MemberName },
    #[command(hide = true)]
    Hook {
        runner: PathBuf,
        #[arg(long)]
        listen: bool,
    },
}

impl Cli {
    fn of_this_process() -> Self {
        let first = std::env::args_os().nth(1).unwrap_or_default();
        if !first.to_str().is_some_and(Frequent::has_subcommand) {
            return Self::parse();
        }
        let Line { command, team, acting, json } = Line::<Frequent>::parse();
        Self { command: command.map(Command::Frequent), team, acting, json }
    }
}

/// What every command is given.
struct Context {
    selector: Selector,
    out: Output,
}

impl Context {
    fn team(&self) -> Result<Team> {
        self.selector.open()
    }
}

/// The one place that turns errors into exit codes. A reader that has gone away is no error.
pub fn main() -> ExitCode {
    completions::answer_shell();
    let Cli { command, team, acting, json } = Cli::of_this_process();
    let context = Context { selector: Selector { team, acting }, out: Output { json } };
    dispatch(command, &context).unwrap_or_else(|error| {
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        output::report(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(command: Option<Command>, context: &Context) -> Result<ExitCode> {
    let Some(command) = command else { return dashboard::run_or_help(context) };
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
        Command::Stop(args) => stop::run(&args, context)?,
        Command::Restart(args) => restart::run(&args, context)?,
        Command::Doctor => return doctor::run(context),
        Command::Rm(args) => rm::run(&args, context)?,
        Command::Ls => ls::run(context)?,
        Command::Init(args) => init::run(&args, context)?,
        Command::Demo => return demo::run(context),
        Command::Status => status::run(context)?,
        Command::Dashboard(args) => dashboard::run(&args, context)?,
        Command::Focus(args) => focus::run(&args, context)?,
        Command::Layout(args) => layout::run(&args, context)?,
        Command::Peek(args) => peek::run(&args, context)?,
        Command::Prompts => prompts::list(context)?,
        Command::Approve(args) => prompts::decide(&args, true, context)?,
        Command::Deny(args) => prompts::decide(&args, false, context)?,
        Command::Frequent(command) => return dispatch_frequent(command, context),
        Command::Merge(args) => merge::run(&args, context)?,
        Command::Holds(args) => holds::run(&args, context)?,
        Command::Wait(args) => return wait::run(&args, context),
        Command::Log(args) => log::run(&args, context)?,
        Command::Report(args) => report::run(&args, context)?,
        Command::Mcp(args) => mcp::run(&args, context)?,
        Command::Completions(args) => completions::run(&args)?,
        Command::Man => man::run()?,
        Command::Schema => schema::run(context)?,
        Command::Survey => crate::survey::run(&context.team()?)?,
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
        Frequent::Hook { runner, listen: false } => return crate::hook::answer(&runner),
        Frequent::Hook { runner, listen: true } => return crate::hook::listen(&runner),
    }
    Ok(ExitCode::SUCCESS)
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// A text argument, where `-` stands for standard input.
fn text_argument(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let bytes = files::read_capped(std::io::stdin().lock(), limits::TEXT)?;
    limits::check_size("the text on standard input", bytes.len())?;
    match String::from_utf8(bytes) {
        Ok(text) => Ok(text),
        Err(_) => {
            refuse!("standard input is not UTF-8 text"; "convert it, or give the path of the file instead")
        }
    }
}
