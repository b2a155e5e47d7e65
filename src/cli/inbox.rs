use anyhow::Result;

use super::Context;
use super::output::BOLD;
use crate::model::{Message, limits, text};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam inbox --wait --json")]
pub struct Args {
    /// If there is none, wait for some
    #[arg(short, long)]
    wait: bool,
    /// Keep printing mail as it comes
    #[arg(short, long)]
    follow: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let team = context.team()?;
    let plain = |message: &Message| {
        format!("{BOLD}{}{BOLD:#}\n{}", message.heading(), text::indented(&message.text))
    };
    let print_all = || -> Result<bool> {
        let mut any = false;
        while team.read_mail(limits::TEXT, |messages| {
            messages.iter().try_for_each(|it| context.out.print(it, plain))
        })? {
            any = true;
        }
        Ok(any && !args.follow)
    };
    if print_all()? || !(args.wait || args.follow) {
        return Ok(());
    }
    team.watch_mail(print_all)
}
