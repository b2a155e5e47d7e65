//! A teammate goes idle: it is reminded of an open task, or a gate sends it back to work.

use serde_json::json;

use super::*;

#[test]
fn an_open_task_gets_one_reminder_and_the_lead_one_notice() {
    let world = world();
    let model = world.claude(|request| match request {
        _ if request.text.contains("is yours") => Reply::text("printed-report"),
        _ if request.text.contains("task 1 (a) is still open") => {
            ours("complete_task", json!({ "id": 1, "result": "done" }))
        }
        _ => Reply::text("sorry"),
    });
    world.up(&teammate());
    world.run("task add a").ok();
    world.finish();
    assert_eq!(
        column(&world.inbox("lead"), "text"),
        ["Completed task 1 (a): done\n\nprinted-report"]
    );

    world.run("task add b").ok();
    world.run("wait").refused();
    let [notice] = &world.inbox("lead")[..] else { panic!("the lead is told once") };
    assert_has(
        notice["text"].as_str().unwrap(),
        &["printed-report", "idle with task 2 (b) still open"],
    );
    for _ in 0..3 {
        world.run("send bob again").ok();
        world.run("wait").refused();
    }
    assert_eq!(times_heard(&model, "task 2 (b) is still open"), 1);
    assert!(world.inbox("lead").len() <= 1);
}

#[test]
fn one_that_waits_for_a_colleague_or_a_background_job_is_not_reminded() {
    let world = world();
    let model = world.claude(|request| match request {
        _ if request.text.contains("is yours") => {
            ours("send_message", json!({ "to": "lead", "text": "which schema?" }))
        }
        _ if request.text.contains("v2") && request.text.contains("from lead") => {
            Reply::tool("Bash", json!({ "command": "sleep 9999", "run_in_background": true }))
        }
        _ => Reply::text(""),
    });
    world.up(&(teammate() + "allow = ['Bash']"));
    world.run("task add a").ok();
    world.run("wait").refused();
    world.run("send bob v2 --as lead").ok();
    testkit::until_true("the job", || {
        world.member("bob")["reason"] == "a background job is running"
    });
    assert_eq!(world.mail_to("bob").len(), 2);
    assert_eq!(times_heard(&model, "still open"), 0);
}

#[test]
fn a_gate_sends_a_teammate_back_until_it_passes_or_the_lead_is_told() {
    let world = world();
    let model = world.claude(|request| match request {
        _ if request.text.contains("no notes yet") && !request.all_text().contains("stubborn") => {
            Reply::tool("Bash", json!({ "command": "touch notes" }))
        }
        _ if request.results.is_empty() => Reply::text("the-report"),
        _ => Reply::text("notes written"),
    });
    let hook = json!({ "type": "command", "command": "cat >input; test -e notes || { echo no notes yet >&2; exit 2; }" });
    world.write(
        ".claude/settings.json",
        json!({ "hooks": { "TeammateIdle": [{ "hooks": [hook] }] } }).to_string(),
    );
    world.up(&(teammate() + "allow = ['Bash']"));
    world.run("send bob begin --as lead").ok();
    world.finish();
    assert_eq!(column(&world.inbox("lead"), "text"), ["the-report\n\nnotes written"]);
    let input: Value = serde_json::from_str(&world.await_file("input")).unwrap();
    assert!(
        input["teammate_name"] == "bob"
            && input["session_id"] == world.member("bob")["conversation"]
    );

    world.shell("rm notes && paneteam send bob stubborn --as lead").ok();
    world.finish();
    let [notice] = &world.inbox("lead")[..] else { panic!("the lead is told once") };
    assert_has(notice["text"].as_str().unwrap(), &["the-report", "no notes yet"]);
    assert_eq!(times_heard(&model, "You are not done yet"), 1 + 2);
}

#[test]
fn an_answer_that_is_held_outlives_its_runner() {
    let (world, never) = (world(), testkit::Latch::new());
    let model = world.claude(move |request| {
        if request.text.contains("still open") {
            never.wait();
        }
        Reply::text(if request.text.contains("is yours") { "printed-report" } else { "back" })
    });
    world.up(&teammate());
    world.run("task add a").ok();
    heard(&model, "still open");
    world.kill_runner("bob");
    assert_has(&world.run("inbox --wait --as lead").ok(), &["printed-report"]);
}
