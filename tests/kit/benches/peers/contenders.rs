//! Worlds made ready for paneteam and for each peer.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;
use testkit::{Run, World, installed_tool, until};

pub fn world() -> World {
    World::new(std::env::var_os("BENCH_PANETEAM").expect("run the benchmark by scripts/bench"))
}

/// A world with one of the peers on `PATH`.
pub fn world_with(peer: &str) -> World {
    let world = world();
    let program = installed_tool(&format!("peers/bin/{peer}"), "scripts/bench");
    symlink(program, world.bin().join(peer)).expect("link the peer");
    world
}

pub fn hcom_world() -> World {
    let world = world_with("hcom");
    // While this file is fresh, hcom spends no time on looking for a newer version.
    world.write(world.home().join(".hcom/.tmp/flags/update_check"), "");
    world
}

/// A program in the world's `bin`. Given the whole path, std starts it without a costly fork.
pub fn command(world: &World, program: &str, args: &[&str]) -> Command {
    let mut command = world.command(world.bin().join(program));
    command.args(args);
    command
}

/// The team file's entries for `count` Claude Code members: `m0`, `m1` and so on.
pub fn claude_members(count: usize) -> String {
    (0..count).map(|n| format!("[[member]]\nname = 'm{n}'\nagent = 'claude'\n")).collect()
}

/// Starts a team of `count` real Claude Code members, and waits until it is at rest.
pub fn up_claudes(world: &World, count: usize) {
    world.write("paneteam.toml", claude_members(count));
    world.paneteam(&["up", "-d"]).ok();
    await_members(world, "idle");
}

/// Starts a team of two members that do nothing, `alice` and `bob`, with `tasks` in its file.
pub fn up_sleepers(world: &World, tasks: &str) {
    let member = |name| format!("[[member]]\nname = '{name}'\ncommand = ['sleep', '9999']\n");
    world.write("paneteam.toml", member("alice") + &member("bob") + tasks);
    world.paneteam(&["up", "-d"]).ok();
    await_members(world, "running");
}

/// Waits until every member is in `state` and has no unread mail.
pub fn await_members(world: &World, state: &str) {
    until(&format!("every member to be {state}"), || {
        let status = world.paneteam(&["status", "--json"]).json();
        let settled = |member: &Value| member["state"] == state && member["unread"] == 0;
        status["members"].as_array()?.iter().all(settled).then_some(())
    });
}

pub fn hcom_launch(world: &World, count: usize) -> Command {
    command(world, "hcom", &[&count.to_string(), "claude", "--terminal", "tmux"])
}

pub fn hcom_send(world: &World, to: &str, text: &str) -> Command {
    command(world, "hcom", &["send", "--from", "bench", &format!("@{to}"), "--", text])
}

/// Waits until hcom has `count` agents that are ready for mail, and returns their names.
pub fn await_hcom_agents(world: &World, count: usize) -> Vec<String> {
    until("hcom's agents to listen", || {
        let agents = Run::of(&mut command(world, "hcom", &["list", "--json"])).json();
        let ready = |agent: &&Value| agent["status"] == "listening" && agent["unread_count"] == 0;
        let ready = agents.as_array()?.iter().filter(ready);
        let names: Vec<_> =
            ready.filter_map(|agent| Some(agent["name"].as_str()?.into())).collect();
        (names.len() == count).then_some(names)
    })
}
