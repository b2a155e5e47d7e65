//! `tmux -CC`, with real tmux and a terminal that records what iTerm2 would be sent.

use std::cell::Cell;

use testkit::Terminal;

use super::*;

/// What tells iTerm2 that it is talking to tmux.
const GREETING: &str = "\x1bP1000p";

/// A terminal that says that it is iTerm2.
struct Client<'w> {
    terminal: Terminal<'w>,
    record: std::path::PathBuf,
    /// How much of the record has been looked at.
    seen: Cell<usize>,
}

impl<'w> Client<'w> {
    fn run(world: &'w World, command: &str) -> Self {
        let script = format!("read recording; TERM_PROGRAM=iTerm.app {command}");
        let terminal = world.terminal(160, 45, &["sh", "-c", &script]);
        let record = tempfile::NamedTempFile::new_in(world.root()).unwrap().keep().unwrap().1;
        terminal.pipe_to(&record);
        terminal.keys(&["Enter"]);
        Self { terminal, record, seen: Cell::new(0) }
    }

    /// Waits for a line with all of these parts, later than the last that was waited for.
    #[track_caller]
    fn expect(&self, parts: &[&str]) {
        self.seen.set(until(&format!("iTerm2 to be sent {parts:?}"), || {
            let sent = String::from_utf8_lossy(&std::fs::read(&self.record).unwrap()).into_owned();
            let mut lines = sent.lines().enumerate().skip(self.seen.get());
            Some(lines.find(|(_, line)| parts.iter().all(|part| line.contains(part)))?.0 + 1)
        }));
    }

    /// Asks what iTerm2 asks on arriving: its size, and to hear of each pane's title.
    fn settle_in(&self) {
        self.expect(&[GREETING]);
        self.expect(&["%session-changed", "project"]);
        self.terminal.keys(&[
            "refresh-client -C 160,45 ; refresh-client -B 'title:%*:#{pane_title}'",
            "Enter",
        ]);
    }

    #[track_caller]
    fn expect_exit(&self) {
        self.expect(&["%exit"]);
        assert_eq!(until("the command to return", || self.terminal.exit_code()), 0);
    }
}

/// The name and the place of the borders of each of the server's windows.
fn windows(world: &World) -> String {
    world.tmux(&["list-windows", "-a", "-F", "#{window_name}:#{pane-border-status}"]).ok()
}

#[test]
fn up_spawn_stop_detach_and_attach() {
    let world = world();
    world.write(
        "paneteam.toml",
        sleepers(&["lead"]) + "[[member]]\nname = 'ann'\ncommand = ['cat']\n",
    );
    let client = Client::run(&world, "paneteam up");
    client.settle_in();
    client.expect(&["%subscription-changed title", ": ann ▸ running"]);
    assert_eq!(windows(&world), "team:off\ndashboard:off");
    until_true("the dashboard", || world.screen("=project:dashboard").contains("ann"));

    // A program's own title does not last.
    world.press("ann", &["Escape", "]2;mine", "C-g", "printed", "Enter"]);
    client.expect(&["%output", "\\033]2;mine"]);
    let title = || world.tmux(&["display", "-p", "-t", &world.pane("ann"), "#{pane_title}"]).ok();
    until_true("our title to be back", || title() == "ann ▸ running");

    world.run("spawn bob -- sleep 9999").ok();
    client.expect(&["%layout-change", "160x45", &format!(",{}]", &world.pane("bob")[1..])]);
    client.expect(&["%subscription-changed title", ": bob ▸ running"]);
    world.run("stop bob").ok();
    client.expect(&["%layout-change", &format!(",{}}}", &world.pane("ann")[1..])]);

    let before = world.member("ann");
    world.run("detach").ok();
    client.expect_exit();
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
    client.expect(&["%subscription-changed title", ": ann ▸ running"]);
    assert_eq!(world.member("ann")["pid"], before["pid"]);
    assert_eq!(windows(&world), "team:off\ndashboard:off");

    world.run("down").ok();
    client.expect_exit();
    until_true("the dashboard to end", || world.count("dashboard -t project") == 0);
    assert_eq!(world.tmux(&["list-sessions"]).code, 1);
}

#[test]
fn a_further_window_has_no_borders_until_a_plain_terminal_takes_over() {
    let world = running(&format!("layout = 'focus'\n{}", sleepers(&["lead"])));
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
    world.run("spawn ann -- sleep 9999").ok();
    client.expect(&["%window-add"]);
    until_true("no window to have borders", || {
        windows(&world) == "team:off\ndashboard:off\nteam:off"
    });
    world.run("detach").ok();
    client.expect_exit();
    await_shown(&world.terminal(80, 24, &["paneteam", "attach"]), "─ lead ─");
}

