//! Placing panes, and living with the user's own tmux.

use testkit::{Run, World};

use crate::support::*;

/// Each pane's member, window, left edge, top edge, width and height.
pub fn panes(world: &World) -> Vec<(String, [u32; 5])> {
    let format =
        "#{@paneteam_member} #{window_index} #{pane_left} #{pane_top} #{pane_width} #{pane_height}";
    let listing = world.tmux(&["list-panes", "-a", "-f", "#{@paneteam_member}", "-F", format]).ok();
    let pane = |line: &str| {
        let (name, numbers) = line.split_once(' ').unwrap();
        (
            name.to_owned(),
            numbers.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap(),
        )
    };
    listing.lines().map(pane).collect()
}

pub fn names(world: &World) -> Vec<String> {
    panes(world).into_iter().map(|(name, _)| name).collect()
}

#[test]
fn lead_left_and_grid_place_members_in_order() {
    let world = running(&sleepers(&["boss", "a", "b", "c"]));
    let left_edges =
        || panes(&world).iter().map(|(_, [_, left, ..])| *left > 0).collect::<Vec<_>>();
    assert_eq!(names(&world), ["boss", "a", "b", "c"]);
    assert_eq!(left_edges(), [false, true, true, true]);

    world.shell("paneteam down && paneteam up --layout grid").ok();
    assert_eq!(left_edges(), [false, true, false, true]);
    let terminal = world.terminal(80, 24, &["paneteam", "attach"]);
    for label in ["─ boss (lead) ─", "─ a ─", "─ b ─", "─ c ─"] {
        await_shown(&terminal, label);
    }
}

#[test]
fn the_largest_team_starts_at_80x24() {
    let world = world();
    let roster: Vec<_> = (0..64).map(|n| format!("m{n}")).collect();
    world.write("paneteam.toml", sleepers(&roster.iter().map(String::as_str).collect::<Vec<_>>()));
    await_shown(&world.terminal(80, 24, &["paneteam", "up"]), "m0 (lead)");
    assert_eq!(names(&world), roster);
    assert!(
        panes(&world).iter().all(|(_, [.., width, height])| *width >= 39 && *height >= 4),
        "{:?}",
        panes(&world)
    );
}

#[test]
fn a_hostile_tmux_conf_and_login_shell_make_no_difference() {
    let world = world();
    world.script("slow-shell", "sleep 9999");
    let shell = world.bin().join("slow-shell");
    world.write(world.home().join(".tmux.conf"), format!("\
        set -g base-index 1\nsetw -g pane-base-index 1\nset -g renumber-windows on\n\
        set -g destroy-unattached on\nset -s exit-unattached on\nset -g remain-on-exit off\n\
        set -g default-shell {0}\nset -g default-command 'exit 1'\n\
        setw -g synchronize-panes on\nsetw -g main-pane-width 5\nsetw -g other-pane-width 5\nsetw -g pane-border-status off\n\
        set-hook -g after-new-window 'set -g @hook ran'\n\
        set-hook -g after-new-session 'new-window sleep 7777'\n\
        set -g no-such-option 1\n", shell.display()));
    world.write("paneteam.toml", sleepers(&["lead", "a", "b"]));
    let started = world.shell(&format!("SHELL={} LC_ALL=C paneteam up", shell.display()));
    assert_has(&started.stderr, &["exit-unattached"]);

    let panes = panes(&world);
    assert_eq!(names(&world), ["lead", "a", "b"]);
    assert!(
        panes.iter().all(|(_, [window, _, _, width, _])| *window == 1 && *width >= 39),
        "{panes:?}"
    );
    assert_eq!(world.tmux(&["show", "-gv", "@hook"]).ok(), "ran");
    assert_eq!(world.tmux(&["show", "-gwv", "pane-border-status"]).ok(), "off");
    world.tmux(&["copy-mode", "-q", "-t", &world.pane("a")]).ok();
    world.press("a", &["C-c"]);
    world.await_state("a", "exited");
    assert_eq!(world.member("b")["state"], "running");
}

