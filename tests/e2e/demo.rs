//! `paneteam demo`.

use testkit::until;

use crate::support::*;

#[test]
fn with_no_terminal_it_prints_a_true_summary_and_leaves_nothing() {
    let world = world();
    world.write("src/main.rs", "// TODO: start\nfn main() {}\n");
    world.write("notes.md", "FIXME\nTODO\nfine\nfine\n");
    let commit = "git add . && git -c user.name=t -c user.email=t@example.com commit -qm";
    world
        .shell(&format!("git init -q && {commit} first && echo >>src/main.rs && {commit} second"))
        .ok();

    assert_has(
        &world.run("demo").ok(),
        &[
            "2 files",
            "7 lines of text\n      4  .md\n      3  .rs",
            "3 TODO or FIXME notes",
            "2 recent commits",
            "second",
            "Start at src/main.rs: 3 lines",
        ],
    );
    assert_eq!(world.shell("git status --porcelain").ok(), "");
    assert_eq!(world.processes(), []);
    assert_eq!(world.stored().len(), 0);
}

#[test]
fn in_a_terminal_it_shows_the_panes_and_works_outside_a_repository() {
    let world = running(&sleepers(&["lead"]));
    let terminal = world.terminal(120, 40, &["paneteam", "demo"]);
    for text in [
        "C-b d to detach",
        "─ history ─",
        "✉ history: Please look into paneteam.toml",
        "✓ Task 6 is done",
    ] {
        await_shown(&terminal, text);
    }
    terminal.keys(&["C-b", "d"]);
    assert_eq!(until("the demo to end", || terminal.exit_code()), 0);
    assert_has(&terminal.screen(), &["Survey of", "No git history"]);
    assert_eq!(world.member("lead")["state"], "running");
}
