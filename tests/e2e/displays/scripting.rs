//! What is particular to iTerm2's own panes, against the model of its dictionary.

use testkit::{Reply, Run};

use super::*;

fn started(team_file: &str) -> Desk {
    let desk = Desk::new("iterm2");
    desk.start(team_file);
    desk
}

/// The member's tab, counted from the first, and its place there.
fn place(desk: &Desk, name: &str) -> (usize, u32, u32) {
    let mut tabs: Vec<_> = desk.world.iterm2().panes().into_iter().map(|it| it.tab).collect();
    tabs.dedup();
    let pane = desk.world.iterm2().pane(&desk.pane(name));
    (tabs.iter().position(|tab| *tab == pane.tab).unwrap(), pane.left, pane.top)
}

#[test]
fn one_call_opens_the_layout_and_one_restores_it() {
    let desk = Desk::new("iterm2");
    desk.world.write("paneteam.toml", sleepers(&["lead", "ann", "bob", "cat"]));
    for (round, words) in [&["--display", "iterm2"][..], &[]].into_iter().enumerate() {
        let terminal = desk.world.terminal(80, 24, &[&["paneteam", "up"], words].concat());
        assert_eq!(until("up to return", || terminal.exit_code()), 0);
        desk.await_title("cat", "cat ▸ running");
        assert_eq!(desk.world.iterm2().calls(), ["open"].repeat(round + 1));
        let places = ["lead", "ann", "bob", "cat"].map(|name| place(&desk, name));
        let cells = places.map(|(tab, left, top)| (tab, left / 80, top / 15));
        assert_eq!(cells, [(0, 0, 0), (0, 1, 0), (0, 1, 1), (0, 1, 2)]);
        desk.quit();
    }
}

#[test]
fn mail_to_claude_code_takes_no_call() {
    let desk = Desk::new("iterm2");
    let model = desk.world.claude(|_| Reply::text(""));
    desk.start("[[member]]\nname = 'lead'\n");
    // A slow start has its screen read for a dialog.
    desk.await_state("lead", "idle");
    let calls = desk.world.iterm2().calls();
    desk.run("send lead a-letter").ok();
    model.wait_for("the letter", |it| it.text.contains("a-letter"));
    desk.finish();
    desk.await_title("lead", "lead ○ idle");
    assert_eq!(desk.world.iterm2().calls(), calls);
}

#[test]
fn claude_code_leaves_the_title_to_us() {
    let desk = Desk::new("iterm2");
    desk.world.claude(|_| Reply::text(""));
    desk.start("[[member]]\nname = 'lead'\n");
    desk.await_state("lead", "idle");
    let record = desk.world.root().join("record");
    desk.world.iterm2().record(&desk.pane("lead"), &record);
    desk.type_in("lead", &["/rename other", "Enter"]);
    desk.await_peek("lead", "renamed");
    desk.type_in("lead", &["Ω"]);
    let sent = until("all to be recorded", || {
        std::fs::read_to_string(&record).ok().filter(|sent| sent.contains('Ω'))
    });
    assert!(sent.split("\x1b]0;").skip(1).all(|title| title.starts_with("lead ")), "{sent:?}");
}

#[test]
fn spawns_stack_beside_the_lead_and_focus_gives_each_member_a_tab() {
    let desk = started(&sleepers(&["lead"]));
    for name in ["ann", "bob"] {
        desk.run(&format!("spawn {name} -- sleep 9999")).ok();
    }
    let places = || ["lead", "ann", "bob"].map(|name| place(&desk, name));
    assert!(matches!(places(), [(0, 0, 0), (0, 80.., 0), (0, 80.., 20..)]), "{:?}", places());

    assert_has(&desk.shell("paneteam layout focus 2>&1").ok(), &["applies from the next start"]);
    desk.run("down").ok();
    desk.run("up").ok();
    desk.run("spawn cat -- sleep 9999").ok();
    assert_eq!((places(), place(&desk, "cat")), ([(0, 0, 0), (1, 0, 0), (2, 0, 0)], (3, 0, 0)));
    assert!(desk.world.iterm2().pane(&desk.pane("lead")).is_shown, "a spawn took the focus");
    desk.run("down").ok();
    assert_eq!(desk.ids(), [""; 0]);
}

#[test]
fn attach_raises_the_window_and_detach_needs_tmux() {
    let desk = started(&sleepers(&["lead"]));
    desk.world.iterm2().leave();
    desk.run("attach").ok();
    assert!(desk.world.iterm2().is_frontmost());
    desk.assert_refused("detach", &["needs tmux", "--display tmux"]);
}

