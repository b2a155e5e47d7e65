use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::{Context, attach, wait};
use crate::config::Source;
use crate::display::Attached;
use crate::os::terminal;
use crate::team::{self, Request, Team};

pub fn run(context: &Context) -> Result<ExitCode> {
    let started = team::up(&Request {
        source: Some(Source::Template("demo".to_owned())),
        fresh: true,
        ..Request::default()
    })?;
    let team = started.team.context("the demo's team did not start")?;
    terminal::outlive_hangup();
    let shown = show(&team, context);
    // Left behind, it would make every command in this folder ask which team is meant.
    team.remove(true).and(shown)
}

fn show(team: &Team, context: &Context) -> Result<ExitCode> {
    if terminal::is_interactive() && !context.out.json && attach::run(team)? == Attached::Switched {
        while team.display()?.is_watched()? {
            std::thread::sleep(Duration::from_millis(250));
        }
    }
    wait::report(team, team.wait(None, drop)?, context)
}
