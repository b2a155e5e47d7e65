//! Five worktrees that each get a `node_modules` of 30,000 files: the whole `up -d`, beside five
//! `git worktree add` and `cp -a` in a row. Nothing is deleted between rounds, since that slows the disk.

use testkit::World;

use crate::contenders::{sleeper, world_with_repository};
use crate::sampling::{Side, medians, timed};
use crate::table::{Line, Target};

pub fn measure() -> Vec<Line> {
    let [[ours], [by_hand]] = medians(3, [&ours, &by_hand]);
    let line = Line::new("`up -d` with 5 worktrees that copy 30,000 ignored files", "ms");
    let line = line.ours(ours).peer("5 `git worktree add` and `cp -a`", by_hand);
    vec![line.target(Target::TimesPeer(0.6))]
}

fn project() -> World {
    let world = world_with_repository(500);
    world.write(".git/info/exclude", "node_modules\n");
    for n in 0..30_000 {
        let file = format!("node_modules/package-{}/lib-{}/file-{n}.js", n / 30, n % 3);
        world.write(file, format!("// File {n}\n").repeat(1 + n % 200));
    }
    world
}

fn ours() -> Side<1> {
    let world = project();
    let members =
        String::from_iter((0..5).map(|n| sleeper(&format!("m{n}")) + "worktree = true\n"));
    world.write("paneteam.toml", format!("[worktrees]\ncopy = ['node_modules']\n{members}"));
    super::worktrees::timed_up(world)
}

fn by_hand() -> Side<1> {
    let world = project();
    Box::new(move |round| {
        let add = |n| {
            let path = world.home().join(format!("w{round}-{n}"));
            timed(world.command("git").args(["worktree", "add", "--quiet"]).arg(&path))
                + timed(world.command("cp").args(["-a", "node_modules"]).arg(&path))
        };
        [(0..5).map(add).sum()]
    })
}
