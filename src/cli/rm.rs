use anyhow::Result;
use serde_json::json;

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam rm -t shop")]
pub struct Args {
    /// Stop the team first if it is running
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let team = context.team()?;
    let name = team.name().clone();
    team.remove(args.force)?;
    context.out.print(&json!({ "team": name, "removed": true }), |_| format!("Removed {name}."))
}
