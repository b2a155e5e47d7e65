//! `status` for a running team of 16, as a whole command.

use crate::contenders::{await_members, command, sleeper, world};
use crate::sampling::{Side, medians, timed};
use crate::table::{Line, Target};

pub fn measure() -> Vec<Line> {
    let [[ours]] = medians(25, [&ours]);
    vec![Line::new("`status` for 16 members", "ms").ours(ours).target(Target::AtMost(10.0))]
}

fn ours() -> Side<1> {
    let world = world();
    let member = |n| sleeper(&format!("m{n}"));
    world.write("paneteam.toml", (0..16).map(member).collect::<String>());
    world.paneteam(&["up", "-d"]).ok();
    await_members(&world, "running");
    Box::new(move |_| [timed(&mut command(&world, "paneteam", &["status"]))])
}
