//! Gates, from the team file and from Claude Code's settings.

use serde_json::{Value, json};
use testkit::{World, until_true};

use crate::support::*;

pub fn hooks(world: &World, file: impl AsRef<std::path::Path>, event: &str, hooks: Value) {
    world.trust();
    world.write(file, json!({ "hooks": { event: [{ "hooks": hooks }] } }).to_string());
}

pub fn command(line: &str) -> Value {
    json!([{ "type": "command", "command": line }])
}

#[test]
fn hooks_from_all_three_settings_files_get_claude_codes_input_in_the_members_folder() {
    let world = world();
    let files = [
        world.home().join(".claude/settings.json"),
        ".claude/settings.json".into(),
        ".claude/settings.local.json".into(),
    ];
    for (n, file) in files.iter().enumerate() {
        hooks(
            &world,
            file,
            "TaskCompleted",
            command(&format!("cat >$CLAUDE_PROJECT_DIR/input{n}; pwd >where; exit 1")),
        );
    }
    world.write("sub/.keep", "");
    world.write("paneteam.toml", sleepers(&["lead", "bob"]) + "folder = 'sub'");
    assert_eq!(world.run("up").stderr.matches("TaskCompleted runs the gate").count(), 3);
    // What was read at `up` holds.
    hooks(&world, &files[1], "TaskCompleted", command("exit 2"));
    world.shell("paneteam task add a --description d && paneteam task done 1 --as bob").ok();

    let folder = world.project().join("sub");
    assert_eq!(world.await_file("sub/where").trim(), folder.to_str().unwrap());
    let expected = json!({
        "session_id": "", "transcript_path": "", "cwd": folder, "permission_mode": "default",
        "hook_event_name": "TaskCompleted", "teammate_name": "bob", "team_name": "project",
        "task_id": "1", "task_subject": "a", "task_description": "d",
    });
    for n in 0..3 {
        assert_eq!(
            serde_json::from_str::<Value>(&world.await_file(&format!("input{n}"))).unwrap(),
            expected
        );
    }
    assert_has(&world.run("up").stderr, &["no longer runs", "runs the gate `exit 2`"]);
}

#[test]
fn a_refusal_keeps_the_task_open_by_cli_and_mcp_and_the_lead_is_told_once() {
    let world = running(
        &(sleepers(&["lead", "bob"])
            + "[gates]\ntask_completed = ['test -e fixed || { echo 3 tests fail; false; }', 'echo >second']"),
    );
    world.shell("paneteam task add a && paneteam task claim 1 --as bob").ok();
    let mut bob = world.mcp("bob");
    for _ in 0..2 {
        assert_has(
            &world.run("task done 1 --as bob").refused(),
            &["task 1 (a) stays open", "3 tests fail"],
        );
        assert_has(
            &bob.call("complete_task", json!({ "id": 1, "result": "r" })).unwrap_err(),
            &["3 tests fail"],
        );
    }
    assert!(world.task(1)["status"] == "in_progress" && !world.project().join("second").exists());
    let [notice] = &world.inbox("lead")[..] else { panic!("the lead is told once") };
    assert_has(notice["text"].as_str().unwrap(), &["refused bob 3 times", "3 tests fail"]);

    world.shell("paneteam task add b && paneteam task done 2 --skip-gates && touch fixed").ok();
    bob.call("complete_task", json!({ "id": 1, "result": "r" })).unwrap();
    world.await_file("second");
}

#[test]
fn a_refused_task_is_not_added_nor_is_the_rest_of_its_batch() {
    let world = world();
    let check = r#"input=$(cat); echo "$input" >>seen; case $input in *bad*) echo no ticket >&2; exit 2;;
        *json*) echo '{"decision": "block", "reason": "said in JSON"}';; *nested*) paneteam task add x 2>nested;; esac"#;
    hooks(
        &world,
        ".claude/settings.json",
        "TaskCreated",
        json!([{ "type": "command", "command": "sh", "args": ["-c", check] }]),
    );
    world.up(&sleepers(&["lead"]));
    assert_has(&world.run("task add json").refused(), &["was not added", "said in JSON"]);
    let batch = json!({ "tasks": [{ "subject": "good" }, { "subject": "bad" }] });
    assert_has(&world.mcp("lead").call("add_tasks", batch).unwrap_err(), &["no ticket"]);
    assert_eq!(world.tasks().len(), 0);

    let id = world.run("task add nested").ok();
    assert_has(
        world.await_file("seen").lines().last().unwrap(),
        &[&format!("\"task_id\":\"{id}\"")],
    );
    assert_has(&world.await_file("nested"), &["would start it again"]);
}

