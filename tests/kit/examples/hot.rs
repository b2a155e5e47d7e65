//! Prints the functions that everyday work runs, for the linker to keep together. The most
//! frequent work comes first. `scripts/hot-functions` runs this with an unstripped release build.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use testkit::{Reply, Run, World, until_true};

const TEAM: &str = "
[[member]]
name = 'lead'
[[member]]
name = 'job'
agent = 'exec'
command = ['true']
[[member]]
name = 'server'
command = ['sleep', '9999']
";

fn main() {
    let world = World::new(std::env::args().nth(1).expect("run this by scripts/hot-functions"));
    let model = world.claude(|_| Reply::text("ok"));
    world.write("paneteam.toml", TEAM);
    // The runners are traced too, as children of the tmux server that this starts.
    trace(&world, "5", "up -d", "");
    until_true("the lead", || {
        world.paneteam(&["status", "--json"]).json()["members"][0]["state"] == "idle"
    });
    for event in ["UserPromptSubmit", "Stop", "PostToolUse"] {
        trace(&world, "1", "hook none", &hook_input(event));
    }
    trace(&world, "2", "send lead hello", "");
    model.wait_for("the mail", |request| request.text.contains("hello"));
    for line in ["send server hello", "inbox --as server --json"] {
        trace(&world, "2", line, "");
    }
    for event in ["PreToolUse", "SessionStart"] {
        trace(&world, "3", "hook none", &hook_input(event));
    }
    for line in ["task add One", "task claim 1", "task done 1", "task add Two --owner job"] {
        trace(&world, "3", line, "");
    }
    world.paneteam(&["wait"]).ok();
    for line in ["spawn helper -- sleep 9999", "status --json", "task list"] {
        trace(&world, "6", line, "");
    }
    // A process writes its trace when it ends.
    world.tmux(&["kill-server"]).ok();
    until_true("the runners to end", || {
        world.processes().iter().all(|process| !process.command.contains("callgrind"))
    });
    print(&world);
}

/// Serves for any of the events.
fn hook_input(event: &str) -> Value {
    json!({
        "hook_event_name": event, "session_id": "s", "transcript_path": "/t", "prompt": "Hello",
        "last_assistant_message": "Done", "tool_name": "Edit", "tool_input": { "file_path": "a" },
    })
}

fn trace(world: &World, rank: &str, line: &str, input: &(impl ToString + ?Sized)) {
    let mut valgrind = world.command("valgrind");
    // Or the tmux server would keep a copy of its caller's standard error.
    valgrind.arg("--log-file=/dev/null");
    valgrind.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    valgrind.args(["--trace-children=yes", "--trace-children-skip=*/claude,*/sleep,*/true"]);
    valgrind.arg(format!("--callgrind-out-file={}/{rank}.%p.trace", world.root().display()));
    valgrind.arg(world.bin().join("paneteam")).args(line.split(' '));
    if line.starts_with("hook") {
        valgrind.env("PANETEAM_MEMBER", "lead");
    }
    Run::with_input(&mut valgrind, input.to_string().as_bytes()).ok();
}

fn print(world: &World) {
    let mut ranked = BTreeSet::new();
    for file in fs::read_dir(world.root()).expect("the traces").flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let (Some((rank, _)), Ok(trace)) = (name.split_once('.'), fs::read_to_string(file.path()))
        else {
            continue;
        };
        let rank = if trace.contains("paneteam runner ") { "4" } else { rank };
        let functions = trace.lines().filter_map(|line| pattern(line.strip_prefix("fn=")?));
        ranked.extend(functions.map(|pattern| (rank.to_owned(), pattern)));
    }
    let mut printed = BTreeSet::new();
    for (_, pattern) in ranked {
        if printed.insert(pattern.clone()) {
            println!("{pattern}");
        }
    }
}

/// A Rust function's name without the hashes that differ from build to build.
fn pattern(symbol: &str) -> Option<String> {
    // Callgrind numbers the levels of a recursion.
    let symbol = symbol.split('\'').next()?;
    if symbol.starts_with("_ZN") {
        return Some(symbol[..symbol.rfind("17h")?].to_owned());
    }
    let mut parts = symbol.strip_prefix("_R")?.split("Cs");
    let first = format!("_R{}", parts.next()?);
    Some(parts.fold(first, |all, part| all + "*" + part.split_once('_').map_or(part, |it| it.1)))
}
