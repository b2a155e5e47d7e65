//! `paneteam up`: starts or recovers a team, reports what it did, and attaches.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::context::{Context, text_argument};
use super::table::{Cell, count, or_dash, plain, table};
use super::{attach, output};
use crate::config::Source;
use crate::model::{DisplayKind, style, text};
use crate::os::terminal;
use crate::team::{Finding, Lifecycle, RecoveryAction, Request, Started, Team};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam up --goal \"Add refunds to the API\"")]
pub struct Args {
    /// A team file, or a template: review, debug, feature or your own [default: paneteam.toml, else one Claude Code lead]
    #[arg(value_name = "TEMPLATE|FILE")]
    source: Option<String>,
    /// A team with no file, such as claude:2,codex; the first agent leads
    #[arg(long, value_name = "AGENT[:COUNT],...", conflicts_with = "source")]
    with: Option<String>,
    /// The team's name [default: made from the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The lead's first message; `-` reads standard input. A new goal starts a new run
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Give the goal to the current run, whose members keep their tasks and conversations
    #[arg(long = "continue", requires = "goal", conflicts_with_all = ["fresh", "from"])]
    continues: bool,
    /// Make the lead a copy of your own Claude Code conversation: its id, or `latest`
    #[arg(long, value_name = "CONVERSATION")]
    from: Option<String>,
    /// Archive the current run, even if it is unfinished, and start a new one
    #[arg(long)]
    fresh: bool,
    /// lead-left, grid, columns, rows, focus, or a layout file
    #[arg(long)]
    layout: Option<String>,
    /// Where the panes are [default: where they were, else auto]
    #[arg(long, value_parser = ["auto", "tmux", "iterm2"])]
    display: Option<String>,
    #[command(flatten)]
    attach: attach::Args,
    /// Carry on although this shell's variables may choose another account
    #[arg(long)]
    new_account: bool,
    /// Stay detached, as when there is no terminal
    #[arg(short, long)]
    detach: bool,
    /// Say what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Recover every team that was not brought down, as it was started, and stay detached
    #[arg(long, conflicts_with_all = ["source", "with", "name", "goal", "from", "fresh", "layout", "display", "cc", "no_cc", "team"])]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<ExitCode> {
    let source = match (&args.source, &args.with) {
        (Some(argument), _) => Some(Source::named(argument)?),
        (None, Some(list)) => Some(Source::with(list)?),
        (None, None) => None,
    };
    let request = Request {
        selector: context.selector.clone(),
        source,
        name: args.name.map(|name| name.parse()).transpose()?,
        goal: args.goal.map(text_argument).transpose()?.filter(|goal| !goal.trim().is_empty()),
        layout: args.layout.map(|it| crate::config::layout(&it, "".as_ref())).transpose()?,
        display: args.display.as_deref().map(DisplayKind::named),
        is_native: args.attach.native() == Some(true),
        continues: args.continues,
        fresh: args.fresh,
        new_account: args.new_account,
        from: args.from,
        dry_run: args.dry_run,
        progress: Some(output::note),
    };
    if args.all {
        return recover_all(&request, context);
    }
    let started = Lifecycle::new(&request)?.up()?;
    report(&started, &request, context)?;
    if let Some(team) = started.team.filter(|_| !args.dry_run) {
        if started.is_new && !args.detach && terminal::is_interactive() {
            // The user has just started this team, so there is nothing to catch up on.
            team.status().take_missed_events()?;
        }
        team.panes().prefer_native(args.attach.native())?;
        let is_fresh = started.is_new || started.members.len() == team.spec().members.len();
        attach_or_explain(&team, (!args.detach).then_some(&args.attach), is_fresh, context)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Attaches to a team that has just been started, or says how to.
pub fn show(team: &Team, detach: bool, context: &Context) -> Result<()> {
    attach_or_explain(team, (!detach).then_some(&attach::Args::default()), true, context)
}

/// `is_fresh` is true if all of the team's panes have just been opened.
fn attach_or_explain(
    team: &Team,
    how: Option<&attach::Args>,
    is_fresh: bool,
    context: &Context,
) -> Result<()> {
    if context.out.json || (is_fresh && team.panes().display()?.opens_in_view()) {
        Ok(())
    } else if let Some(how) = how.filter(|_| terminal::is_interactive()) {
        attach::run_with(team, how).map(drop)
    } else {
        context.out.print(&(), |()| format!("Watch it with `paneteam attach -t {}`.", team.name()))
    }
}

/// Recovers every team. If one fails, the others are still recovered.
fn recover_all(request: &Request, context: &Context) -> Result<ExitCode> {
    let (teams, mut code) = (Lifecycle::new(request)?.up_all()?, ExitCode::SUCCESS);
    if teams.is_empty() {
        output::note("no team was running");
    }
    for (name, started) in teams {
        let failures = match started {
            Ok(started) => report(&started, request, context).map(|()| started.failures)?,
            Err(error) => vec![error],
        };
        for error in failures {
            output::report(&error.context(name.clone()));
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

pub fn report(started: &Started, request: &Request, context: &Context) -> Result<()> {
    let Started { name, is_new, cause, members, notes, .. } = started;
    notes.iter().for_each(|note| output::note(note));
    let names = started.names();
    let value = json!({
        "team": name, "new": is_new, "dry_run": request.dry_run, "cause": cause,
        "started": names, "members": members, "notes": notes,
    });
    context.out.print(&value, |_| {
        let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
        let is_up = started.team.as_ref().is_some_and(Team::is_up);
        let headline = match (text::list(&names), is_new, request.dry_run) {
            _ if names.is_empty() && !started.failures.is_empty() => return String::new(),
            _ if names.is_empty() && is_up => format!("{name} is running already."),
            _ if names.is_empty() => format!("Every member of {name} is stopped."),
            (names, true, false) => return format!("Started {name}: {names}."),
            (names, true, true) => return format!("Would start {name}: {names}."),
            (names, false, false) => format!("Resumed {name}{cause}: started {names}."),
            (names, false, true) => format!("Would resume {name}{cause}, and start {names}."),
        };
        match members.is_empty() {
            true => headline,
            false => headline + "\n" + &findings(members),
        }
    })
}

pub fn findings(members: &[Finding]) -> String {
    table(["MEMBER", "WAS", "TASK", "UNREAD", "NOW"], members.iter().map(row))
}

fn row(member: &Finding) -> [Cell; 5] {
    let now = match (member.action, member.unfinished) {
        (RecoveryAction::StaysStopped, _) => "stays down until `paneteam restart`",
        (RecoveryAction::Resumes, true) => "resumes its conversation, and carries on",
        (RecoveryAction::Resumes, false) => "resumes its conversation",
        (RecoveryAction::Starts, true) => "carries on in a new conversation",
        (RecoveryAction::Starts, false) => "starts",
    };
    [
        plain(&member.name),
        member.found.map_or(plain("new"), |state| (state.name().to_owned(), style::of(state))),
        or_dash(member.task),
        count(member.unread),
        plain(now),
    ]
}
