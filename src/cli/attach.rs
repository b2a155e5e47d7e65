use anyhow::Result;

use crate::display::Attached;
use crate::model::refuse;
use crate::os::terminal;
use crate::team::Team;

pub fn run(team: &Team) -> Result<Attached> {
    let (name, display) = (team.name(), team.display()?);
    if team.is_up() && !terminal::is_interactive() && !display.is_inside() {
        refuse!("there is no terminal to attach"; "run it in one, or look with `paneteam status`");
    }
    match team.is_up().then(|| display.attach()).transpose()?.flatten() {
        Some(attached) => Ok(attached),
        None => refuse!("{name} is not running"; "start it with `paneteam up -t {name}`"),
    }
}
