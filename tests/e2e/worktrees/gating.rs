//! A gate sees the tree under test, and only one that has run to its end can pass.

use serde_json::json;

use super::*;
use crate::gates::{command, hooks};

#[test]
fn a_gate_that_is_cut_short_runs_again_and_the_work_does_not() {
    for trap in ["", "trap 'exit 0' TERM HUP INT; "] {
        let world = started(&(gate(&format!("{trap}{HOLD}")) + &writers(&["gen"])));
        world.run("task add Work --owner gen").ok();
        world.await_runs(1);
        world.run("down").ok();
        assert_eq!([world.stage(1) == "landed", world.count("done") > 0], [false; 2]);
        world.run("up -d").ok();
        world.await_runs(2);
        world.run("stop gen --timeout 0").ok();
        world.await_runs(3);
        assert_eq!(world.landed_files(), "");
        world.let_go();
        world.finish();
        assert_eq!(world.landed("gen.new"), "line");
    }
}

#[test]
fn a_hook_sees_the_tree_under_test_also_if_git_ignores_its_script() {
    let check = r#"test ! -e "$0/broken" || { echo it is broken >&2; exit 2; }"#;
    for hook in [
        json!([{ "type": "command", "command": "sh", "args": ["-c", check, "${CLAUDE_PROJECT_DIR}"] }]),
        command(r#"sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/check.sh"#),
    ] {
        let world = repository();
        world.write(".git/info/exclude", ".claude\n");
        world.write(".claude/hooks/check.sh", check.replace("$0", "$CLAUDE_PROJECT_DIR"));
        hooks(&world, ".claude/settings.local.json", "TaskCompleted", hook);
        world.up(&team(&["api"]));
        world.shell_of("api", "echo true >.claude/hooks/check.sh");
        assert_has(&world.deliver("api", "broken", "yes").refused(), &["it is broken"]);
        world.shell_of("api", "git mv broken mended; paneteam task done 1 --as api");
        assert_eq!(world.landed_files(), "mended");
    }
}

#[test]
fn a_gate_that_changes_tracked_files_sends_the_task_back_and_spoils_no_other() {
    let format = gate("if grep -q bad a.txt; then echo good >a.txt; fi");
    let world = started(&(format + &team(&["api"])));
    assert_has(
        &world.deliver("api", "a.txt", "bad").refused(),
        &["changed while its gates ran: a.txt"],
    );
    world.run("task done 1 --as api").ok();
    assert_eq!(world.landed("a.txt"), "good");
    world.deliver("api", "a.txt", "bad again").refused();
    world.run("task release 2 --as api").ok();
    world.deliver("api", "b.txt", "two").ok();
    assert_eq!(world.shell("git show --format= --name-only paneteam/project/team").ok(), "b.txt");
}

#[test]
fn a_gates_litter_processes_and_output_do_not_reach_the_next_one() {
    let messy = "test ! -e litter || exit 1; touch litter; sleep 9998 & \
        head -c 30000000 /dev/zero | tr '\\0' x; echo; echo last words; ! grep -q bad a.txt";
    let world = started(&(gate(messy) + &team(&["api"])));
    let refusal = world.deliver("api", "a.txt", "bad").refused();
    assert!(
        refusal.len() < 20_000 && refusal.contains("xxx\nlast words"),
        "{} bytes",
        refusal.len()
    );
    until_true("the gate's process to be gone", || world.count("sleep 9998") == 0);
    world.shell_of("api", "echo good >a.txt; paneteam task done 1 --as api");
    assert_eq!(world.landed_files(), "a.txt");
}
