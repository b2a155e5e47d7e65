//! The keys and the mouse of a team's session.

use testkit::{World, until_true};

use crate::layouts::{show, watched};
use crate::support::*;

#[track_caller]
fn await_focus(world: &World, member: &str) {
    until_true(&format!("{member} to be shown"), || show(world, "#{@paneteam_member}") == member);
}

#[test]
fn shift_and_an_arrow_cycle_members_and_a_click_selects() {
    let world = world();
    let terminal = watched(&world, "layout = 'focus'", 3, (80, 24));
    await_shown(&terminal, "▸ m0  ▸ m1  ▸ m2");
    await_shown(&terminal, "C-b d to detach");
    for layout in ["focus", "lead-left"] {
        world.run(&format!("layout {layout}")).ok();
        for (key, member) in [("S-Up", "m2"), ("S-Down", "m0"), ("S-Down", "m1"), ("S-Up", "m0")] {
            terminal.keys(&[key]);
            await_focus(&world, member);
        }
    }
    terminal.keys(&["\x1b[<0;60;20M\x1b[<0;60;20m"]);
    await_focus(&world, "m2");
    terminal.keys(&["\x1b[<64;60;20M"]);
    until_true("the wheel to scroll", || show(&world, "#{pane_in_mode}") == "1");
}

#[test]
fn one_key_goes_to_whoever_needs_a_person() {
    let world = world();
    let terminal = watched(&world, "", 1, (80, 24));
    terminal.keys(&["F3"]);
    await_shown(&terminal, "Nobody needs you");
    world.script("gone", "sleep 9999");
    world.run("spawn broken -- gone").ok();
    world.shell("rm \"$(command -v gone)\"").ok();
    kill_process(&world.member("broken")["pid"]);
    await_shown(&terminal, "broken needs you: F3");
    terminal.keys(&["F3"]);
    await_focus(&world, "broken");
}

#[test]
fn the_users_bindings_hold_and_ours_end_with_the_team() {
    let world = world();
    let conf = "bind -n M-x set -g @x 'a;b' \\; set -g @y '#1'\nbind -n S-Up set -g @up mine";
    world.write(world.home().join(".tmux.conf"), conf);
    world.tmux(&["new-session", "-d", "-s", "mine", "sleep", "7777"]).ok();
    let bindings = || world.tmux(&["list-keys"]).ok();
    let before = bindings();
    let terminal =
        watched(&world, "[keys]\nnext = 'M-j'\ndashboard = ''\nmouse = false", 3, (80, 24));
    // One at a time, or tmux takes them for pasted text.
    for (key, option, value) in [("M-x", "#{@x} #{@y}", "a;b #1"), ("S-Up", "#{@up}", "mine")] {
        terminal.keys(&[key]);
        until_true(key, || show(&world, option) == value);
    }
    terminal.keys(&["M-j"]);
    await_focus(&world, "m1");
    assert_eq!(show(&world, "#{mouse}"), "0");
    assert!(!bindings().contains("--toggle-key") && !bindings().contains("@paneteam_previous"));
    assert_eq!(world.tmux(&["display", "-p", "-t", "=mine:", "#{key-table}"]).ok(), "root");

    world.tmux(&["new-window", "-d", "-t", "=project:", "sleep", "7777"]).ok();
    world.run("down").ok();
    assert_eq!(bindings(), before);
    assert_eq!(show(&world, "#{key-table}"), "root");
    world.write("paneteam.toml", "[keys]\nnext = 'Shift+Down'");
    assert_has(&world.run("up").refused(), &["paneteam.toml:1", "`Shift+Down` is not a key"]);
}

#[test]
fn one_key_toggles_the_dashboard_and_a_jump_closes_it() {
    let world = world();
    let terminal = watched(&world, "", 2, (80, 24));
    for way_out in [&["F2"][..], &["j", "Enter"]] {
        terminal.keys(&["F2"]);
        await_shown(&terminal, "q quit");
        terminal.keys(way_out);
        // It blanks before it closes, and would still take a key.
        await_shown(&terminal, "─ m0 (lead) ─ ▸ running");
    }
    await_focus(&world, "m1");
}
