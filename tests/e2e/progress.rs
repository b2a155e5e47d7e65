//! What `wait` shows while it waits.

use testkit::{World, until};

use crate::support::*;

/// Two tasks, each of which lasts until the file `go` is there.
fn held_team() -> World {
    let world = running(&exec("builder", "until rm go 2>/dev/null; do sleep 0.02; done"));
    for subject in ["one", "two"] {
        world.run(&format!("task add {subject} --owner builder")).ok();
    }
    world
}

#[test]
fn a_terminal_has_one_line_that_is_rewritten_and_then_cleared() {
    let world = held_team();
    let terminal = world.terminal(100, 10, &["paneteam", "wait"]);
    await_shown(&terminal, "░ 0 of 2 completed, 1 in progress, 1 ready · working: builder");
    world.write("go", "");
    await_shown(&terminal, "████████░░░░░░░░ 1 of 2 completed, 1 in progress · working: builder");
    assert_eq!(terminal.screen().trim().lines().count(), 1);
    world.write("go", "");
    assert_eq!(until("wait to end", || terminal.exit_code()), 0);
    assert!(!terminal.screen().contains("completed"));
}

#[test]
fn a_member_that_is_spawned_meanwhile_is_shown() {
    let world = held_team();
    let terminal = world.terminal(100, 10, &["paneteam", "wait"]);
    await_shown(&terminal, "working: builder");
    world.run("spawn late --agent exec --task 2 -- sleep 9999").ok();
    await_shown(&terminal, "working: builder, late");
}

#[test]
fn a_pipe_has_a_line_for_each_change_of_the_count_and_json_has_none() {
    let world = held_team();
    let both = "paneteam wait --json 2>quiet & paneteam wait 2>lines >out; wait";
    let terminal = world.terminal(80, 10, &["sh", "-c", both]);
    // Nothing tells that `wait` has begun, but that it reports a change.
    let read = |name| std::fs::read_to_string(world.project().join(name)).unwrap_or_default();
    until("a line of progress", || {
        let id = world.run("task add more").ok();
        world.run(&format!("task done {id}")).ok();
        read("lines").contains('\n').then_some(())
    });
    world.run("task rm 2").ok();
    world.write("go", "");
    assert_eq!(until("wait to end", || terminal.exit_code()), 0);
    let (lines, total) = (read("lines"), world.tasks().len());
    assert!(lines.ends_with(&format!("\nTasks: {total} of {total} completed\n")), "{lines}");
    assert!(lines.lines().count() <= total && !lines.contains(['\r', '\x1b']), "{lines}");
    assert_eq!(read("quiet") + &read("out"), "");
}
