//! `paneteam demo`: takes a scripted team through a whole job in a scratch repository, and then
//! removes both.

use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::output::{BOLD, DIM};
use super::{attach, wait};
use crate::display::Attached;
use crate::os::{paths, terminal};
use crate::team::{Lifecycle, Request, Team};

/// These are the morning's commands, each with what it shows.
const REVIEW: [(&str, &str); 5] = [
    ("Each task was done in a worktree, and has landed after the test suite passed.", "task list"),
    ("The suite refused the first try at task 2, and its member mended that.", "task show 2"),
    ("The member with task 3 was killed, and came back with its task.", "task show 3"),
    ("Each task is one change, which you can judge by itself.", "diff 2"),
    ("Your own branch gets nothing until you merge.", "merge"),
];

pub fn run(context: &Context) -> Result<ExitCode> {
    let (scratch, paneteam) = (tempfile::tempdir()?, paths::executable()?);
    std::env::set_current_dir(crate::demo::create_project(scratch.path())?)?;
    let source = Some(crate::config::Source::File(std::env::current_dir()?.join("paneteam.toml")));
    let request = Request { source, ..Request::default() };
    let lifecycle = Lifecycle::new(&request)?;
    let team = lifecycle.up()?.team.context("the demo's team did not start")?;
    terminal::ignore_hangup();
    let shown = show(&team, &paneteam, context);
    lifecycle.remove(&team.refreshed()?, true).and(shown)
}

fn show(team: &Team, paneteam: &str, context: &Context) -> Result<ExitCode> {
    if terminal::is_interactive() && !context.out.json && attach::run(team)? == Attached::Switched {
        while team.panes().display()?.is_watched()? {
            std::thread::sleep(Duration::from_millis(250));
        }
    }
    let waited = team.status().wait(None, drop)?;
    if context.out.json {
        return wait::report(team, waited, context);
    }
    for (lesson, words) in REVIEW {
        writeln!(anstream::stdout(), "{DIM}# {lesson}{DIM:#}\n{BOLD}$ paneteam {words}{BOLD:#}")?;
        let mut command = Command::new(paneteam);
        command.args(words.split(' ')).args(["-t", team.name().as_str()]).env("GIT_PAGER", "cat");
        ensure!(command.status()?.success(), "`paneteam {words}` has failed");
        writeln!(anstream::stdout())?;
    }
    writeln!(
        anstream::stdout(),
        "The demo's team and repository are removed. Next, in a project of yours: paneteam init"
    )?;
    Ok(ExitCode::SUCCESS)
}
