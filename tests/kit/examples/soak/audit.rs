//! What has to hold in the morning.

use testkit::{World, until_true};

use crate::project::{GATE, shell};

/// A runner keeps the open tasks in memory, and none of the history.
const MOST_RUNNER_KB: usize = 64_000;
const MOST_JOURNAL_KB_A_TASK: usize = 100;

pub fn sizes(world: &World, tasks: usize) {
    let number = |script: &str| shell(world, script).ok().trim().parse::<usize>().unwrap_or(0);
    let runners = world.processes().into_iter().filter(|it| it.command.contains(" runner "));
    let memory = runners
        .map(|it| number(&format!("awk '/^RssAnon/ {{ print $2 }}' /proc/{}/status || :", it.pid)));
    let (memory, state) = (
        memory.max().expect("a runner"),
        number("du -sk ~/.local/state/paneteam/project | cut -f1"),
    );
    println!("the largest runner has {memory} kB, and the team's state {state} kB");
    assert!(memory < MOST_RUNNER_KB && state < 2000 + tasks * MOST_JOURNAL_KB_A_TASK);
}

pub fn delivery(world: &World, tasks: usize, own_files: usize) {
    world.paneteam(&["merge"]).ok();
    let numbers = |count: usize| Vec::from_iter((1..=count).map(|it| it.to_string())).join("\n");
    let trailers = "git log --format='%(trailers:key=Paneteam-Task,valueonly)' main | grep . | cut -d/ -f2 | sort -n";
    assert_eq!(shell(world, trailers).ok(), numbers(tasks), "each task is delivered once");
    for listing in ["git ls-files 'own-*'", "cat draft"] {
        let found = shell(world, &format!("{listing} | cut -d- -f2 | sort -n")).ok();
        assert_eq!(found, numbers(own_files), "the user's own work");
    }
}

pub fn every_landing_passes(world: &World) {
    let events = world.paneteam(&["log", "--json"]).json_lines();
    let landings = events.iter().filter(|event| event["event"] == "landed");
    let commits = Vec::from_iter(landings.filter_map(|event| event["commit"].as_str()));
    for commit in &commits {
        let tree = "rm -rf ../tree && mkdir ../tree";
        shell(
            world,
            &format!("{tree} && git archive {commit} | tar -xC ../tree && cd ../tree && {GATE}"),
        )
        .ok();
    }
    println!("each of {} landed commits passes the gate", commits.len());
}

pub fn nothing_is_left(world: &World) {
    world.paneteam(&["down"]).ok();
    let is_hosts = |command: &str| {
        ["unshare", "sh -c set -e", "sshd", "sleep 9998"].iter().any(|it| command.starts_with(it))
    };
    until_true("no process to be left", || {
        world.processes().iter().all(|it| is_hosts(&it.command))
    });
}
