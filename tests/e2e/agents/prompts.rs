//! Permission prompts that wait, or are answered with a reason, for the whole run, or by a timeout.

use super::*;

for_agents!([claude, codex, gemini, opencode, opencode2, pi, copilot]: it_asks_and_waits_for_an_answer);

fn it_asks_and_waits_for_an_answer(agent: &str) {
    let (world, model) = bob(agent, &format!("permission_mode = 'manual'\n{LOG_ALERTS}"), ok);
    if table::can(agent, "`approve`") {
        steps!((agent, &world, &model): a_prompt_is_approved_always_or_denied_with_a_reason);
    }
    steps!((agent, &world, &model): a_dialog_is_reported_and_left_unanswered);
    if ["codex", "opencode"].contains(&agent) {
        steps!((agent, &world, &model): quirks::a_denied_call_does_not_run_and_the_turn_goes_on);
    }
}

fn a_dialog_is_reported_and_left_unanswered(agent: &str, world: &World, model: &Model) {
    model.start_over(on_order(shell("touch approved")));
    tell(world, "ORDER");
    await_need(world, &["touch approved"]);
    tell(world, "yes 1");
    assert_eq!(world.run("wait --timeout 100").code, 3);
    assert!(!world.project().join("approved").exists() && model.requests().len() == 1);

    if !table::can(agent, "`approve`") {
        submit(world, || model.requests().len() > 1);
    } else {
        world.run("approve bob").ok();
    }
    // Copilot CLI puts a call of its own after mail that comes during a command.
    model.wait_for("the mail", |request| request.all_text().contains("yes 1"));
    await_rest(world);
    assert!(world.project().join("approved").exists());
}

fn a_prompt_is_approved_always_or_denied_with_a_reason(_: &str, world: &World, model: &Model) {
    let commands = ["echo x >>log", "echo x >>log", "touch denied"];
    let calls = std::sync::Mutex::new(commands.into_iter());
    model.start_over(move |request| calls.lock().unwrap().next().map_or(ok(request), shell));
    tell(world, "Go");
    await_need(world, &["echo x"]);
    let approved = world.run("approve bob --always").ok();
    assert_has(&approved, &["For the rest of this run", "exactly this command"]);

    await_need(world, &["touch denied"]);
    assert_eq!(world.await_file("log"), "x\nx\n");
    assert_has(&world.paneteam(&["deny", "bob", "--reason", " "]).refused(), &["reason is empty"]);
    world.paneteam(&["deny", "bob", "--reason", "Use the walrus"]).ok();
    await_rest(world);
    let requests = model.requests();
    assert_eq!(requests.len(), 4);
    assert_has(&requests[3].all_text(), &["denied this call, and says: Use the walrus"]);
    assert!(!world.project().join("denied").exists());

    world.run("send user end").ok();
    assert_eq!(column(&world.await_alerts(3), "kind"), ["permission", "permission", "mail"]);
}

#[test]
fn a_question_of_opencode_is_denied_and_never_passes_for_a_yes() {
    let world = world();
    let options = json!([{ "label": "Red", "description": "A colour" }]);
    let questions =
        json!([{ "question": "Which colour?", "header": "Colour", "options": options }]);
    let model = world.agents(move |request| match &request.text {
        text if text.contains("ASK") => Reply::tool("question", json!({ "questions": questions })),
        text if text.contains("BUILD") => Reply::tool("plan_exit", json!({})),
        _ => ok(request),
    });
    let keys = r#"[member.env]
        OPENCODE_EXPERIMENTAL_PLAN_MODE = '1'
        OPENCODE_CONFIG_CONTENT = '{ "default_agent": "plan" }'"#;
    world.up(&with_bob("opencode", keys));
    tell(&world, "ASK");
    await_need(&world, &["Which colour?"]);
    world.paneteam(&["deny", "bob", "--reason", "Choose yourself"]).ok();
    model.wait_for("the reason", |it| it.all_text().contains("and says: Choose yourself"));
    await_rest(&world);

    tell(&world, "BUILD");
    await_need(&world, &["Plan at"]);
    world.run("deny bob").ok();
    await_rest(&world);
    tell(&world, "Carry on");
    model.wait_for("the refusal", |it| it.all_text().contains("dismissed this question"));
}

#[test]
fn a_timeout_or_an_answer_that_a_member_cannot_take_is_refused_by_name() {
    let world = world();
    world.agents(ok);
    for (file, cause) in [
        (with_bob("claude", "prompt_timeout = 0"), "above zero"),
        (with_bob("claude", "prompt_timeout = -5"), "above zero"),
        (with_bob("claude", "prompt_timeout = nan"), "above zero"),
        (sleepers(&["lead"]) + "prompt_timeout = 5", "does nothing"),
        (with_bob("gemini", "prompt_timeout = 5"), "Gemini CLI"),
        (with_bob("gemini", "[defaults]\nprompt_timeout = 5"), "Gemini CLI"),
    ] {
        world.write("paneteam.toml", file);
        world.assert_refused("up -d", &["`prompt_timeout`", cause]);
    }
    world.up(&with_bob("gemini", ""));
    world.run("down").ok();
    for command in ["approve bob --always", "deny bob --reason no"] {
        world.assert_refused(command, &["Gemini CLI takes no answer", "focus bob"]);
    }
}
