//! `exec` and `terminal` members.

use serde_json::Value;
use testkit::until_true;

use crate::support::*;

#[test]
fn an_exec_command_reads_its_task_as_json_and_its_output_is_the_result() {
    let world = running(
        &(exec("lead", "cat >task.json; echo all done")
            + &exec("loud", r#"seq 100000; printf "\033[31mred\033[0m\n" >&2"#)),
    );
    world.paneteam(&["task", "add", "$(touch pwned); `touch pwned`", "--owner", "loud"]).ok();
    world.run("task add second --after 1 --owner lead").ok();
    assert_eq!(world.finish(), "all done");

    let job: Value = serde_json::from_str(&world.await_file("task.json")).unwrap();
    assert_eq!([&job["id"], &job["subject"], &job["status"]], ["2", "second", "in_progress"]);
    let result = job["waitedFor"][0]["metadata"]["paneteam"]["result"].as_str().unwrap();
    assert!(result.ends_with("\n100000\nred") && result.len() < 5000, "{result}");
    assert!(!world.project().join("pwned").exists());
    world.await_screen("loud", "✓ Task 1 is done");
    world.await_screen("lead", "✉ loud: Completed task 1");
}

#[test]
fn a_failing_command_fails_its_task_and_a_retry_runs_it_again() {
    let world = running(
        &(sleepers(&["lead"]) + &exec("tests", "test -e fixed || { echo 3 tests fail; exit 7; }")),
    );
    world
        .shell("paneteam task add a --owner tests && paneteam task add b --owner tests --after 1")
        .ok();
    assert_has(&world.run("wait").refused(), &["task 1 failed"]);
    assert_has(
        column(&world.inbox("lead"), "text")[0],
        &["Failed task 1", "exited with status 7", "3 tests fail"],
    );
    world.write("fixed", "");
    world.run("task retry 1").ok();
    world.finish();
}

#[test]
fn only_members_that_self_claim_get_unowned_tasks_and_each_runs_once() {
    let pool: String = ["a", "b", "c"]
        .iter()
        .map(|name| exec(name, "echo $PANETEAM_TASK >>ran") + "self_claim = true\n")
        .collect();
    let world = running(&exec("lead", "true"));
    (0..30).for_each(|_| drop(world.run("task add job").ok()));
    assert_has(&world.run("wait").refused(), &["no member is doing or will take"]);

    world.up(&(exec("lead", "true") + &pool));
    world.finish();
    let mut ran: Vec<u32> = world.await_file("ran").lines().map(|id| id.parse().unwrap()).collect();
    ran.sort();
    assert_eq!(ran, (1..=30).collect::<Vec<_>>());
}

#[test]
fn an_unowned_task_is_offered_only_when_its_creators_turn_has_ended() {
    let planner = exec("lead", "mkfifo go; paneteam task add planned >added; cat go");
    let world = running(&(planner + &exec("eager", "true") + "self_claim = true\n"));
    world.run("task add plan --owner lead").ok();
    assert_eq!(world.await_file("added"), "2\n");
    // A later task overtakes it, so the idle member has looked and has passed it over.
    world.run("task add later").ok();
    until_true("the later task", || world.task(3)["status"] == "completed");
    assert_eq!(world.task(2)["status"], "pending");
    assert_eq!(world.run("wait --timeout 0").code, 124);

    world.write("go", "");
    world.finish();
    assert_eq!(world.task(2)["owner"], "eager");
}

#[test]
fn a_job_cut_off_by_down_runs_again_and_ctrl_c_fails_only_the_job() {
    let world = running(&exec("lead", "echo run >>runs; exec sleep 9999"));
    world.run("task add long --owner lead").ok();
    world.await_file("runs");
    world.shell("paneteam down && paneteam up").ok();
    until_true("a second run", || world.await_file("runs") == "run\nrun\n");

    world.press("lead", &["C-z", "C-c"]);
    assert_has(&world.run("wait").refused(), &["task 1 failed"]);
    world.press("lead", &["C-c", "C-z", "C-\\"]);
    world.run("task retry 1").ok();
    world.await_state("lead", "working");
}

#[test]
fn a_terminal_member_is_handed_its_task_as_mail_and_has_the_keyboard() {
    let world = running("[[member]]\nname = 'lead'\ncommand = ['sh']");
    assert_eq!(world.member("lead")["agent"], "terminal");
    world.run("task add deploy --owner lead").ok();
    world.press("lead", &["paneteam inbox --wait", "Enter"]);
    world.await_screen("lead", "paneteam task done 1");
    assert_eq!(world.run("wait --timeout 0").code, 124);
    world.press("lead", &["paneteam task done 1", "Enter"]);
    world.finish();
}

#[test]
fn a_program_that_ends_leaves_a_pane_from_which_enter_or_up_brings_it_back() {
    let world = running(&sleepers(&["lead"]));
    for by_key in [true, false] {
        world.press("lead", &["C-c"]);
        assert_eq!(world.await_state("lead", "exited")["pid"], Value::Null);
        world.await_screen("lead", "Press Enter");
        if by_key {
            world.press("lead", &["Enter"])
        } else {
            drop(world.run("up -d").ok())
        }
        world.await_state("lead", "running");
    }
}

#[test]
fn a_crashed_program_is_restarted_unless_the_file_says_not_to() {
    let world = running(&(sleepers(&["lead", "once"]) + "restart = false"));
    let first = world.member("lead")["pid"].clone();
    kill_process(&first);
    kill_process(&world.member("once")["pid"]);
    until_true("a new program", || {
        world.member("lead")["pid"].as_u64().is_some_and(|pid| first != pid)
    });
    world.finish();
    assert_eq!(world.member("once")["state"], "crashed");
    assert_has(column(&world.inbox("lead"), "text")[0], &["once has stopped", "SIGKILL"]);
}

#[test]
fn a_job_whose_task_is_taken_away_is_ended() {
    let world = running(&(exec("slow", "echo >started; exec sleep 9999") + &exec("quick", "true")));
    world.run("task add job --owner slow").ok();
    world.await_file("started");
    world.run("task assign 1 quick").ok();
    world.finish();
    assert!(world.processes().iter().all(|process| !process.command.ends_with("sleep 9999")));
}

#[test]
fn what_a_job_leaves_running_is_in_no_other_jobs_result() {
    let first = "(read go <go; echo late; echo >done) & echo first";
    let second = "echo >go; read done <done; echo second";
    let world = running(&exec(
        "lead",
        &format!("if [ $PANETEAM_TASK = 1 ]; then {first}; else {second}; fi"),
    ));
    world.shell("mkfifo go done && paneteam task add a --owner lead && paneteam task add b --owner lead").ok();
    assert_eq!(world.finish(), "second");
    world.await_screen("lead", "late");
}

#[test]
fn wait_does_not_wait_for_the_turn_of_a_member_that_is_down() {
    let planner = exec("lead", "paneteam task add planned >added; exec sleep 9999");
    let world =
        running(&(planner + "restart = false\n" + &exec("eager", "true") + "self_claim = true\n"));
    world.run("task add plan --owner lead").ok();
    world.await_file("added");
    world.kill_runner("lead");
    assert_has(&world.run("wait --timeout 60").refused(), &["work is left"]);
}