#[test]
fn the_flags_overrule_the_terminal_and_no_cc_lasts() {
    let world = running(&sleepers(&["lead"]));
    for (command, is_native) in [
        ("TERM_PROGRAM= LC_TERMINAL=iTerm2 paneteam attach", true),
        ("TERM_PROGRAM=vscode LC_TERMINAL=iTerm2 paneteam attach", false),
        ("paneteam up --no-cc", false),
        ("paneteam focus lead", false),
        ("TERM_PROGRAM= paneteam up --cc", true),
        ("paneteam attach", true),
    ] {
        let client = Client::run(&world, command);
        let mode = || world.tmux(&["list-clients", "-F", "#{client_control_mode}"]).ok();
        let mode = until("the client", || Some(mode()).filter(|mode| !mode.is_empty()));
        assert_eq!(mode == "1", is_native, "{command}");
        world.run("detach").ok();
        assert_eq!(until("the command to return", || client.terminal.exit_code()), 0);
    }
}

#[test]
fn a_title_says_that_the_last_runner_was_killed() {
    let desk = Desk::new("tmux");
    desk.start(&sleepers(&["lead"]));
    desk.await_title("lead", "lead ▸ running");
    desk.kill_runner("lead");
    until_true("the title to say so", || desk.panes()[0].1 == "lead ✗ crashed");
    desk.run("up").ok();
    desk.await_title("lead", "lead ▸ running");
}

#[test]
fn mail_is_typed_into_the_pane_that_iterm2_shows() {
    let world = running(LISTENER);
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
    world.run("send lead a-letter").ok();
    assert_has(&world.await_file("mail"), &["a-letter"]);
}

#[test]
fn aggressive_resize_is_named_with_its_fix() {
    let world = world();
    world.write(world.home().join(".tmux.conf"), "set -gw aggressive-resize on\n");
    world.up(&sleepers(&["lead"]));
    let client = Client::run(&world, "paneteam attach");
    assert_eq!(until("attach to return", || client.terminal.exit_code()), 1);
    assert_has(&client.terminal.screen(), &["tmux set -gw aggressive-resize off", "--no-cc"]);
    world.shell("tmux set -gw aggressive-resize off").ok();
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
}

/// The size of each of the team's windows, with its number of panes.
fn frames(world: &World) -> String {
    let format = "#{?#{==:#W,team},#{window_width}x#{window_height}/#{window_panes},}";
    Vec::from_iter(world.tmux(&["list-windows", "-a", "-F", format]).ok().split_whitespace())
        .join(" ")
}

#[test]
fn a_team_that_overflows_comes_together_again_without_harm_to_the_server() {
    let world = running(&sleepers(&["a", "b", "c", "d", "e", "f", "g", "h"]));
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
    for _ in 0..2 {
        client.terminal.keys(&["refresh-client -C 80,24", "Enter"]);
        until_true("a second window", || frames(&world).matches("80x24/").count() > 1);
        client.terminal.keys(&["refresh-client -C 200,50", "Enter"]);
        until_true("one window", || frames(&world) == "200x50/8");
    }
}

#[test]
fn a_window_of_iterm2s_is_roomy_from_the_start_and_keeps_a_size_of_its_own() {
    let world = world();
    world.write("paneteam.toml", format!("layout = 'focus'\n{}", sleepers(&["lead", "ann"])));
    let terminal =
        world.terminal(80, 25, &["env", "TERM_PROGRAM=iTerm.app", "paneteam", "up", "-d"]);
    assert_eq!(until("`up`", || terminal.exit_code()), 0);
    assert_eq!(frames(&world), "160x45/1 160x45/1");
    let client = Client::run(&world, "paneteam attach");
    client.settle_in();
    let ann = world.pane("ann");
    world
        .tmux(&[
            "resize-window",
            "-t",
            &ann,
            "-x",
            "100",
            "-y",
            "30",
            ";",
            "select-window",
            "-t",
            &ann,
        ])
        .ok();
    let plan = || world.tmux(&["show", "-wv", "-t", &ann, "@paneteam_plan"]).ok();
    until_true("its own layout", || plan().contains("100x30"));
    assert_eq!(frames(&world), "160x45/1 100x30/1");
}
