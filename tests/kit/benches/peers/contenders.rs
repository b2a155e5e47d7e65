//! Worlds made ready for paneteam and for each peer.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use testkit::{McpClient, Model, Run, World, installed_tool, until};

pub fn world() -> World {
    World::new(crate::release::program())
}

/// Returns the state folder of the world's team.
pub fn state_dir(world: &World) -> PathBuf {
    world.home().join(".local/state/paneteam/project")
}

/// A world with one of the peers on `PATH`.
pub fn world_with(peer: &str) -> World {
    let world = world();
    let program = installed_tool(&format!("peers/bin/{peer}"), "scripts/bench");
    symlink(program, world.bin().join(peer)).expect("link the peer");
    world
}

/// A world whose project is a packed git repository with one commit of this many files.
pub fn world_with_repository(files: usize) -> World {
    let world = world();
    for n in 0..files {
        world.write(
            format!("src/{}/file_{n}.rs", n % 300),
            format!("// File {n}\n").repeat(n % 200),
        );
    }
    commit_project(&world);
    world
}

/// Makes the project a packed git repository with one commit of all its files.
pub fn commit_project(world: &World) {
    let config =
        "[user]\nname = B\nemail = b@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
    world.write(world.home().join(".gitconfig"), config);
    let commit = "git init -q && git add . && git commit -qm All && git gc -q";
    Run::of(world.command("sh").args(["-c", commit])).ok();
    let program = Run::of(world.command("sh").args(["-c", "command -v git"])).ok();
    symlink(program, world.bin().join("git")).expect("link git");
}

/// Runs git in a [`world_with_repository`], and returns what it has printed.
pub fn git(world: &World, args: &[&str]) -> String {
    Run::of(&mut command(world, "git", args)).ok()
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

/// [`up_claudes`], after which each member has had one turn.
pub fn up_greeted_claudes(world: &World, model: &Model, count: usize) {
    up_claudes(world, count);
    for member in 0..count {
        greet(model, member, |text| world.paneteam(&["send", &format!("m{member}"), text]));
    }
    await_members(world, "idle");
}

/// Has `send` give an agent a message, and waits until its model is asked about it.
pub fn greet(model: &Model, member: usize, send: impl FnOnce(&str) -> Run) {
    let text = format!("greeting-{member}");
    send(&text).ok();
    model.wait_for(&text, |request| request.text.contains(&text));
}

/// The record that each Claude Code keeps of itself. A killed one leaves its record behind.
pub fn registrations(world: &World) -> Vec<Value> {
    let files = fs::read_dir(world.home().join(".claude/sessions")).into_iter().flatten().flatten();
    files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok()).collect()
}

/// The team file's entry for a member that does nothing.
pub fn sleeper(name: &str) -> String {
    format!("[[member]]\nname = '{name}'\ncommand = ['sleep', '9999']\n")
}

/// Starts a team of two members that do nothing, `alice` and `bob`, with `tasks` in its file.
pub fn up_sleepers(world: &World, tasks: &str) {
    world.write("paneteam.toml", sleeper("alice") + &sleeper("bob") + tasks);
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

/// One tmux call that makes a pane for each program. Given two words or more, tmux starts a program
/// with no shell in between.
pub fn bare_panes<const WORDS: usize>(world: &World, programs: &[[&str; WORDS]]) -> Command {
    let mut tmux = world.tmux_command();
    tmux.args(["new-session", "-d", "-x", "200", "-y", "50"]).args(programs[0]);
    for program in &programs[1..] {
        tmux.args([";", "split-window"]).args(program).args([";", "select-layout", "tiled"]);
    }
    tmux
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

/// The answer of a tool that has to succeed.
pub fn call(client: &mut McpClient, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments).unwrap_or_else(|refusal| panic!("`{tool}`: {refusal}"))
}
