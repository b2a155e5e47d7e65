use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::progress::Meter;
use super::{Context, output};
use crate::model::{Outcome, text};
use crate::team::Team;

#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 every task is completed, 1 one has failed or cannot progress,
3 a person is needed, 124 the time is up.

Example:  paneteam up -d && paneteam wait --timeout 3600")]
pub struct Args {
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args, context: &Context) -> Result<ExitCode> {
    let team = context.team()?;
    let mut meter = (!context.out.json).then(Meter::new);
    let outcome = team.wait(args.timeout, move |now| {
        if let Some(meter) = &mut meter {
            meter.show(now);
        }
    })?;
    report(&team, outcome, context)
}

pub fn report(team: &Team, outcome: Option<Outcome>, context: &Context) -> Result<ExitCode> {
    let word = outcome.as_ref().map_or("timeout", Outcome::name);
    let (code, trouble) = match outcome {
        Some(Outcome::Completed) => (0, None),
        Some(Outcome::Failed(ids)) => {
            let hint = format!(
                "see why with `paneteam task show {0}`, then `paneteam task retry {0}`",
                ids[0]
            );
            (1, Some((format!("task {} failed", text::line(&text::list(ids), 200)), hint)))
        }
        Some(Outcome::Stuck) if !team.is_up() => (
            1,
            Some((
                "work is left, and the team is down".into(),
                "start it with `paneteam up`".into(),
            )),
        ),
        Some(Outcome::Stuck) => {
            let hint = "look with `paneteam task list`; assign what has no owner, or message who has stopped";
            (1, Some(("work is left that no member is doing or will take".into(), hint.into())))
        }
        Some(Outcome::Paused { member, reason }) => {
            let hint = format!("let it go on with `paneteam resume {member}`");
            (3, Some((format!("{member} has work, and is paused: {reason}"), hint)))
        }
        Some(Outcome::NeedsPerson { member, reason }) => (
            3,
            Some((
                format!("{member} needs a person: {reason}"),
                format!("go to its pane with `paneteam focus {member}`"),
            )),
        ),
        None => (
            124,
            Some((
                "the time is up, and the team is still working".into(),
                "see `paneteam status`".into(),
            )),
        ),
    };
    let answer = team.lead_answer()?;
    let plain = |_: &_| text::printable(answer.as_deref().unwrap_or_default()).into_owned();
    context.out.print(&json!({ "team": team.name(), "outcome": word, "answer": answer }), plain)?;
    if let Some((cause, hint)) = trouble {
        output::complain(&cause, Some(&hint));
    }
    Ok(ExitCode::from(code))
}