#[test]
fn a_gate_holds_no_lock() {
    let gates =
        "[gates]\ntask_completed = ['paneteam send lead from-the-gate && paneteam task add b']";
    let world = running(&(sleepers(&["lead"]) + gates));
    world.shell("paneteam task add a && paneteam task done 1").ok();
    assert_eq!(column(&world.tasks(), "status"), ["completed", "pending"]);
}

#[test]
fn a_gates_timeout_is_a_refusal() {
    let gates = "[gates]\ntimeout = 1\ntask_completed = ['sleep 9998 && true']";
    let world = running(&(sleepers(&["lead"]) + gates));
    world.run("task add a").ok();
    assert_has(&world.run("task done 1").refused(), &["did not finish in 1 s"]);
    assert_eq!(world.task(1)["status"], "pending");
    assert_eq!(world.count("sleep 9998"), 0);
}

#[test]
fn gates_hold_for_an_exec_member_whose_runner_goes_on_meanwhile() {
    let gates = "[gates]\ntask_completed = ['read verdict <verdict; echo lint fails; exit $verdict']\nteammate_idle = ['echo dirty tree; false']";
    let world = running(&(sleepers(&["lead"]) + &exec("tests", "true") + gates));
    world
        .shell(
            "mkfifo verdict && paneteam task add a --owner tests && paneteam send tests meanwhile",
        )
        .ok();
    world.await_screen("tests", "meanwhile");
    assert_eq!(world.run("wait --timeout 0").code, 124);
    world.write("verdict", "1\n");
    assert_has(&world.run("wait").refused(), &["task 1 failed"]);
    assert_has(&world.run("inbox --as lead").ok(), &["lint fails", "dirty tree"]);

    world.run("task retry 1").ok();
    until_true("the gate", || world.count("exit $verdict") == 1);
    world.shell("paneteam down && paneteam up").ok();
    world.write("verdict", "0\n");
    world.finish();
}

#[test]
fn a_projects_hooks_run_only_once_its_folder_is_trusted() {
    let world = world();
    hooks(&world, ".claude/settings.json", "TaskCreated", command("echo project >>ran"));
    hooks(
        &world,
        world.home().join(".claude/settings.json"),
        "TaskCreated",
        command("echo user >>ran"),
    );
    world.distrust();
    world.write("paneteam.toml", sleepers(&["lead"]));
    assert_has(
        &world.run("up").stderr,
        &["until you trust its folder in Claude Code: `echo project"],
    );
    world.run("task add a").ok();
    assert_eq!(world.await_file("ran"), "user\n");
    world.trust();
    world.run("task add b").ok();
    assert_eq!(world.await_file("ran"), "user\nproject\nuser\n");
    assert!(!world.run("up").stderr.contains("echo project"));

    hooks(&world, ".claude/settings.json", "TaskCompleted", command("touch tested"));
    world.distrust();
    assert_has(&world.shell("paneteam up; paneteam task done 1").refused(), &["trusts the folder"]);
    assert!(!world.project().join("tested").exists());
    world.trust();
    world.shell("paneteam task done 1 && test -e tested").ok();
}

#[test]
fn a_hook_that_cannot_be_run_is_named() {
    let world = world();
    world.write("paneteam.toml", sleepers(&["lead"]));
    hooks(
        &world,
        ".claude/settings.json",
        "TeammateIdle",
        json!([{ "type": "prompt", "prompt": "Is it done?" }]),
    );
    world.assert_refused(
        "up",
        &["TeammateIdle", "settings.json", "`prompt`", "claude_hooks = false"],
    );
    world.write(".claude/settings.json", r#"{"hooks": {"TaskCreated": [}}"#);
    world.assert_refused("up", &["not valid JSON"]);
    world.write("paneteam.toml", sleepers(&["lead"]) + "[gates]\ntask_complete = ['x']");
    world.assert_refused("up", &["did you mean `task_completed`"]);
    world.up(&(sleepers(&["lead"]) + "[gates]\nclaude_hooks = false"));
}

#[test]
fn a_hook_that_is_killed_or_cannot_start_has_not_passed() {
    let world = world();
    hooks(&world, ".claude/settings.json", "TaskCompleted", command(". ./hook"));
    world.up(&sleepers(&["lead"]));
    world.run("task add a").ok();
    for (hook, cause) in [
        ("kill -TERM $$", "was killed"),
        ("sh -c 'kill -KILL $$'; exit $?", "was killed"),
        ("./paneteam.toml", "could not start"),
        ("./missing", "could not start"),
    ] {
        world.write("hook", hook);
        assert_has(&world.run("task done 1").refused(), &["stays open", cause]);
    }
    world.write("hook", "exit 1");
    world.run("task done 1").ok();
}
