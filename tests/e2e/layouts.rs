//! Switching layouts, and tiling as members and terminals come and go.

use testkit::{Terminal, World, until_true};

use crate::panes::{names, panes};
use crate::support::*;

/// A team of `m0`, `m1` and so on, on a terminal.
pub fn watched<'w>(world: &'w World, head: &str, count: usize, size: (u16, u16)) -> Terminal<'w> {
    let roster: Vec<_> = (0..count).map(|n| format!("m{n}")).collect();
    let members = sleepers(&Vec::from_iter(roster.iter().map(String::as_str)));
    world.write("paneteam.toml", format!("{head}\n{members}"));
    let terminal = world.terminal(size.0, size.1, &["paneteam", "up"]);
    await_shown(&terminal, "─ m0 (lead) ─ ▸ running");
    until_true("the keys", || show(world, "#{key-table}") != "root");
    terminal
}

/// A format, for the pane that the person is in.
pub fn show(world: &World, format: &str) -> String {
    world.tmux(&["display", "-p", "-t", "=project:", format]).ok()
}

/// The members in each window, with their widths, such as `a:40 b:39 | c:80`.
#[track_caller]
fn await_widths(world: &World, wanted: &str) {
    until_true(&format!("the panes to be {wanted}"), || {
        let panes = panes(world);
        let windows = panes.chunk_by(|a, b| a.1[0] == b.1[0]).map(|window| {
            Vec::from_iter(window.iter().map(|(name, it)| format!("{name}:{}", it[3]))).join(" ")
        });
        Vec::from_iter(windows).join(" | ") == wanted
    });
}

#[test]
fn sixteen_members_switch_through_every_layout_at_80x24_and_nothing_restarts() {
    let world = world();
    let _terminal = watched(&world, "", 16, (80, 24));
    let pids = || world.tmux(&["list-panes", "-a", "-F", "#{pane_id} #{pane_pid}"]).ok();
    let (order, before) = (names(&world), pids());
    world.run("focus m9").ok();
    for (layout, windows) in
        [("grid", 2), ("focus", 16), ("rows", 4), ("columns", 8), ("lead-left", 3)]
    {
        world.run(&format!("layout {layout}")).ok();
        let panes = panes(&world);
        assert!(
            panes.iter().all(|(_, [.., width, height])| *width >= 39 && *height >= 4),
            "{panes:?}"
        );
        assert_eq!((names(&world), pids()), (order.clone(), before.clone()), "{layout}");
        assert_eq!(show(&world, "#{session_windows} #{@paneteam_member}"), format!("{windows} m9"));
    }
}

#[test]
fn panes_follow_the_members_and_the_terminal() {
    let world = world();
    world.write(
        world.home().join(".tmux.conf"),
        "set-hook -g window-layout-changed 'set -g @ran yes'",
    );
    let terminal = watched(&world, "layout = 'columns'", 3, (122, 24));
    await_widths(&world, "m0:40 m1:40 m2:40");
    world.tmux(&["set", "-gu", "@ran"]).ok();
    terminal.resize(81, 24);
    await_widths(&world, "m0:40 m1:40 | m2:81");
    assert_eq!(show(&world, "#{@ran}"), "yes");
    world.run("spawn new -- sleep 9999").ok();
    await_widths(&world, "m0:40 m1:40 | m2:40 new:40");
    terminal.resize(163, 24);
    await_widths(&world, "m0:40 m1:40 m2:40 new:40");
    world.run("stop m1").ok();
    await_widths(&world, "m0:54 m2:54 new:53");
    world.tmux(&["kill-pane", "-t", &world.pane("m2")]).ok();
    await_widths(&world, "m0:81 new:81");
    world.shell("paneteam layout lead-left && paneteam lead new").ok();
    await_widths(&world, "new:81 m0:81");
}

#[test]
fn what_the_person_has_arranged_stays() {
    let world = world();
    let terminal = watched(&world, "", 2, (161, 40));
    world.tmux(&["new-window", "-d", "-t", "=project:", "-n", "mine", "sleep", "7777"]).ok();
    world.tmux(&["resize-pane", "-Z", "-t", &world.pane("m1")]).ok();
    let view = || show(&world, "#{@paneteam_member} #{window_zoomed_flag} #{session_windows}");
    for change in ["spawn a -- sleep 9999", "stop a"] {
        world.run(change).ok();
        until_true("the zoom to hold", || view() == "m1 1 2");
    }

    world.tmux(&["resize-pane", "-t", &world.pane("m0"), "-x", "100"]).ok();
    world.run("spawn b -- sleep 9999").ok();
    await_widths(&world, "m0:100 m1:60 b:60");
    terminal.resize(181, 40);
    await_widths(&world, "m0:110 m1:70 b:70");
    world.run("pause b").ok();
    await_shown(&terminal, "paused");
    await_widths(&world, "m0:110 m1:70 b:70");
    world.run("layout lead-left").ok();
    await_widths(&world, "m0:90 m1:90 b:90");

    let split = [
        "split-window",
        "-hPF",
        "#{pane_id}",
        "-l",
        "20",
        "-t",
        &world.pane("m0"),
        "sleep",
        "7777",
    ];
    let guest = world.tmux(&split).ok();
    world.run("spawn c -- sleep 9999").ok();
    assert_eq!(show(&world, "#{pane_id} #{pane_width}"), format!("{guest} 20"));
    world.run("layout grid").ok();
    assert_eq!(show(&world, "#{pane_id}#{W: #W}"), format!("{guest} team mine team"));
}

#[test]
fn a_file_is_kept_with_the_team_and_up_applies_a_change() {
    let world = world();
    world.write("own.toml", "columns = [{ rest = 'rows' }, { member = 'M2', size = 30 }]");
    let _terminal = watched(&world, "layout = 'columns'", 3, (200, 50));
    world.run("layout own.toml").ok();
    await_widths(&world, "m0:140 m1:140 m2:59");
    world.shell("rm own.toml && paneteam down && paneteam up").ok();
    await_widths(&world, "m0:140 m1:140 m2:59");

    let pid = world.member("m1")["pid"].clone();
    world.up(&format!("layout = 'rows'\n{}", sleepers(&["m0", "m1", "m2"])));
    await_widths(&world, "m0:200 m1:200 m2:200");
    assert_eq!(world.member("m1")["pid"], pid);
}

#[test]
fn a_bad_layout_is_refused_and_moves_nothing() {
    let world = world();
    let _terminal = watched(&world, "", 3, (80, 24));
    let before = panes(&world);
    for (text, cause) in [
        ("columns = [{ member = 'm0' }, { member = 'm1' }, { rest = 'rows' }]", "119x5"),
        ("rows = [{ member = 'nobody' }]", "unknown member `nobody`"),
        ("rows = [{ member = 'm1' }, { member = 'M1' }]", "two places"),
        ("rows = [{ lead = true, size = 100 }, { rest = 'grid' }]", "sizes"),
        ("\nrest = 'gird'", "own.toml:2"),
        ("colums = []", "did you mean `columns`"),
        ("", "empty"),
    ] {
        world.write("own.toml", text);
        for command in ["layout own.toml", "up --layout own.toml"] {
            assert_has(&world.run(command).refused(), &["own.toml", cause, "hint: "]);
        }
    }
    assert_has(&world.run("layout missing.toml").refused(), &["missing.toml"]);
    assert_eq!(panes(&world), before);
    assert_eq!(world.run("layout --json").json()["layout"], "lead-left");
}
