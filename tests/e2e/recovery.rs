//! tmux dies or the machine restarts, and `up` brings the team back.

use nix::sys::signal::Signal;
use serde_json::json;
use testkit::{World, until_true};

use crate::support::*;

/// A lead, and alice with a task and a message.
fn team_at_work() -> World {
    let world = running(&sleepers(&["lead", "alice"]));
    world
        .shell("paneteam task add a && paneteam task claim 1 --as alice && paneteam send alice hi")
        .ok();
    world
}

#[test]
fn up_says_what_it_found_and_a_dry_run_only_says() {
    let world = team_at_work();
    world.reboot();
    let before = world.stored();
    let said = world.run("up --dry-run").ok();
    assert_has(
        &said,
        &["Would resume project (the machine was restarted)", "alice   crashed  1     1"],
    );
    assert!(world.stored() == before && world.processes().is_empty());

    assert_has(&world.run("ls").ok(), &["needs recovery", "up --all"]);
    assert_eq!(world.member("alice")["reason"], "the machine was restarted");
    let report = world.shell("cd / && paneteam up -t project --json").json();
    assert_eq!(report["started"], json!(["lead", "alice"]));
    assert_eq!([&report["members"][1]["found"], &report["members"][1]["task"]], ["crashed", "1"]);
    let alice = world.member("alice");
    assert!(alice["state"] == "running" && alice["task"] == "1" && alice["unread"] == 1);
    assert_eq!(world.run("ls --json").json()[0]["needs_recovery"], false);
}

#[test]
fn a_dry_run_of_a_new_team_or_run_makes_nothing() {
    let world = world();
    world.write("paneteam.toml", sleepers(&["lead"]));
    assert_eq!(world.run("up --dry-run").ok(), "Would start project: lead.");
    assert_eq!(std::fs::read_dir(world.home()).unwrap().count(), 0);

    let (_, before) = (world.run("up").ok(), world.member("lead"));
    assert_has(&world.run("up --dry-run --fresh").stderr, &["would be archived"]);
    assert_eq!(world.member("lead"), before);
}

#[test]
fn up_straight_after_the_end_of_tmux_starts_each_member_once_even_twice_at_once() {
    let world = team_at_work();
    for end in ["tmux kill-server", "kill -9 $(tmux display -p '#{pid}')", "tmux kill-session"] {
        let before = world.member("alice");
        world.shell(&format!("{end}; paneteam up & paneteam up && wait $!")).ok();
        assert_eq!(world.count("sleep 9999"), 2, "after {end}");
        assert_eq!(world.await_comeback(&before)["task"], "1");
    }
}

#[test]
fn a_shutdown_stops_nobody_for_good_and_fails_no_task() {
    let world =
        running(&(sleepers(&["lead", "idler"]) + &exec("tests", "echo >>runs; exec sleep 9999")));
    world.shell("paneteam stop idler && paneteam task add a --owner tests").ok();
    world.await_file("runs");
    // Children first: each runner sees its program die before it is told to end itself.
    for process in world.processes().iter().rev() {
        let _gone =
            nix::sys::signal::kill(nix::unistd::Pid::from_raw(process.pid), Signal::SIGTERM);
    }
    world.reboot();
    assert_eq!(world.run("up --all -d --json").json()["started"], json!(["lead", "tests"]));
    until_true("a second run", || world.await_file("runs") == "\n\n");
    assert_eq!(world.member("idler")["state"], "stopped");
}

#[test]
fn up_all_recovers_the_teams_that_were_running_as_they_were() {
    let world = world();
    world.script("tool", "exec sleep 9999");
    for (name, program) in [("a", "tool"), ("b", "sh"), ("c", "sh")] {
        world.write(
            format!("{name}/paneteam.toml"),
            format!("[[member]]\nname = 'lead'\ncommand = ['{program}']\n") + &sleepers(&["other"]),
        );
        world.shell(&format!("cd {name} && paneteam up")).ok();
    }
    world.run("down -t c").ok();
    world.reboot();
    std::fs::remove_file(world.bin().join("tool")).unwrap();
    world.write("b/paneteam.toml", "[[member]]\nname = 'lead'\ncommand = ['touch', 'edited']");

    let all = world.shell("cd / && paneteam up --all -d");
    assert_has(&all.refused(), &["a: lead's program \"tool\""]);
    assert_has(&all.stdout, &["Resumed b"]);
    let teams = world.run("ls --json").json();
    assert_eq!(column(teams.as_array().unwrap(), "state"), ["running", "running", "down"]);
    assert_eq!([0, 1, 2].map(|at| teams[at]["needs_recovery"] == true), [true, false, false]);
    assert!(!world.project().join("b/edited").exists());
}

