//! Tasks that start in a new conversation.

use serde_json::json;

use super::*;

/// A task called `large` makes its conversation grow by 40,000 tokens.
fn worker(request: &Request) -> Reply {
    let (id, subject) = last_handed(request).unwrap_or_default();
    let complete = ours("complete_task", json!({ "id": id, "result": format!("result {id}") }));
    match request.results.last() {
        Some(result) if result.tool == "Bash" => complete,
        _ if request.text.contains("Ask me.") && !request.text.contains("is yours") => {
            let options = json!([{ "label": "Postgres", "description": "" }, { "label": "No", "description": "" }]);
            let question = json!({ "question": "Which?", "header": "Store", "options": options, "multiSelect": false });
            Reply::tool("AskUserQuestion", json!({ "questions": [question] }))
        }
        _ if !request.text.contains("is yours") => ok(request),
        _ if subject == "large" => {
            Reply::tool("Bash", json!({ "command": "ls", "description": "long ".repeat(32_000) }))
        }
        _ => complete,
    }
}

/// Has bob do one more task, and returns the request that hands it over.
fn work(world: &World, model: &Model, arguments: &str) -> Request {
    let id = world.run(&format!("task add --json {arguments}")).json()["id"].clone();
    world.finish();
    heard(model, &format!("Task {} is yours", id.as_str().unwrap()))
}

#[test]
fn a_task_starts_afresh_when_that_is_cheaper_and_no_instruction_is_forgotten() {
    let world = world();
    let model = world.claude(worker);
    model.start_billing();
    world.up(&format!("{}prompt = 'Mind the gap.'\n{}", teammate(), sleepers(&["alice"])));
    world.await_state("bob", "idle");
    type_line(&world, "bob", "Use tabs.");
    heard(&model, "Use tabs.");
    world.finish();
    type_line(&world, "bob", "Ask me.");
    world.await_screen("bob", "1. Postgres");
    let is_answered = || model.requests().iter().any(|it| !it.results.is_empty());
    testkit::insist(
        "the answer",
        std::time::Duration::from_millis(500),
        || world.press("bob", &["Enter"]),
        is_answered,
    );
    world.shell("paneteam send bob 'Never push.'; paneteam send bob --as alice 'Old news.'").ok();
    world.finish();
    // This ends the two minutes in which a member that a person has prompted is handed no task.
    world.run("restart bob").ok();
    let first = work(&world, &model, "large");
    assert_eq!(work(&world, &model, "follow-up --after 1").session, first.session);

    world.run("send bob --as alice Latest.").ok();
    world.finish();
    world.press("bob", &["-l", "half a thought"]);
    world.await_screen("bob", "half a thought");
    let fresh = work(&world, &model, "large --after 1");
    assert_ne!(fresh.session, first.session);
    let told = [
        "You are bob",
        "Mind the gap.",
        "Use tabs.",
        "Never push.",
        "Latest.",
        "result 1",
        "is yours",
    ];
    for part in told {
        assert_eq!(fresh.all_text().matches(part).count(), 1, "{part} in {}", fresh.text);
    }
    assert!(!fresh.all_text().contains("Old news."));
    world.await_screen("bob", "half a thought");

    let next = work(&world, &model, "small");
    assert_ne!(next.session, fresh.session);
    let order =
        ["Use tabs.", "Postgres", "Never push."].map(|words| next.text.find(words).unwrap());
    assert!(order.is_sorted());
    assert!(!next.text.contains("Latest."));
    assert_eq!(work(&world, &model, "small").session, next.session);
    let transcript = world.run("transcript bob").ok();
    assert_has(&transcript, &["Task 1 is yours", "Task 3 is yours", "Task 5 is yours"]);
    assert_eq!(transcript.matches("A new conversation begins.").count(), 2);
}

#[test]
fn a_crash_on_either_side_of_the_change_of_conversation_loses_no_task_or_mail() {
    let world = world();
    let model = world.claude(worker);
    let kill_once = |event: &str| {
        let command = format!("! rm ~/{event} || kill -9 $CLAUDE_PID $(cat ~/runner)");
        json!([{ "matcher": "clear", "hooks": [{ "type": "command", "command": command }] }])
    };
    let hooks = json!({ "SessionEnd": kill_once("end"), "SessionStart": kill_once("start") });
    world.write(".claude/settings.json", json!({ "hooks": hooks }).to_string());
    world.up(&format!("{}context = 'fresh'\n", teammate()));
    world.run("send bob Remember.").ok();
    world.finish();
    for (task, event) in [(1, "end"), (2, "start")] {
        let before = world.member("bob")["pid"].clone();
        world.shell(&format!("echo {} >~/runner; touch ~/{event}", world.runner("bob"))).ok();
        assert_has(&work(&world, &model, "small").text, &["Remember."]);
        assert_ne!(world.member("bob")["pid"], before);
        assert_eq!(times_heard(&model, &format!("Task {task} is yours")), 1);
    }
}
