//! The team of the chaos run, and what a person who looks after it would do.

use std::collections::HashSet;

use serde_json::Value;
use testkit::{Process, World, until_true};

use crate::support::*;

/// The first leads. `member.sh` counts on these names, and on as many tasks to begin with.
pub const MEMBERS: [(&str, &str); 8] = [
    ("m0", "terminal"),
    ("m1", "exec"),
    ("m2", "terminal"),
    ("m3", "exec"),
    ("m4", "terminal"),
    ("m5", "exec"),
    ("m6", "terminal"),
    ("m7", "exec"),
];

pub fn start() -> World {
    let world = world();
    world.script("member", include_str!("member.sh"));
    ["notes/deeds", "notes/errors"].iter().for_each(|file| world.write(file, ""));
    let entries = MEMBERS.map(|(name, agent)| {
        format!(
            "[[member]]\nname = '{name}'\nagent = '{agent}'\ncommand = ['member', '{agent}']\n\
             self_claim = {}\n[[task]]\nsubject = 'first-{name}'\nowner = '{name}'\n",
            agent == "exec"
        )
    });
    world.up(&entries.concat());
    world
}

/// Runs `up`, which has to leave each member with one runner, and offers failed tasks again.
#[track_caller]
pub fn mend(world: &World) {
    let said = world.run("up -d").ok();
    let names = MEMBERS.map(|(name, _)| name);
    until_true(&format!("one runner a member, after `up` said: {said}"), || {
        assert_no_second_pane(world);
        // A runner that has lost its pane takes a moment to end, and a runner's child looks like a
        // runner until it has started its program.
        let processes = world.processes();
        let mut served: Vec<_> = processes.iter().filter_map(runner_of).collect();
        served.sort();
        served == names
    });
    retry_failed_tasks(world);
}

fn assert_no_second_pane(world: &World) {
    let panes =
        world.tmux(&["list-panes", "-a", "-F", "#{pane_dead} #{pane_start_command}"]).stdout;
    let live: Vec<_> = panes.lines().filter(|pane| pane.starts_with('0')).collect();
    assert_eq!(HashSet::<&&str>::from_iter(&live).len(), live.len(), "two runners:\n{panes}");
}

/// The member that `process` is the runner of.
pub fn runner_of(process: &Process) -> Option<&str> {
    match process.command.split(' ').collect::<Vec<_>>()[..] {
        [_, "runner", _, member] => Some(member),
        _ => None,
    }
}

/// Lets the members complete every task and read all their mail, with no new work made.
pub fn finish(world: &World) {
    world.write("quiet", "");
    mend(world);
    let of_kind = |kind| MEMBERS.iter().filter(move |(_, agent)| *agent == kind);
    await_team(world, "every task to be completed", |status| {
        let is_quiet = |name| world.project().join(format!("notes/quiet.{name}")).exists();
        of_kind("terminal").all(|(name, _)| is_quiet(name)) && has_no_open_task(status)
    });
    // An `exec` member reads its mail only when it has a task.
    for (name, _) in of_kind("exec") {
        world.run(&format!("task add last-{name} --owner {name}")).ok();
    }
    await_team(world, "all mail to be read", |status| {
        has_no_open_task(status) && members(status).all(|member| member["unread"] == 0)
    });
}

/// The last kills can still fail a task or a member. Nothing else gets any help.
#[track_caller]
fn await_team(world: &World, what: &str, is_there: impl Fn(&Value) -> bool) {
    let status = || world.run("status --json").json();
    until_true(what, || {
        let now = status();
        if members(&now).any(|member| member["state"] == "failed") || now["tasks"]["failed"] != 0 {
            mend(world);
        }
        // Twice, since a status is not read all at one moment.
        is_there(&now) && is_there(&status())
    });
}

fn members(status: &Value) -> impl Iterator<Item = &Value> {
    status["members"].as_array().unwrap().iter()
}

fn has_no_open_task(status: &Value) -> bool {
    status["tasks"]["completed"] == status["tasks"]["total"]
}

fn retry_failed_tasks(world: &World) {
    let mut tasks = world.tasks();
    tasks.retain(|task| task["metadata"]["paneteam"]["failure"].is_string());
    for id in column(&tasks, "id") {
        world.run(&format!("task retry {id}")).ok();
    }
}
