use anyhow::Result;
use serde_json::json;

use super::{Context, attach, output, text_argument};
use crate::config::Source;
use crate::model::text;
use crate::os::terminal;
use crate::team::{self, Request, Started};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam up --goal \"Add refunds to the API\"")]
pub struct Args {
    /// A built-in team or a team file [default: paneteam.toml, else one Claude Code lead]
    #[arg(value_name = "TEMPLATE|FILE")]
    source: Option<String>,
    /// The team's name [default: made from the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The lead's first message; `-` reads standard input. A new goal starts a new run
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Archive the current run, even if it is unfinished, and start a new one
    #[arg(long)]
    fresh: bool,
    /// lead-left or grid
    #[arg(long)]
    layout: Option<String>,
    /// Carry on although this shell's variables may choose another account
    #[arg(long)]
    new_account: bool,
    /// Stay detached, as when there is no terminal
    #[arg(short, long)]
    detach: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let Started { team, is_new, members, notes } = team::up(&Request {
        selector: context.selector.clone(),
        source: args.source.as_deref().map(Source::named).transpose()?,
        name: args.name.map(|name| name.parse()).transpose()?,
        goal: args.goal.map(text_argument).transpose()?.filter(|goal| !goal.trim().is_empty()),
        layout: args.layout.map(|layout| layout.parse()).transpose()?,
        fresh: args.fresh,
        new_account: args.new_account,
    })?;
    notes.iter().for_each(|note| output::note(note));
    let attaches = !args.detach && !context.out.json && terminal::is_interactive();
    let name = team.name();
    context.out.print(
        &json!({ "team": name, "new": is_new, "started": members, "notes": notes }),
        |_| {
            let what = match (is_new, members.is_empty()) {
                (_, true) => format!("{name} is running already."),
                (true, _) => format!("Started {name}: {}.", text::list(&members)),
                (false, _) => format!("Resumed {name}: started {}.", text::list(&members)),
            };
            if attaches {
                what
            } else {
                format!("{what}\nWatch it with `paneteam attach -t {name}`.")
            }
        },
    )?;
    if attaches {
        attach::run(&team)?;
    }
    Ok(())
}
