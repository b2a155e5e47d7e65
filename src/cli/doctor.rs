//! `paneteam doctor`: prints each check of the setup, with a fix for those that fail.

use std::process::ExitCode;

use anyhow::Result;

use super::context::Context;
use super::output::{ATTENTION, BAD, BOLD, GOOD};
use super::table;
use crate::model::text;
use crate::team::{Check, Doctor, Verdict};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam doctor --live")]
pub struct Args {
    /// Also start each of the team's agents, and try it. This costs a few requests
    #[arg(long)]
    live: bool,
    /// Also send a test alert by every route
    #[arg(long)]
    notify: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<ExitCode> {
    let doctor = Doctor { selector: context.selector.clone() };
    let mut checks = doctor.examine()?;
    if args.live {
        anstream::eprintln!(
            "Trying each agent for real. This costs about four model requests for each."
        );
        checks.extend(
            doctor.try_agents().unwrap_or_else(|error| vec![Check::failed("start", &error)]),
        );
    }
    if args.notify {
        let sent = doctor.send_test_alert();
        checks.extend(sent.unwrap_or_else(|error| vec![Check::failed("alert", &error)]));
    }
    let width = checks.iter().map(|check| check.subject.len()).max().unwrap_or(0);
    let show = |Check { subject, verdict, finding, fix }: &Check| {
        let (word, style) = match verdict {
            Verdict::Ok => ("ok", GOOD),
            Verdict::Warning => ("warning", ATTENTION),
            Verdict::Problem => ("problem", BAD),
        };
        let indent = " ".repeat("warning  ".len() + width + 2);
        let wrap = |words: &str| {
            let room =
                textwrap::Options::new(table::width().max(indent.len() + 30)).break_words(false);
            textwrap::fill(
                &text::line(words, 600),
                room.initial_indent(&indent).subsequent_indent(&indent),
            )
        };
        let fix =
            fix.as_ref().map(|fix| format!("{BOLD}{}{BOLD:#}\n", wrap(&format!("fix: {fix}"))));
        format!(
            "{style}{word:7}{style:#}  {subject:width$}  {}\n{}",
            wrap(finding).trim_start(),
            fix.unwrap_or_default()
        )
    };
    context.out.print(&checks, |checks| checks.iter().map(show).collect())?;
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.verdict == Verdict::Problem))))
}
