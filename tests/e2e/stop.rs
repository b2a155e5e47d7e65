//! `stop`: one member ends, wholly and on purpose, and nothing else does.

use nix::sys::signal::Signal;
use testkit::until_true;

use crate::lifecycle::DISGUISE;
use crate::support::*;

#[test]
fn stop_ends_a_whole_stubborn_tree_and_no_other() {
    let world = world();
    world.script("stubborn", DISGUISE.to_owned() + "trap '' TERM HUP INT\n\
        ($disguise perl -MPOSIX -MIO::Socket::INET -e 'setsid; $s = IO::Socket::INET->new(Listen => 1, LocalAddr => q(127.0.0.1));\
          open F, q(>port); print F $s->sockport, qq(\\n); close F; sleep 9999' &)\n\
        while :; do sleep 9998; done");
    world
        .up(&(sleepers(&["lead", "api-2"]) + "[[member]]\nname = 'api'\ncommand = ['stubborn']\n"));
    let address = format!("127.0.0.1:{}", world.await_file("port").trim());
    world
        .shell("paneteam task add a --owner api && paneteam task add b --owner api --after 1")
        .ok();
    until_true("the hand-over", || world.member("api")["task"] == "1");

    assert_has(&world.run("stop api").ok(), &["Stopped api", "released task 1, 2"]);
    assert!(std::net::TcpStream::connect(address).is_err());
    assert_eq!([world.count("sleep 9998"), world.count("sleep 9999")], [0, 2]);
    assert_eq!(world.tmux(&["list-panes", "-a"]).ok().lines().count(), 2);
    assert!(
        world.tasks().iter().all(|task| task["status"] == "pending" && task["owner"].is_null())
    );
    assert_has(
        column(&world.inbox("lead"), "text")[0],
        &["api has stopped", "task 1 (a), task 2 (b)"],
    );
}

#[test]
fn a_stopped_member_stays_down_until_it_is_restarted() {
    let world = running(&sleepers(&["lead", "api", "late"]));
    world.run("stop api").ok();
    assert_has(&world.run("send api hi").stderr, &["waits"]);
    world.shell("paneteam up && paneteam down && paneteam stop late").ok();
    assert_has(&world.run("up").ok(), &["started lead.", "stays down until `paneteam restart`"]);
    assert_eq!([&world.member("api")["state"], &world.member("late")["state"]], ["stopped"; 2]);
    assert_eq!(world.run("ls --json").json()[0]["needs_recovery"], false);

    world.run("restart api").ok();
    assert!(world.member("api")["state"] == "running" && world.member("api")["unread"] == 1);
    world.assert_refused("stop lead --as api", &["api cannot stop lead"]);
    world.assert_refused("stop user", &["unknown member"]);
}

#[test]
fn a_member_may_finish_its_turn_until_the_deadline_and_gets_no_other() {
    let world = running(
        &(sleepers(&["lead"]) + &exec("tests", "echo >started; read go <go") + "self_claim = true"),
    );
    world.shell("mkfifo go && paneteam task add a && paneteam task add b").ok();
    world.await_file("started");
    let mut stop =
        world.command("paneteam").args(["stop", "tests", "--timeout", "100"]).spawn().unwrap();
    until_true("the order", || world.events("stop").len() == 1);
    world.write("go", "\n");
    assert!(stop.wait().unwrap().success());
    assert_eq!(column(&world.tasks(), "status"), ["completed", "pending"]);

    world.run("restart tests").ok();
    world.await_state("tests", "working");
    world.run("stop tests --timeout 0").ok();
    assert!(world.task(2)["owner"].is_null() && world.count("<go") == 0);
}

#[test]
fn a_runner_that_does_not_answer_is_ended_too() {
    let world = running(&sleepers(&["lead", "api"]));
    signal(&world.runner("api"), Signal::SIGSTOP);
    world.run("stop api --timeout 0").ok();
    assert_eq!(world.count("sleep 9999"), 1);
    assert_eq!(world.member("api")["state"], "stopped");
}
