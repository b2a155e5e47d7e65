//! `paneteam log`: prints the journal's events, or the diagnostic log.

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::context::Context;
use super::output::DIM;
use super::table;
use crate::model::{Event, GateEvent, TaskAction, text};
use crate::os::log::LogLine;

#[derive(clap::Args)]
#[command(after_help = "Examples:  paneteam log -f\n           paneteam log --debug api")]
pub struct Args {
    /// Keep printing events as they happen
    #[arg(short, long)]
    follow: bool,
    /// Print the diagnostic log, of the whole team or of one member
    #[arg(long, value_name = "NAME", conflicts_with = "follow")]
    debug: Option<Option<String>>,
}

#[derive(Serialize)]
struct Line {
    at: Timestamp,
    #[serde(flatten)]
    event: Event,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (zone, room) =
        (TimeZone::system(), table::width().clamp(60, 220) - "01-02 15:04:05 ".len());
    let plain = |line: &Line| {
        let time = line.at.to_zoned_datetime(zone.clone()).strftime("%m-%d %T");
        describe(&line.event)
            .map(|what| format!("{DIM}{time}{DIM:#} {}", text::line(&what, room)))
            .unwrap_or_default()
    };
    let mut printer = context.out.printer();
    if let Some(member) = &args.debug {
        for line in context.team()?.status().debug_log(member.as_deref())? {
            printer.print(&line, |LogLine { at, level, member, pid, text }| {
                let time = at.to_zoned_datetime(zone.clone()).strftime("%m-%d %T%.3f");
                format!("{DIM}{time}{DIM:#} {level:5} {member}[{pid}] {}", text::printable(text))
            })?;
        }
        return printer.flush();
    }
    context.team()?.status().log(args.follow, |entry| {
        for event in entry.events {
            printer.print(&Line { at: entry.at, event }, plain)?;
        }
        if args.follow { printer.flush() } else { Ok(()) }
    })?;
    printer.flush()
}

/// Returns `None` for bookkeeping events, which only `--json` shows.
fn describe(event: &Event) -> Option<String> {
    Some(match event {
        Event::Up { members } => format!("up: {}", text::list(members)),
        Event::Down => "down".to_owned(),
        Event::Task { action, by, task } => {
            let (title, owner) = (task.title(), task.owner().unwrap_or_default());
            match action {
                TaskAction::Added => format!("{by} added {title}"),
                TaskAction::Claimed => format!("{by} claimed {title}"),
                TaskAction::Submitted => format!("{by} submitted {title}"),
                TaskAction::Accepted => format!("{by} accepted {title}"),
                TaskAction::Rejected => format!("{by} rejected {title}"),
                TaskAction::Completed => format!("{by} completed {title}"),
                TaskAction::Failed => format!("{by} failed {title}: {}", task.failure()?),
                TaskAction::Retried => format!("{by} retried {title}"),
                TaskAction::Released => format!("{by} released {title}"),
                TaskAction::Assigned => format!("{by} assigned {title} to {owner}"),
                TaskAction::Edited => format!("{by} edited {title}"),
                TaskAction::Imported => format!("another program wrote {title}"),
                TaskAction::Noted => return None,
            }
        }
        Event::TaskRemoved { id, by } => format!("{by} removed task {id}"),
        Event::Mail { message, .. } => {
            format!("{} to {}: {}", message.heading(), message.to, message.text)
        }
        Event::Delivered { member, ids } => format!("{member} has {}", text::list(ids)),
        Event::State { member, state, reason: None, .. } => format!("{member}: {}", state.name()),
        Event::State { member, state, reason: Some(reason), .. } => {
            format!("{member}: {} ({reason})", state.name())
        }
        Event::Answer { member, text, .. } => format!("{member} said: {text}"),
        Event::MailToOtherTeam { from, to, id } => format!("{id} from {from} to {to}"),
        Event::Joined { member, by } => format!("{by} added {member} to the team"),
        Event::Decision { member, call, always: Some(approval), .. } => {
            format!("user approved {member}'s {call}. {}", approval.describe(member))
        }
        Event::Decision { member, call, reason: Some(reason), .. } => {
            format!("user denied {member}'s {call}, and said: {reason}")
        }
        Event::AutomaticDecision { member, call, allow: true, .. } => {
            format!("an earlier `approve --always` covered {member}'s {call}")
        }
        Event::AutomaticDecision { member, call, .. } => {
            format!("prompt_timeout denied {member}'s {call}")
        }
        Event::Question { member, text, .. } => format!("{member} asks the user: {text}"),
        Event::Decision { member, call, allow: true, .. } => {
            format!("user approved {member}'s {call}")
        }
        Event::Decision { member, call, .. } => format!("user denied {member}'s {call}"),
        Event::Landed { member, task, commit } => {
            format!("{member}'s work on task {task} has landed: {}", text::head(commit, 8))
        }
        Event::TaskRefused { task, reason, .. } => format!("task {task} is refused: {reason}"),
        Event::Lead { member } => format!("{member} leads"),
        Event::Pause { member, reason } => format!("{member} is paused: {reason}"),
        Event::Resume { member } => format!("{member} is resumed"),
        Event::Interrupt { member, .. } => format!("user interrupts {member}"),
        Event::Refused { gate: GateEvent::TaskCompleted, .. } => return None,
        Event::Refused { member, gate, feedback } => {
            format!("{} of {member}: {feedback}", gate.name())
        }
        Event::Stop { member, order } => format!("{} stops {member}", order.by),
        Event::Restart { member, fresh: false, .. } => format!("restart: {member}"),
        Event::Restart { member, fresh: true, .. } => {
            format!("restart: {member}, in a new conversation")
        }
        Event::SetAside { .. } | Event::Repaired { .. } => event.damage()?,
        Event::Seeded { .. }
        | Event::Team { .. }
        | Event::Unknown
        | Event::Queue { .. }
        | Event::Followed { .. }
        | Event::Worktree { .. }
        | Event::Conversation { .. }
        | Event::Told { .. }
        | Event::Fork { .. }
        | Event::Progress { .. }
        | Event::Tokens { .. } => return None,
    })
}
