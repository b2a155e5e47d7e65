//! Five worktrees of a repository with 10,000 files: the whole `up -d`, beside five plain
//! `git worktree add`. Nothing is deleted between rounds, since that slows the disk.

use crate::contenders::{command, sleeper, world_with_repository};
use crate::release::paired;
use crate::sampling::{Side, medians, timed};
use crate::table::{Line, Target};

const FILES: usize = 10_000;

const WORK: &str = "`up -d` with 5 worktrees of 10,000 files, and the team's checkout";

pub fn measure() -> Vec<Line> {
    let [[ours], [git]] = medians(3, [&ours, &git]);
    let line = Line::new(WORK, "ms");
    vec![line.ours(ours).peer("5 `git worktree add`", git).target(Target::TimesPeer(1.1))]
}

pub fn against_release() -> Vec<Line> {
    paired(3, [WORK], ours)
}

fn ours() -> Side<1> {
    let world = world_with_repository(FILES);
    let members = (0..5).map(|n| sleeper(&format!("m{n}")) + "worktree = true\n");
    world.write("paneteam.toml", sleeper("lead") + &String::from_iter(members));
    timed_up(world)
}

/// Starts a new team in each round, and brings it down again untimed.
pub fn timed_up(world: testkit::World) -> Side<1> {
    Box::new(move |round| {
        let name = format!("run-{round}");
        let time = timed(&mut command(&world, "paneteam", &["up", "-d", "--name", &name]));
        world.paneteam(&["down", "-t", &name]).ok();
        [time]
    })
}

fn git() -> Side<1> {
    let world = world_with_repository(FILES);
    Box::new(move |round| {
        let add = |n| {
            let path = world.home().join(format!("w{round}-{n}"));
            timed(world.command("git").args(["worktree", "add", "--quiet"]).arg(path))
        };
        [(0..5).map(add).sum()]
    })
}
