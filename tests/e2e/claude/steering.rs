//! Urgent mail, stopping after a turn, mail from other teams, and the brake on loops.

use serde_json::json;
use testkit::{Latch, until_true};

use super::*;

#[test]
fn urgent_mail_cuts_into_a_response_but_never_answers_a_dialog() {
    let (world, never) = (world(), Latch::new());
    let model = world.claude(move |request| match request {
        _ if request.text.contains("change-course") => {
            Reply::tool("Bash", json!({ "command": "touch approved" }))
        }
        _ if request.text.contains("ponder") => (never.wait(), Reply::text("")).1,
        _ => Reply::text("ok"),
    });
    world.up(LEAD);
    world.run("send lead ponder").ok();
    heard(&model, "ponder");
    world.await_state("lead", "working");
    world.run("send lead change-course --urgent").ok();
    assert_has(&heard(&model, "change-course").text, &["m2 from user, urgent"]);

    world.await_state("lead", "waiting");
    let id = world.run("send lead meanwhile --urgent").ok();
    super::delivery::await_queued(&world, &id);
    world.await_screen("lead", "Do you want to proceed?");
    until_true("the approval", || {
        world.press("lead", &["Enter"]);
        world.project().join("approved").exists()
    });
    heard(&model, "meanwhile");
    world.finish();
}

#[test]
fn a_stopped_teammate_finishes_its_turn_and_its_answer_is_heard() {
    let (world, go_on) = (world(), Latch::new());
    let held = go_on.clone();
    let model = world.claude(move |_| (held.wait(), Reply::text("last words")).1);
    world.up(&teammate());
    world.run("task add a").ok();
    heard(&model, "Task 1 is yours");
    world.await_state("bob", "working");
    world.mcp("lead").call("stop_teammate", json!({ "name": "bob" })).unwrap();
    world.run("send bob too-late").ok();
    go_on.open();
    world.await_state("bob", "stopped");
    assert_eq!(column(&world.inbox("lead"), "text"), ["last words"]);
    assert!(world.task(1)["owner"].is_null() && model.requests().len() == 1);
}

#[test]
fn two_agents_that_thank_each_other_for_ever_are_stopped_and_reported() {
    let world = world();
    let model = world.claude(|request| {
        let other = if who(request) == "lead" { "bob" } else { "lead" };
        match request.results.is_empty() || request.text.contains("Thanks") {
            true => ours("send_message", json!({ "to": other, "text": "Thanks!" })),
            false => Reply::text(""),
        }
    });
    world.up(&format!("goal = 'go'\nmax_replies = 4\n{LEAD}{}", LEAD.replace("lead", "bob")));
    for round in 1..=2 {
        let wait = world.run("wait");
        assert!(wait.code == 3 && wait.stderr.contains("bob has work, and is paused"), "{wait}");
        assert_eq!(world.member("bob")["unread"], 1);
        assert_has(
            &world.run("inbox").ok(),
            &["bob is paused", "answered each other", "paneteam resume bob"],
        );
        assert!(times_heard(&model, "Thanks!") <= 6 * round);
        world.run("resume bob").ok();
    }
}

#[test]
fn an_agents_own_reply_to_another_teams_mail_finds_its_way() {
    let world = world();
    world.claude(|request| {
        match request.text.split("from=\"").nth(1).and_then(|rest| rest.split('"').next()) {
            Some(address) => Reply::tool(
                "SendMessage",
                json!({ "to": address, "summary": "Reply", "message": "the-reply" }),
            ),
            None => Reply::text(""),
        }
    });
    world.up(LEAD);
    world.write("shop/paneteam.toml", sleepers(&["lead"]));
    world.shell("cd shop && paneteam up && paneteam send lead@project question --as lead").ok();
    let reply = world.run("inbox --wait --json -t shop --as lead").json();
    assert_eq!([&reply["from"], &reply["text"]], ["lead@project", "the-reply"]);
}
