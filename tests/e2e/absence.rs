//! What `attach` tells a person who has been away.

use testkit::{Terminal, World, until, until_true};

use crate::support::*;

const AWAY: &str = "While you were away";

fn complete(world: &World, subject: &str) {
    let id = world.paneteam(&["task", "add", subject]).ok();
    world.run(&format!("task done {id}")).ok();
}

fn await_watchers(world: &World, count: usize) {
    until_true("the terminals to come or go", || {
        let sessions = world.tmux(&["list-clients", "-F", "#{session_name}"]).ok();
        sessions.matches("project").count() == count
    });
}

/// Something happens while the person is looking, and the team notes that they were.
fn witness(world: &World) {
    await_watchers(world, 1);
    complete(world, "Seen");
    let end = world.state_dir().join("journal.jsonl").metadata().unwrap().len();
    until_true("the news to count as seen", || {
        let bookmark = std::fs::read_to_string(world.state_dir().join("seen.bookmark"));
        bookmark.is_ok_and(|it| it.trim().parse().is_ok_and(|seen: u64| seen >= end))
    });
}

/// Detaches, and returns what is left in the terminal.
fn leave(world: &World, terminal: &Terminal<'_>) -> String {
    await_watchers(world, 1);
    world.run("detach").ok();
    assert_eq!(until("attach to return", || terminal.exit_code()), 0);
    terminal.screen()
}

#[test]
fn the_news_is_told_once_in_the_session_and_in_the_terminal() {
    let world = running(&(sleepers(&["lead", "alice", "bob"]) + &exec("bad", "exit 3")));
    complete(&world, "#(touch ran) \x1b[2J");
    world.run("task add Break --owner bad").ok();
    world.run("wait --timeout 60").refused();
    let alice = world.await_state("alice", "running");
    kill_process(&alice["pid"]);
    world.await_comeback(&alice);
    for words in ["stop bob", "join carol", "send user hello --as lead"] {
        world.run(words).ok();
    }
    let headline = "While you were away: 1 task failed; 1 task completed; 1 unread message; \
        alice crashed; carol joined; bob stopped";
    let terminal = world.terminal(160, 30, &["paneteam", "attach"]);
    until_true("the message in the session", || {
        terminal.screen().lines().nth(29).is_some_and(|status| status.contains(headline))
    });
    let details = [headline, "✓ task 1 (#(touch ran) \\u{1b}[2J)", "✗ task 2 (Break): ", "inbox"];
    assert_has(&leave(&world, &terminal), &details);

    let again = world.terminal(160, 30, &["paneteam", "attach"]);
    assert!(!leave(&world, &again).contains(AWAY));
}

#[test]
fn what_was_seen_is_left_out_however_the_person_came_and_went() {
    let world = running(&sleepers(&["lead"]));
    let closed = world.terminal(100, 30, &["tmux", "attach"]);
    witness(&world);
    kill_process(&world.tmux(&["list-clients", "-F", "#{client_pid}"]).json());
    until("the client to end", || closed.exit_code());
    await_watchers(&world, 0);
    complete(&world, "Missed");

    let terminal = world.terminal(100, 30, &["tmux", "new-session", "-s", "mine", "sh", "-i"]);
    await_shown(&terminal, "[mine]");
    terminal.keys(&["paneteam attach", "Enter"]);
    await_shown(&terminal, "While you were away: 1 task completed");
    witness(&world);
    world.tmux(&["switch-client", "-t", "mine"]).ok();
    await_watchers(&world, 0);
    complete(&world, "Missed");
    complete(&world, "Missed");
    terminal.keys(&["", "paneteam up", "Enter"]);
    await_shown(&terminal, "While you were away: 2 tasks completed");
    assert!(!world.screen("mine:").contains("Seen"));
}

#[test]
fn a_member_that_needs_the_person_comes_first() {
    let crasher = "[[member]]\nname = 'db'\ncommand = ['sh', '-c', 'exit 3']\n";
    let world = running(&(sleepers(&["lead"]) + crasher));
    world.await_state("db", "failed");
    let terminal = world.terminal(120, 30, &["paneteam", "focus"]);
    await_shown(&terminal, "While you were away: db needs you; ");
    assert_has(&leave(&world, &terminal), &["! db: ", "db failed"]);
}
