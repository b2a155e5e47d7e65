//! `paneteam transcript`: prints a member's conversation.

use anyhow::Result;
use jiff::tz::TimeZone;

use super::context::Context;
use super::output::{BOLD, DIM};
use crate::model::transcript::{Entry, EntryKind};
use crate::model::{MemberName, refuse, text};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam transcript api | less")]
pub struct Args {
    member: String,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (member, entries) = context.team()?.members().transcript(&args.member)?;
    if entries.is_empty() {
        refuse!("{member} has no conversation yet"; "it starts with its first task or message");
    }
    let (mut printer, zone) = (context.out.printer(), TimeZone::system());
    for entry in &entries {
        printer.print(entry, |entry| show(entry, &member, &zone))?;
    }
    printer.flush()
}

/// The text is indented, so that none of it can pass for a heading.
fn show(Entry { at, kind, text }: &Entry, member: &MemberName, zone: &TimeZone) -> String {
    let heading = match kind {
        EntryKind::Prompt => format!("To {member}"),
        EntryKind::Response => format!("{member} says"),
        EntryKind::ToolCall { tool } => format!("{member} calls {}", text::line(tool, 80)),
        EntryKind::ToolResult => "Result".to_owned(),
        EntryKind::Notice => "Notice".to_owned(),
    };
    let time = at.map(|at| zone.to_datetime(at).strftime(" (%F %T)").to_string());
    let body = text::indented(text.trim_matches('\n'));
    format!("{BOLD}{heading}{BOLD:#}{DIM}{}{DIM:#}\n{body}", time.unwrap_or_default())
}