#[test]
fn the_users_own_sessions_and_panes_outlive_down() {
    let world = world();
    world.tmux(&["new-session", "-d", "-s", "project", "sleep", "7777"]).ok();
    world.up(&sleepers(&["a", "ab"]));
    world.tmux(&["split-window", "-t", &world.pane("a"), "sleep", "7777"]).ok();
    world.tmux(&["swap-pane", "-s", &world.pane("a"), "-t", &world.pane("ab")]).ok();
    world.tmux(&["join-pane", "-s", &world.pane("ab"), "-t", "=project:"]).ok();
    world.tmux(&["rename-session", "-t", "=project-2", "renamed"]).ok();

    world.run("down").ok();
    assert_eq!(
        world.tmux(&["list-panes", "-a", "-F", "#{session_name} #{pane_start_command}"]).ok(),
        "project sleep 7777\nrenamed sleep 7777"
    );
    world.run("up -d").ok();
    assert_eq!(world.tmux(&["list-sessions", "-F", "#{session_name}"]).ok(), "project\nrenamed");
}

#[test]
fn pane_ids_that_a_new_server_has_reused_are_not_ours() {
    let world = running(&sleepers(&["lead"]));
    let old_pane = world.pane("lead");
    world.tmux(&["kill-server"]).ok();
    testkit::until_true("the team to end", || world.processes().is_empty());
    assert_eq!(
        world
            .tmux(&["new-session", "-dP", "-F", "#{pane_id}", "-s", "project", "sleep", "7777"])
            .ok(),
        old_pane
    );

    world.shell("paneteam down && paneteam up").ok();
    assert_ne!(world.pane("lead"), old_pane);
    world.run("down").ok();
    assert_eq!(world.tmux(&["list-panes", "-a", "-F", "#{pane_start_command}"]).ok(), "sleep 7777");
}

#[test]
fn closed_panes_come_back_in_their_places() {
    let world = running(&sleepers(&["lead", "a", "b", "c", "d"]));
    let (before, kept) = (panes(&world), world.member("b")["pid"].clone());
    for name in ["lead", "a", "c", "d"] {
        world.tmux(&["kill-pane", "-t", &world.pane(name)]).ok();
        world.await_state(name, "exited");
    }
    assert_has(&world.run("up -d").ok(), &["started lead, a, c, d"]);
    assert_eq!(panes(&world), before);
    assert_eq!(world.member("b")["pid"], kept);
}

#[test]
fn a_new_team_and_a_newcomer_start_in_the_first_call_of_tmux_whatever_their_paths() {
    let world = world();
    let log = r#"{ echo "$*" | tr -d '\n'; echo; } >>"$HOME/calls-$PPID""#;
    let tmux = world.tmux_command();
    world.script("tmux", format!("{log}\nexec {} \"$@\"", tmux.get_program().display()));
    let state = world.root().join("it's \"~$HOME\" %if #{pid} \\\n # {;");
    let calls_of = |args: &[&str]| {
        let mut shell = world.command("sh");
        shell.args(["-c", r#"echo $$; exec paneteam "$@" >&2"#, "sh"]).args(args);
        let pid = Run::of(shell.env("XDG_STATE_HOME", &state)).ok();
        std::fs::read_to_string(world.home().join(format!("calls-{pid}"))).unwrap()
    };
    world.write("paneteam.toml", sleepers(&["lead", "ab"]));
    for args in [&["up", "-d"][..], &["spawn", "a", "--", "sleep", "9999"]] {
        let calls = calls_of(args);
        let (first, later) = calls.split_once('\n').unwrap();
        assert!(first.contains("new-window") && !later.contains("new-window"), "{calls}");
    }
    assert_eq!(names(&world), ["lead", "ab", "a"]);
    assert_eq!(world.count("sleep 9999"), 3);
}

#[test]
fn a_newcomer_joins_the_teams_session_and_not_one_that_has_taken_its_name() {
    let world = running(&sleepers(&["lead"]));
    world.tmux(&["rename-session", "-t", "=project", "renamed"]).ok();
    world.run("spawn a -- sleep 9999").ok();
    world.tmux(&["new-session", "-d", "-s", "project", "sleep", "7777"]).ok();
    world.run("spawn b -- sleep 9999").ok();
    assert_eq!(
        world.tmux(&["list-panes", "-a", "-F", "#{session_name}/#{@paneteam_member}"]).ok(),
        "project/\nrenamed/lead\nrenamed/a\nrenamed/b"
    );
}
