//! `paneteam down`: ends the team's processes, and keeps its state.

use anyhow::Result;
use serde_json::json;

use super::context::Context;

pub fn run(context: &Context) -> Result<()> {
    let team = context.team()?;
    let ended = team.members().down()?;
    ended.notes.iter().for_each(|note| super::output::note(note));
    let was_running = ended.was_running;
    context.out.print(
        &json!({ "team": team.name(), "stopped": was_running }),
        |_| match was_running {
            true => format!("Stopped {}. `paneteam up` carries on where it left off.", team.name()),
            false => format!("{} is not running.", team.name()),
        },
    )
}
