//! `paneteam report`: the record of the run, as Markdown, a page or JSON.

use anyhow::Result;
use jiff::tz::TimeZone;

use super::Context;
use crate::report::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam report --html >report.html")]
pub struct Args {
    /// Print one self-contained page, with a timeline and the task graph
    #[arg(long)]
    html: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    context.out.print(&context.team()?.chronicle()?, |run| {
        let report = Report { run, zone: TimeZone::system() };
        if args.html { report.html() } else { report.markdown() }
    })
}
