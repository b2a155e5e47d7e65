//! How often `osascript` is run for a team in iTerm2's own panes. On a Mac each call is a new process
//! that talks to the application, so the count is what can be measured here, against the stand-in.

use testkit::{Reply, World, until_true};

use crate::contenders::{await_members, claude_members, sleeper, world};
use crate::sampling::attempt;
use crate::table::{Line, Target};

const MESSAGES: usize = 20;

pub fn measure() -> Vec<Line> {
    let line = |work: &str, calls: Option<usize>, most| {
        Line::new(work, "calls").ours(calls.map(|it| it as f64)).target(Target::AtMost(most))
    };
    vec![
        line("`osascript`, to start 1 member in iTerm2", attempt(|| to_start(1)), 1.0),
        line("`osascript`, to start 16 members in iTerm2", attempt(|| to_start(16)), 1.0),
        line("`osascript`, to deliver 20 messages to Claude Code", attempt(to_deliver), 0.0),
    ]
}

/// Returns how many calls it has taken until each member's title shows `state`.
fn up(world: &World, team_file: &str, state: &str) -> usize {
    world.install_iterm2();
    world.write("paneteam.toml", team_file);
    world.paneteam(&["up", "--display", "iterm2"]).ok();
    settle(world, state)
}

fn settle(world: &World, state: &str) -> usize {
    await_members(world, state);
    let iterm2 = world.iterm2();
    until_true("the titles", || iterm2.panes().iter().all(|pane| pane.title.ends_with(state)));
    iterm2.calls().len()
}

fn to_start(members: usize) -> usize {
    up(&world(), &String::from_iter((0..members).map(|n| sleeper(&format!("m{n}")))), "running")
}

fn to_deliver() -> usize {
    let world = world();
    let model = world.claude(|_| Reply::text(""));
    let before = up(&world, &claude_members(1), "idle");
    for letter in (0..MESSAGES).map(|n| format!("letter {n}.")) {
        world.paneteam(&["send", "m0", &letter]).ok();
        model.wait_for("the letter", |request| request.text.contains(&letter));
    }
    settle(&world, "idle") - before
}
