//! `paneteam demo`.

use testkit::until;

use crate::support::*;

#[test]
fn with_no_terminal_it_shows_the_whole_job_and_leaves_nothing() {
    let world = world();
    world.write(world.home().join(".gitconfig"), "[commit]\ngpgsign = true\n");
    let before = world.stored();
    assert_has(
        &world.run("demo").ok(),
        &[
            "tax.sh 50 gives 70, and not 60",
            "has crashed once",
            "+echo $(($1 * 120 / 100))",
            "into main: 3 commits",
        ],
    );
    assert_eq!(
        world.shell("ls -A . \"$TMPDIR\" | xargs").ok(),
        format!(".: {}/tmp:", world.root().display())
    );
    assert_eq!(world.processes(), []);
    assert_eq!(world.stored(), before);
}

#[test]
fn in_a_terminal_it_shows_the_panes_beside_any_other_team() {
    let world = running(&format!("name = 'demo'\n{}", sleepers(&["lead"])));
    let terminal = world.terminal(120, 40, &["paneteam", "demo"]);
    for text in ["C-b d to detach", "─ taxes ─", "Mended tax.sh", "✓ Task 4 is done"] {
        await_shown(&terminal, text);
    }
    terminal.keys(&["C-b", "d"]);
    assert_eq!(until("the demo to end", || terminal.exit_code()), 0);
    assert_has(&terminal.screen(), &["into main: 3 commits"]);
    assert_eq!(world.member("lead")["state"], "running");
}