#[test]
fn mail_waits_while_a_person_types_in_the_pane() {
    let desk = started(LISTENER);
    desk.await_peek("lead", "bot>");
    desk.type_in("lead", &["a-line", "Enter"]);
    desk.await_peek("lead", "a-line\nbot>");
    desk.run("send lead a-letter").ok();
    until_true("the mail to be held", || {
        desk.type_in("lead", &["Enter"]);
        desk.member("lead")["reason"].to_string().contains("a person is typing")
    });
    desk.world.iterm2().leave();
    assert_has(&desk.await_file("mail"), &["a-letter"]);
}

#[test]
fn only_up_starts_iterm2() {
    let desk = started(&sleepers(&["lead"]));
    desk.quit();
    assert_has(&desk.run("peek lead").refused(), &["no pane"]);
    assert_has(&desk.run("doctor").stdout, &["iTerm2 is installed, and is not running"]);
    desk.run("down").ok();
    assert!(!desk.world.iterm2().is_running());
}

#[test]
fn a_refused_consent_or_a_missing_iterm2_is_an_error_and_leaves_no_team() {
    let desk = Desk::new("iterm2");
    desk.world.write("paneteam.toml", sleepers(&["lead"]));
    desk.world.iterm2().set_consent(false);
    assert_has(&desk.run("up --display iterm2").refused(), &["does not let", "Automation"]);
    desk.world.iterm2().uninstall();
    assert_has(&desk.run("up --display iterm2").refused(), &["iTerm2 is not installed"]);
    assert!(!desk.state_dir().exists() && desk.world.processes().is_empty());
}

#[test]
fn down_ends_a_team_after_the_consent_is_withdrawn() {
    let desk = started(&sleepers(&["lead", "ann"]));
    desk.world.iterm2().set_consent(false);
    assert_has(&desk.run("doctor").stdout, &["does not let", "Automation"]);
    desk.run("down").ok();
    assert_eq!(desk.count("sleep 9999"), 0);
}

#[test]
fn a_path_reaches_the_runner_whole_or_is_refused() {
    let desk = Desk::new("iterm2");
    desk.world.write("paneteam.toml", sleepers(&["lead"]));
    let up = |state: &str| {
        let mut up = desk.world.command("paneteam");
        Run::of(up.env("XDG_STATE_HOME", desk.world.home().join(state)).args([
            "up",
            "--display",
            "iterm2",
        ]))
    };
    assert_has(&up(r"a\(b)").refused(), &["backslash"]);
    up("it's \"$$HOME$$\" é;").ok();
    assert_eq!(desk.count("sleep 9999"), 1);
}

#[test]
fn the_check_for_a_real_mac_passes_on_the_model() {
    let desk = Desk::new("iterm2");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/check-iterm2");
    let terminal = desk.world.terminal(
        160,
        45,
        &["env", "TERM_PROGRAM=iTerm.app", "bash", script, "paneteam"],
    );
    for (question, answer) in [("on its right?", "y"), ("window gone?", "y"), ("Press Enter", "")] {
        await_shown(&terminal, question);
        terminal.keys(&[answer, "Enter"]);
    }
    // An empty line is how iTerm2 detaches.
    until_true("the client", || desk.count("attach-session -t $0") == 1);
    terminal.keys(&["Enter"]);
    await_shown(&terminal, "and a dashboard?");
    terminal.keys(&["y", "Enter"]);
    assert_eq!(until("the check to end", || terminal.exit_code()), 0);
}

#[test]
fn the_model_refuses_what_the_dictionary_lacks() {
    let desk = Desk::new("iterm2");
    let window = "createWindowWithDefaultProfile({ command: 'sleep 9999' })";
    for mistake in [
        "createWindowWithDefaultProfile({ command: 'sleep 9999', folder: '/' })".to_owned(),
        format!("{window}.currentSession().detach()"),
        format!("{window}.currentSession().tty = '/dev/null'"),
        format!("{window}.currentSession().write({{ text: 'x', newline: 'no' }})"),
    ] {
        let program =
            format!("function run() {{ Application('com.googlecode.iterm2').{mistake} }}");
        let ran =
            Run::of(desk.world.command("osascript").args(["-l", "JavaScript", "-e", &program]));
        assert_has(&ran.refused(), &["The dictionary has no"]);
    }
}

#[test]
fn a_damaged_file_of_panes_is_named_and_restarts_nobody() {
    let desk = started(&sleepers(&["lead"]));
    let before = desk.await_state("lead", "running");
    assert_has(&desk.run("attach --cc").refused(), &["--cc is for tmux"]);
    desk.world.write(desk.state_dir().join("iterm2-panes.json"), "garbage");
    assert_has(&desk.run("up -d").refused(), &["iterm2-panes.json is damaged"]);
    assert_eq!(desk.member("lead")["pid"], before["pid"]);
    desk.shell("paneteam down && paneteam up -d").ok();
    desk.await_comeback(&before);
}