#[test]
fn shells_that_another_tool_has_restored_in_the_teams_place_are_left_alone() {
    let world = team_at_work();
    world.reboot();
    world
        .tmux(&[
            "new-session",
            "-d",
            "-s",
            "project",
            "-n",
            "team",
            "cat >typed",
            ";",
            "split-window",
            "cat >>typed",
        ])
        .ok();
    let shells = || {
        world
            .tmux(&["list-panes", "-t", "=project:", "-F", "#{pane_id} #{pane_pid} #{pane_dead}"])
            .ok()
    };
    let before = shells();
    world.shell("paneteam up && paneteam send all hello").ok();
    assert!(
        ["lead", "alice"].iter().all(|name| !before.contains(&format!("{} ", world.pane(name))))
    );
    world.run("down").ok();
    assert_eq!(shells(), before);
    assert!(!world.screen("%0").contains("hello"));
}

#[test]
fn a_process_that_has_a_members_old_pid_after_a_restart_is_not_ended() {
    let world = running(&sleepers(&["lead"]));
    let status = world.state_dir().join("members/lead/status.json");
    // The record of a live process of the user's, as if its pid and start time had recurred.
    world.write("other/paneteam.toml", sleepers(&["lead"]));
    world.shell("paneteam down && cd other && paneteam up").ok();
    let theirs = world.state_dir().with_file_name("other").join("members/lead/status.json");
    let mut record: serde_json::Value =
        serde_json::from_slice(&std::fs::read(theirs).unwrap()).unwrap();
    record["boot"] = json!("an earlier boot");
    world.write(status, record.to_string());
    world.shell("paneteam up && paneteam down").ok();
    assert!(world.is_running(&record["program"]["pid"]));
}

#[test]
fn up_applies_the_team_file_and_restart_applies_a_members_settings() {
    let api = |word| {
        format!(
            "[[member]]\nname = 'api'\ncommand = ['sh', '-c', 'echo {word} >>said; exec sleep 9999']\n"
        )
    };
    let world = running(&(sleepers(&["lead"]) + &api("old")));
    world
        .shell("paneteam task add mine && paneteam task claim 1 --as api && paneteam send api hi")
        .ok();
    let (lead, _) = (world.member("lead"), world.await_file("said"));

    world.write(
        "paneteam.toml",
        sleepers(&["lead", "new"]) + &api("new") + "[[task]]\nsubject = 'more'",
    );
    assert_has(&world.run("up --dry-run").stderr, &["1 new task"]);
    for started in [json!(["new"]), json!([])] {
        let up = world.run("up --json");
        assert_eq!(up.json()["started"], started);
        assert_has(
            &up.stderr,
            &["api's settings have changed; `paneteam restart api` applies them"],
        );
    }
    assert_eq!(column(&world.tasks(), "subject"), ["mine", "more"]);

    world.run("restart API").ok();
    until_true("the new command", || world.await_file("said") == "old\nnew\n");
    assert!(world.member("api")["task"] == "1" && world.member("api")["unread"] == 1);
    assert_eq!(world.member("lead"), lead);
    assert_eq!(world.run("up").stderr, "");
    world.assert_refused("restart apy", &["did you mean `api`"]);

    world.run("down").ok();
    world.up(&sleepers(&["lead"]));
    assert!(world.task(1)["owner"].is_null());
}

#[test]
fn a_layout_that_was_asked_for_holds_after_a_recovery() {
    let world = world();
    world.write("paneteam.toml", sleepers(&["lead", "a", "b", "c"]));
    let sizes = || world.tmux(&["list-panes", "-F", "#{pane_width}x#{pane_height}"]).ok();
    world.run("up --layout grid").ok();
    let before = sizes();
    world.reboot();
    world.run("up").ok();
    assert_eq!(sizes(), before);
}

#[test]
fn down_ends_everything_even_if_tmux_hangs() {
    let world = team_at_work();
    let server = world.tmux(&["display", "-p", "#{pid}"]).json();
    signal(&server, Signal::SIGSTOP);
    world.run("down").ok();
    assert_eq!(world.count("sleep 9999"), 0);
    signal(&server, Signal::SIGCONT);
    assert_eq!(world.run("up --json").json()["started"], json!(["lead", "alice"]));
}

#[test]
fn a_deleted_tmux_socket_restarts_nobody() {
    let world = team_at_work();
    let before = world.member("alice");
    world.shell("rm -r $TMUX_TMPDIR/tmux-*").ok();
    assert_eq!(world.run("up --json").json()["started"], json!([]));
    assert_eq!(world.member("alice"), before);
    world.run("down").ok();
    assert_eq!(world.processes(), []);
}
