//! The clap definitions of the commands and the global options.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    adopt, attach, completions, dashboard, diff, doctor, focus, help, holds, hook, inbox, init,
    interrupt, join, layout, lead, log, mcp, merge, pause, peek, pr, prompts, receipt, report,
    restart, restore, rm, send, snapshots, spawn, stop, task, transcript, up, wait, web,
};
use crate::model::MemberName;

pub type Cli = Line<Command>;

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
pub struct Line<C: Subcommand> {
    #[command(subcommand)]
    pub command: Option<C>,
    /// The team [default: $PANETEAM_TEAM, else the team of this folder or a parent]
    #[arg(short, long, global = true, value_name = "NAME", display_order = 100)]
    pub team: Option<String>,
    /// Act as this member [default: $PANETEAM_MEMBER, else user]
    #[arg(long = "as", global = true, value_name = "MEMBER", display_order = 100)]
    pub acting: Option<String>,
    /// Print JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

// With `defer`, clap builds only the command that is called.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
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
    /// Give a member, or all, no more tasks, and no mail but yours; each finishes its turn and keeps its task
    Pause(pause::Args),
    /// Let a paused member, or all, go on
    Resume(pause::Args),
    /// Stop a member's turn now, as Esc in its pane does; it keeps its task
    Interrupt(interrupt::Args),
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
    Doctor(doctor::Args),
    /// Write a commented paneteam.toml in this folder
    Init(init::Args),
    /// Watch a scripted team do a whole job in a scratch repository; it needs no AI account
    #[command(after_help = "Example:  paneteam demo")]
    Demo,
    /// Show what each member is doing
    #[command(after_help = "Example:  paneteam status --json")]
    Status,
    /// Watch and steer the team on one live screen; also what a bare `paneteam` opens
    Dashboard(dashboard::Args),
    /// Serve a page on which you watch, answer and review all teams, also from a phone
    Web(web::Args),
    /// Go to a member's pane, or to whoever needs you
    Focus(focus::Args),
    /// Change how the panes share the screen; nothing is restarted
    Layout(layout::Args),
    /// Print a member's screen
    Peek(peek::Args),
    /// Print a member's conversation, also while the team is down
    Transcript(transcript::Args),
    /// List the tool calls that wait for your permission
    #[command(after_help = "Example:  paneteam prompts")]
    Prompts,
    /// Allow a member's tool call
    Approve(prompts::ApproveArgs),
    /// Refuse a member's tool call
    Deny(prompts::DenyArgs),
    #[command(flatten)]
    Frequent(Frequent),
    /// Show one task's change, or all that `merge` would bring
    Diff(diff::Args),
    /// Bring the finished work of a team with worktrees into the branch that it started from
    Merge(merge::Args),
    /// Push the finished work, and open or update a pull request for it
    Pr(pr::Args),
    /// List the files that members are editing, or release some
    Holds(holds::Args),
    /// List the snapshots of this checkout's uncommitted files
    Snapshots(snapshots::Args),
    /// Put files back as a snapshot has them, after taking another
    Restore(restore::Args),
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
    Upgrade { state_dir: PathBuf },
}

// These commands run for every message, task and hook, so they get a parser of their own. Even with
// `defer`, setting up the other commands would take a tenth of such a call's time.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Frequent {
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
    Hook(hook::Args),
    #[command(hide = true)]
    Far,
    #[command(hide = true)]
    FarPane { run: String, number: u32 },
    #[command(hide = true)]
    FarCommand,
}

impl Cli {
    pub fn of_this_process() -> Self {
        let first = std::env::args_os().nth(1).unwrap_or_default();
        if !first.to_str().is_some_and(Frequent::has_subcommand) {
            let matches = help::grouped(Self::command()).get_matches();
            return Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        }
        let Line { command, team, acting, json } = Line::<Frequent>::parse();
        Self { command: command.map(Command::Frequent), team, acting, json }
    }
}
