//! What the adapter assumes of Copilot CLI alone.

use std::fs;

use testkit::{Latch, until_true};

use super::snapshots::run;
use super::*;

#[test]
fn copilot_asks_for_trust_and_then_keeps_to_its_mode_and_its_role() {
    let world = world();
    let model = world.agents(ok);
    let settings = world.home().join(".copilot/settings.json");
    let own = r#"{"defaultPermissionMode": "allow-all"}"#;
    world.write(&settings, own);
    world.write(world.home().join(".copilot/config.json"), r#"{"appTipShown": true}"#);
    world
        .write(".claude/agents/deep.md", "---\nname: deep\ndescription: d\neffort: high\n---\nGo.");
    let keys = "role = 'deep'\npermission_mode = 'acceptEdits'\nenv = { COPILOT_ALLOW_ALL = '1' }";
    world.up(&with_bob("copilot", keys));
    tell(&world, "Hello");
    await_need(&world, &["trust the folder"]);
    assert!(model.requests().is_empty());
    world.press("bob", &["Enter"]);
    heard(&model, "Hello");
    await_rest(&world);
    assert_has(&events_of(&world), &[r#""reasoningEffort":"high""#]);
    steps! {
        (&world, &model):
        it_edits_unasked_and_a_command_can_be_approved_in_the_pane,
        a_question_is_denied_with_a_reason,
        urgent_mail_aborts_a_response_and_an_interrupt_drops_no_mail,
        a_subagents_end_is_not_its_own,
        without_its_extension_no_call_runs,
    }
    world.run("down").ok();
    assert_eq!(fs::read_to_string(settings).unwrap(), own);
}

fn events_of(world: &World) -> String {
    let id = world.member("bob")["conversation"].as_str().unwrap().to_owned();
    let session = world.home().join(".copilot/session-state").join(id);
    fs::read_to_string(session.join("events.jsonl")).unwrap()
}

fn write(file: &str) -> Reply {
    Reply::tool("Write", json!({ "file_path": file, "content": "new\n" }))
}

fn it_edits_unasked_and_a_command_can_be_approved_in_the_pane(world: &World, model: &Model) {
    model.start_over(on_order(write("edited")));
    run(world, model, "ORDER");
    assert!(world.project().join("edited").exists());

    model.start_over(on_order(shell("touch ran")));
    tell(world, "ORDER");
    await_need(world, &["Bash", "touch ran"]);
    world.await_screen("bob", "to select");
    submit(world, || world.project().join("ran").exists());
    await_rest(world);
}

fn a_question_is_denied_with_a_reason(world: &World, model: &Model) {
    let form = json!({ "properties": { "colour": { "type": "string" } } });
    let question = json!({ "message": "Which colour?", "requestedSchema": form });
    model.start_over(on_order(Reply::tool("ask_user", question)));
    tell(world, "ORDER");
    await_need(world, &["Which colour?"]);
    world.paneteam(&["deny", "bob", "--reason", "Choose yourself"]).ok();
    model.wait_for("the reason", |it| it.all_text().contains("and says: Choose yourself"));
    await_rest(world);
}

fn urgent_mail_aborts_a_response_and_an_interrupt_drops_no_mail(world: &World, model: &Model) {
    let never = Latch::new();
    model.start_over(move |request| {
        if !request.text.contains("Queued") {
            never.wait();
        }
        ok(request)
    });
    tell(world, "Think hard");
    heard(model, "Think hard");
    world.await_state("bob", "working");
    world.run("send bob --as lead --urgent Stop").ok();
    heard(model, "Stop");
    tell(world, "Queued");
    world.await_screen("bob", "Queued");
    world.run("interrupt bob").ok();
    assert_eq!(heard(model, "Queued").text.matches("Queued").count(), 1);
    await_rest(world);
}

fn a_subagents_end_is_not_its_own(world: &World, model: &Model) {
    let (answers, dug) = (world.events("answer").len(), Latch::new());
    let held = dug.clone();
    let task = json!({ "description": "d", "prompt": "DIG", "agent_type": "general-purpose", "name": "n", "mode": "background" });
    model.start_over(move |request| match request.all_text() {
        all if !all.contains("You are bob") => {
            held.wait();
            Reply::text("A bone.")
        }
        all if all.contains("A bone.") => Reply::text("It has found something."),
        _ if request.text.contains("ORDER") => Reply::tool("task", task.clone()),
        _ => Reply::text("I wait."),
    });
    tell(world, "ORDER");
    await_reason(world, "a subagent is at work");
    assert_eq!(world.member("bob")["state"], "working");
    dug.open();
    await_rest(world);
    assert_eq!(column(&world.events("answer")[answers..], "text"), ["It has found something."]);
}

fn without_its_extension_no_call_runs(world: &World, model: &Model) {
    model.start_over(on_order(write("unchecked")));
    let pid = fs::read_to_string(world.state_dir().join("members/bob/agent/copilot/pid")).unwrap();
    kill_process(&pid.trim().parse::<u32>().unwrap().into());
    until_true("the runner to notice", || world.member("bob")["state"] != "idle");
    draft(world, "ORDER");
    submit(world, || !model.requests().is_empty());
    let request = model.wait_for("the refusal", |request| !request.results.is_empty());
    assert_has(&request.results[0].text, &["extension is not running"]);
    assert!(!world.project().join("unchecked").exists());
}

#[test]
fn copilot_is_refused_in_dont_ask_and_clears_its_conversation_without_a_restart() {
    let keys = "permission_mode = 'dontAsk'\ncontext = 'fresh'";
    let (world, model) = bob("copilot", keys, on_order(shell("touch ran")));
    assert_has(&run(&world, &model, "ORDER"), &["mode does not allow"]);
    model.start_over(on_order(Reply::tool("extensions_reload", json!({}))));
    assert_has(&run(&world, &model, "ORDER"), &["cannot change its extensions"]);
    assert!(!world.project().join("ran").exists());

    let before = world.member("bob");
    model.start_over(|request| match request.text.contains("is yours") {
        true => ours("complete_task", json!({ "id": "1", "result": "Done." })),
        false => ok(request),
    });
    world.run("task add Work").ok();
    world.finish();
    let seen = heard(&model, "is yours").all_text();
    assert!(seen.contains("You are bob") && !seen.contains("mode does not allow"));
    let after = world.member("bob");
    assert!(after["pid"] == before["pid"] && after["conversation"] != before["conversation"]);

    draft(&world, "half a thought");
    model.start_over(|request| match request.text.contains("is yours") {
        true => ours("complete_task", json!({ "id": "2", "result": "Done." })),
        false => ok(request),
    });
    world.run("task add More").ok();
    world.finish();
    assert_eq!(world.member("bob")["conversation"], after["conversation"]);
    world.await_screen("bob", "half a thought");
}

/// It takes two presses in quick succession, and reads two that come at once as another key.
pub fn escape_twice(world: &World, is_taken: impl Fn() -> bool) {
    let escape = || {
        world.press("bob", &["Escape"]);
        std::thread::sleep(Duration::from_millis(200));
        world.press("bob", &["Escape"]);
    };
    testkit::insist("Esc to be taken", Duration::from_secs(5), escape, is_taken);
}
