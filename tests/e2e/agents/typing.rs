//! A `terminal` member with a `ready` pattern.

use testkit::until_true;

use super::*;

/// Keeps each line that it is given, and its mail. `ask` opens a dialog.
const REPL: &str = r#"while printf 'bot> ' && read -r line; do
  echo "$line" >>lines
  case $line in
    ask) printf 'Delete it all? '; read -r answer; echo "answer: $answer" >>lines ;;
    *inbox) paneteam inbox >>mail ;;
  esac
done"#;
const LINE: &str = "You have mail. Read it with: paneteam inbox\n";

fn bot() -> World {
    let world = world();
    world.script("repl", REPL);
    world.up(&with_bob("terminal", "command = ['repl']\nready = '^bot> $'"));
    world.await_screen("bob", "bot>");
    world
}

#[track_caller]
fn await_lines(world: &World, expected: &str) {
    until_true("the mail to be read", || world.member("bob")["unread"] == 0);
    assert_eq!(world.await_file("lines"), expected);
}

#[test]
fn one_fixed_line_is_typed_and_never_the_message() {
    let world = bot();
    tell(&world, "rm -rf\r\x1b[A now");
    await_lines(&world, LINE);
    tell(&world, "more");
    await_lines(&world, &LINE.repeat(2));
    assert_has(&world.await_file("mail"), &["rm -rf", "more"]);
    assert!(!world.await_file("mail").contains("repeat"));
}

#[test]
fn mail_waits_for_a_draft_and_for_a_dialog_under_an_old_prompt() {
    let world = bot();
    world.press("bob", &["Enter"]);
    world.await_file("lines");
    draft(&world, "ask");
    tell(&world, "hello");
    await_reason(&world, "mail waits: its screen does not end with an empty prompt");
    world.press("bob", &["Enter"]);
    world.await_screen("bob", "Delete it all?");
    tell(&world, "again");
    world.press("bob", &["no", "Enter"]);
    await_lines(&world, &format!("\nask\nanswer: no\n{LINE}"));
}

#[test]
fn mail_waits_for_a_person_who_scrolls_or_types() {
    let world = bot();
    let pane = world.pane("bob");
    world.tmux(&["copy-mode", "-t", &pane]).ok();
    tell(&world, "hello");
    await_reason(&world, "scrolled back");
    assert_eq!(world.tmux(&["display", "-p", "-t", &pane, "#{pane_in_mode}"]).ok().trim(), "1");

    world.run("pause bob").ok();
    world.press("bob", &["-X", "cancel"]);
    world.tmux(&["select-pane", "-t", &pane]).ok();
    let terminal = world.terminal(80, 24, &["paneteam", "attach"]);
    await_shown(&terminal, "bot>");
    // This key leaves the prompt empty.
    terminal.keys(&["C-u"]);
    world.run("resume bob").ok();
    until_true("status to say why", || {
        terminal.keys(&["C-u"]);
        world.member("bob")["reason"] == "mail waits: a person is typing there"
    });
    await_lines(&world, LINE);
}

#[test]
fn a_line_that_is_not_shown_gets_no_enter_and_status_says_what_mail_waits_for() {
    let world = world();
    world.script(
        "repl",
        "printf '> '; read -r line; stty -echo; printf '> '; read -r line; touch entered",
    );
    world.up(&with_bob("terminal", "command = ['repl']\nready = '^> $'"));
    tell(&world, "one");
    await_reason(&world, "has not run `paneteam inbox`");
    tell(&world, "two");
    await_reason(&world, "was typed, and is not shown");
    assert!(!world.project().join("entered").exists());
}

#[test]
fn a_pattern_that_cannot_work_is_refused() {
    let world = world();
    for (agent, keys, cause) in [
        ("terminal", "command = ['cat']\nready = '(>'", "no regular expression"),
        ("terminal", "command = ['cat']\nready = '>*'", "matches a blank screen"),
        ("codex", "ready = '>'", "`ready` does nothing"),
    ] {
        world.write("paneteam.toml", with_bob(agent, keys));
        world.assert_refused("up -d", &["paneteam.toml:", cause]);
    }
}
