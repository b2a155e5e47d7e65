use anyhow::Result;

use super::welcome;
use crate::display::Attached;
use crate::model::refuse;
use crate::os::terminal;
use crate::team::Team;

pub fn run(team: &Team) -> Result<Attached> {
    let (name, display) = (team.name(), team.display()?);
    if team.is_up() && !terminal::is_interactive() && !display.is_inside() {
        refuse!("there is no terminal to attach"; "run it in one, or look with `paneteam status`");
    }
    // A history that cannot be read keeps nobody out.
    let greeting = team.is_up().then(|| welcome::tell(team).ok()?).flatten();
    match team.is_up().then(|| display.attach()).transpose()?.flatten() {
        Some(attached) => {
            let _only_a_courtesy =
                greeting.filter(|_| attached == Attached::Switched).map(|thread| thread.join());
            Ok(attached)
        }
        None => refuse!("{name} is not running"; "start it with `paneteam up -t {name}`"),
    }
}
