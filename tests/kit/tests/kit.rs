//! The kit's own promises, on which every other test relies.

use std::fs;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde_json::json;
use testkit::{Latch, Reply, Run, World, until, until_true};

fn world() -> World {
    World::new("/usr/bin/true")
}

#[test]
fn the_real_claude_code_takes_its_turns_from_the_script() {
    let world = world();
    world.write("note.txt", "the cellar is dry");
    let (note, held) = (world.project().join("note.txt"), Latch::new());
    let latch = held.clone();
    let model = world.claude(move |request| match request.results.first() {
        Some(_) => {
            latch.wait();
            Reply::text("Nothing to pump.")
        }
        None if request.text.contains("overload") => Reply::error(429, "rate_limit_error"),
        None => Reply::tool("Read", json!({ "file_path": note })),
    });
    let terminal = world.terminal(100, 40, &["claude", "check the cellar"]);

    let first = model.wait_for("the prompt", |request| request.text.contains("check the cellar"));
    assert!(first.tools().contains(&"Read".into()));
    let second = model.wait_for("the tool's result", |request| !request.results.is_empty());
    assert_eq!(second.session, first.session);
    assert_eq!((second.results[0].tool.as_str(), second.results[0].is_error), ("Read", false));
    assert!(second.results[0].text.contains("the cellar is dry"));
    assert!(!second.text.contains("cellar") && second.all_text().contains("check the cellar"));

    held.open();
    until_true("the answer", || terminal.screen().contains("Nothing to pump."));
    assert_eq!(model.requests().len(), 2);

    let failed = Run::of(world.command("claude").args(["--print", "overload"]));
    assert!(failed.code == 1 && failed.stdout.contains("429"), "{failed}");
}

#[test]
fn claude_code_asks_about_a_distrusted_project() {
    let world = world();
    world.claude(|_| Reply::text("ok"));
    world.distrust();
    let terminal = world.terminal(100, 40, &["claude"]);
    until_true("the trust dialog", || terminal.screen().contains("No, exit"));
}

#[test]
fn a_terminal_takes_keys_and_keeps_its_last_screen() {
    let world = world();
    world.script("ask", r#"read -r word; echo "$word $1 [$TMUX] $(stty size)"; exit 3"#);
    let terminal = world.terminal(90, 20, &["ask", "there;"]);
    assert_eq!(terminal.exit_code(), None);
    terminal.keys(&["hello", "Enter"]);
    assert_eq!(until("the exit", || terminal.exit_code()), 3);
    assert!(terminal.screen().contains("hello there; [] 20 90"), "{}", terminal.screen());
    assert_eq!(world.processes(), []);
}

#[test]
fn a_world_ends_its_own_processes_and_no_others() {
    let (world, neighbour) = (world(), world());
    let find_sleep = |world: &World| {
        world.tmux(&["new-session", "-d", "sh", "-c", "trap '' HUP; env -i sleep 600; exit"]).ok();
        until("sleep", || world.processes().into_iter().find(|each| each.command == "sleep 600"))
    };
    let (ours, theirs, root) = (find_sleep(&world), find_sleep(&neighbour), world.root());

    drop(world);
    let state =
        Run::of(neighbour.command("ps").args(["-o", "state=", "-p", &ours.pid.to_string()]));
    assert!(state.stdout.is_empty() || state.stdout.starts_with('Z'), "{state}");
    assert!(
        kill(Pid::from_raw(theirs.pid), None).is_ok() && neighbour.processes().contains(&theirs)
    );
    assert!(fs::metadata(root).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn a_world_has_no_network_but_loopback() {
    let world = world();
    let routes = Run::of(world.command("cat").arg("/proc/net/fib_trie")).ok();
    let addresses: Vec<_> = routes.lines().filter_map(|line| line.split("|-- ").nth(1)).collect();
    assert!(addresses.contains(&"127.0.0.1"), "{routes}");
    assert!(addresses.iter().all(|address| address.starts_with("127.")), "{routes}");
}
