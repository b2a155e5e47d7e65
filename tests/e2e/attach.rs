//! Attaching from outside tmux, from the same server and from another, and leaving again.

use testkit::{Terminal, World, until, until_true};

use crate::support::*;

const LABEL: &str = "─ alice ─";

/// A terminal that shows a shell in a session named `mine` on the server `socket`.
fn inside_tmux<'w>(world: &'w World, socket: &str) -> Terminal<'w> {
    let terminal =
        world.terminal(100, 30, &["tmux", "-L", socket, "new-session", "-s", "mine", "sh", "-i"]);
    await_shown(&terminal, "[mine]");
    terminal
}

#[test]
fn from_outside_tmux() {
    let world = running(&sleepers(&["lead", "alice"]));
    assert_has(&world.run("attach").refused(), &["no terminal"]);
    for leave in ["detach", "down"] {
        let terminal = world.terminal(80, 24, &["paneteam", "attach"]);
        await_shown(&terminal, LABEL);
        world.run(leave).ok();
        assert_eq!(until("attach to return", || terminal.exit_code()), 0);
    }
    world.assert_refused("attach", &["not running", "paneteam up"]);
}

#[test]
fn from_the_same_server_detach_and_down_return_to_where_the_person_was() {
    let world = world();
    world.write("paneteam.toml", sleepers(&["lead", "alice"]));
    let terminal = inside_tmux(&world, "default");
    for (enter, leave) in [("paneteam up", "detach"), ("paneteam attach", "down")] {
        terminal.keys(&[enter, "Enter"]);
        await_shown(&terminal, LABEL);
        assert_eq!(world.tmux(&["list-clients", "-F", "#{session_name}"]).ok(), "project");
        world.run(leave).ok();
        await_shown(&terminal, "[mine]");
    }
}

#[test]
fn the_detach_key_returns_to_where_the_person_was_and_elsewhere_detaches() {
    let world = world();
    world.write("paneteam.toml", sleepers(&["lead", "alice"]));
    let terminal = inside_tmux(&world, "default");
    let binding = || world.tmux(&["list-keys", "-T", "prefix", "d"]).ok();
    let before = binding();
    terminal.keys(&["paneteam up", "Enter"]);
    await_shown(&terminal, LABEL);
    terminal.keys(&["C-b", "d"]);
    await_shown(&terminal, "[mine]");
    terminal.keys(&["C-b", "d"]);
    assert_eq!(until("tmux to detach", || terminal.exit_code()), 0);
    world.run("down").ok();
    assert_eq!(binding(), before);
}

#[test]
fn from_another_server() {
    let world = running(&sleepers(&["lead", "alice"]));
    let terminal = inside_tmux(&world, "other");
    terminal.keys(&["paneteam attach; echo back $?", "Enter"]);
    await_shown(&terminal, LABEL);
    world.run("detach").ok();
    await_shown(&terminal, "back 0");

    // Later commands use the team's own server, not the one that they are run in.
    terminal.keys(&["paneteam down", "Enter"]);
    until_true("the team's server to end", || world.tmux(&["list-sessions"]).code == 1);
}
