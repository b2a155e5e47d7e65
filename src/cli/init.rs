//! `paneteam init`: writes a team file.

use anyhow::Result;

use super::context::Context;
use crate::config::FILE_NAME;
use crate::team;

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam init")]
pub struct Args {
    /// The team to start from: starter, review, debug, feature or your own
    #[arg(default_value = "starter")]
    template: String,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    context.out.print(&team::init(&args.template, &std::env::current_dir()?)?, |done| {
        let notes = String::from_iter(done.notes.iter().map(|note| format!("{note}\n")));
        format!("{notes}Wrote {FILE_NAME}. Read it, then run `paneteam up`.")
    })
}
