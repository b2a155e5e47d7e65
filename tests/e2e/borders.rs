//! What the borders and the status line say.

use crate::layouts::watched;
use crate::support::*;

#[test]
fn a_border_has_the_state_and_the_task_and_the_status_line_the_progress() {
    let world = world();
    world.up(&(sleepers(&["lead"]) + &exec("api", "read line </dev/tty")));
    let terminal = world.terminal(160, 24, &["paneteam", "attach"]);
    await_shown(&terminal, "─ api ─ ○ idle ─");
    world.run("task add Refunds --owner api").ok();
    await_shown(&terminal, "─ api ─ ● working ─ #1 Refunds ─");
    await_shown(&terminal, " 0/1 ");

    let subject = "#(touch ran) #[fg=red]a ##[b] #{pid} #S %H 50%, } \x1b[2J#;";
    world.paneteam(&["task", "edit", "1", "--subject", subject]).ok();
    terminal.resize(220, 24);
    await_shown(&terminal, &subject.replace('\x1b', "\\u{1b}"));
    world.run("pause api").ok();
    world.press("api", &["Enter"]);
    await_shown(&terminal, "─ api ─ ‖ idle, paused ──");
    await_shown(&terminal, " 1/1 ");
    assert!(!world.project().join("ran").exists());
}

#[test]
fn a_killed_runner_is_shown_as_crashed_even_if_it_was_the_last() {
    let world = world();
    let terminal = watched(&world, "", 1, (80, 24));
    world.kill_runner("m0");
    await_shown(&terminal, "─ m0 (lead) ─ ✗ crashed ─");
    world.run("up").ok();
    await_shown(&terminal, "─ m0 (lead) ─ ▸ running ─");
}
