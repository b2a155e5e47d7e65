//! Prompts that are answered from outside the pane, being called for them, and the token budget.

use serde_json::json;
use testkit::{until, until_true};

use super::*;

/// The member's open prompt for the command that ends like this.
#[track_caller]
fn await_prompt(world: &World, command: &str) -> String {
    until("the prompt", || {
        let prompts = world.run("prompts --json").json();
        let is_it =
            |it: &&Value| it["input"]["command"].as_str().is_some_and(|it| it.ends_with(command));
        Some(prompts.as_array()?.iter().find(is_it)?["id"].as_str()?.to_owned())
    })
}

/// A dialog ignores keys for a moment, and shows no sign of that.
fn accept_dialog(world: &World) {
    world.await_screen("lead", "Do you want to proceed?");
    std::thread::sleep(std::time::Duration::from_secs(1));
    world.press("lead", &["Enter"]);
}

fn touch(file: &str) -> (&'static str, Value) {
    ("Bash", json!({ "command": format!("touch {file}") }))
}

#[test]
fn an_answer_counts_for_the_prompt_that_was_shown_and_no_later_one() {
    let world = world();
    let model = world.claude(|request| match request.results.is_empty() {
        true => Reply::tools(["one", "two", "three"].map(touch).into()),
        false => Reply::text("ok"),
    });
    world.up(&format!("goal = 'go'\n{}{LOG_ALERTS}", pair()));
    let first = await_prompt(&world, "one");
    assert_has(&world.run("prompts").ok(), &[&format!("lead {first}: Bash"), "command: touch one"]);
    assert_has(
        &world.run(&format!("approve lead {first} --as alice")).refused(),
        &["alice cannot"],
    );

    accept_dialog(&world);
    let second = await_prompt(&world, "two");
    assert_has(&world.run(&format!("approve lead {first}")).refused(), &["is not open"]);
    assert_has(&world.run(&format!("deny lead {second}")).ok(), &["Denied", "touch two"]);
    await_prompt(&world, "three");
    assert_has(&world.run("approve lead").ok(), &["Approved", "touch three"]);
    world.finish();

    assert_eq!(
        ["one", "two", "three"].map(|it| world.project().join(it).exists()),
        [true, false, true]
    );
    assert_has(&model.requests().pop().unwrap().results[1].text, &["denied"]);
    world.run("send user end").ok();
    assert_eq!(
        column(&world.await_alerts(4), "kind"),
        ["permission", "permission", "permission", "mail"]
    );
}

#[test]
fn a_trust_dialog_a_question_and_a_limit_each_call_once() {
    let world = world();
    let model = world.claude(|request| match request.all_text().contains("ask-me") {
        true => Reply::tool("AskUserQuestion", json!({ "questions": [{
            "question": "Which schema?", "header": "Schema", "multiSelect": false,
            "options": [{ "label": "v1", "description": "Old" }, { "label": "v2", "description": "New" }],
        }] })),
        false => Reply::error(429, "rate_limit_error"),
    });
    world.distrust();
    world.up(&(LEAD.to_owned() + &LEAD.replace("lead", "bob") + LOG_ALERTS));
    assert_eq!(world.await_alerts(1)[0]["member"], "lead");
    assert_eq!(world.run("focus --json").json()["member"], "lead");
    world.run("down").ok();
    world.trust();

    world.shell("paneteam up && paneteam send lead work").ok();
    heard(&model, "Carry on from where");
    until_true("the nudge to fail", || {
        world.member("lead")["unread"] == 0 && world.member("lead")["need"] == "limit"
    });
    world.run("send bob ask-me").ok();
    let alerts = world.await_alerts(3);
    assert_eq!(column(&alerts, "kind"), ["dialog", "limit", "question"]);
    assert_has(alerts[2]["text"].as_str().unwrap(), &["bob is waiting", "Which schema?"]);
    assert_has(&world.run("approve bob").refused(), &["more than a yes"]);
}

#[test]
fn tokens_are_counted_by_task_and_no_turn_starts_once_the_budget_is_spent() {
    let world = world();
    let model = world.claude(super::cost::completes_tasks);
    // With a `Stop` hook each task takes a closing request, so the budget is not passed before its end.
    let hooks = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": "true" }] }] });
    world.write(".claude/settings.json", json!({ "hooks": hooks }).to_string());
    let team = |budget| {
        format!(
            "token_budget = {budget}\n{}[[task]]\nsubject = 'a'\n[[task]]\nsubject = 'b'",
            teammate()
        )
    };
    world.up(&team(200));
    let wait = world.run("wait");
    assert!(wait.code == 3 && wait.stderr.contains("budget is spent"), "{wait}");
    assert_eq!(model.requests().len(), 2);
    until_true("the count", || world.task(1)["metadata"]["paneteam"]["tokens"] == 220);
    assert_has(&world.run("status").ok(), &["Tokens: 220 of 200"]);
    assert_eq!(world.inbox("user").len(), 1);
    assert_has(&world.run("resume").refused(), &["raise token_budget"]);
    assert_has(&world.run("spawn more").refused(), &["budget is spent"]);

    world.up(&team(1000));
    world.run("resume").ok();
    world.finish();
    until_true("the count", || world.task(2)["metadata"]["paneteam"]["tokens"] == 220);
    // If the hook was slow, the budget has stopped the turn, and telling of that has cost a request.
    assert_eq!(world.run("status --json").json()["tokens"], 110 * model.requests().len());
}

#[test]
fn of_prompts_that_are_open_together_one_that_was_answered_in_the_pane_is_gone() {
    let world = world();
    let files = ["a", "b"].map(|name| world.root().join(name));
    files.iter().for_each(|file| world.write(file, "secret"));
    world.claude(move |request| match request.results.is_empty() {
        true => {
            Reply::tools(files.iter().map(|file| ("Read", json!({ "file_path": file }))).collect())
        }
        false => Reply::text("ok"),
    });
    world.up(&format!("goal = 'go'\n{LEAD}"));
    let open = || world.run("prompts --json").json().as_array().unwrap().len();
    until_true("both prompts", || open() == 2);
    assert_has(&world.run("approve lead").refused(), &["several prompts"]);
    accept_dialog(&world);
    until_true("one prompt", || open() == 1);
    world.run("deny lead").ok();
    world.finish();
}

#[test]
fn prompts_are_read_and_answered_in_the_dashboard() {
    let world = world();
    let model = world.claude(|request| match request.results.is_empty() {
        true => Reply::tools(["one", "two", "three", "four", "four"].map(touch).into()),
        false => Reply::text("ok"),
    });
    world.up(&format!("goal = 'go'\n{LEAD}"));
    let terminal = world.terminal(80, 24, &["paneteam"]);
    for (file, keys, outcome) in [
        ("one", &["n"][..], "Denied"),
        ("two", &["y"], "Approved"),
        ("three", &["N", "Later", "Enter"], "Denied"),
        ("four", &["Y", "y"], "Approved"),
    ] {
        await_shown(&terminal, &format!("? lead  Bash: touch {file}"));
        terminal.keys(&["p"]);
        await_shown(&terminal, &format!("command: touch {file}"));
        terminal.keys(keys);
        await_shown(&terminal, &format!("{outcome} lead's Bash: touch {file}"));
    }
    world.finish();
    assert_eq!(["one", "two"].map(|it| world.project().join(it).exists()), [false, true]);
    assert_has(&model.requests()[1].results[2].text, &["says: Later"]);
    assert_has(&world.run("log").ok(), &["`approve --always` covered lead's Bash: touch four"]);
}

#[test]
fn a_prompt_is_denied_at_its_timeout_and_wait_sits_that_out() {
    let world = world();
    world.claude(|request| match request.results.first() {
        None => Reply::tools(vec![touch("one")]),
        Some(result) => Reply::text(&result.text),
    });
    world.up(&format!("goal = 'go'\n{LEAD}prompt_timeout = 3"));
    assert_has(&world.finish(), &["Nobody answered", "fail the task"]);
    assert!(!world.project().join("one").exists());
    assert_has(&world.run("log").ok(), &["prompt_timeout denied lead's Bash: touch one"]);
}

#[test]
fn an_approval_outlives_a_restart_and_not_the_run_and_a_prompt_ends_wait_while_others_work() {
    let world = world();
    world.claude(|request| match request.results.is_empty() {
        true => Reply::tool("Bash", json!({ "command": "echo x >>log" })),
        false => Reply::text("ok"),
    });
    let busy = exec("busy", "sleep 9999") + "[[task]]\nsubject = 'Long'\nowner = 'busy'";
    world.up(&format!("goal = 'go'\n{LEAD}{busy}"));
    let wait = world.run("wait --timeout 100");
    assert!(wait.code == 3 && wait.stderr.contains("lead needs a person"), "{wait}");
    assert_eq!(world.member("busy")["state"], "working");
    world.run("approve lead --always").ok();
    world.await_state("lead", "idle");

    world.shell("paneteam restart lead && paneteam send lead again").ok();
    until_true("the second call", || world.await_file("log") == "x\nx\n");
    world.shell("paneteam down && paneteam up -d --fresh").ok();
    await_prompt(&world, "log");
}

#[test]
fn the_leads_question_calls_once_until_the_user_replies() {
    let world = world();
    let model = world.claude(|request| match request.text.contains("Use v2") {
        true => Reply::text("I will."),
        false => Reply::text("I have looked.\n\nWhich schema shall we use?"),
    });
    let task = "[[task]]\nsubject = 'Migrate'\nowner = 'alice'";
    world.up(&format!("goal = 'go'\n{}{task}{LOG_ALERTS}", pair()));
    let wait = world.run("wait --timeout 100");
    assert!(wait.code == 3 && wait.stderr.contains("it asks: Which schema"), "{wait}");
    assert_has(&world.run("status").ok(), &["lead: it asks: Which schema"]);

    for (mail, answers) in [("news --as alice", 2), ("unsure", 3)] {
        world.run(&format!("send lead {mail}")).ok();
        until_true("the answer", || world.events("answer").len() == answers);
    }
    world.paneteam(&["send", "lead", "Use v2"]).ok();
    heard(&model, "Use v2");
    world.run("task done 1 --as alice").ok();
    world.finish();
    let alerts = world.await_alerts(3);
    assert_eq!(column(&alerts, "kind"), ["question", "question", "done"]);
    assert_eq!(alerts[0]["text"], "lead asks: Which schema shall we use?");
}

#[test]
fn wait_sits_out_an_api_error_that_a_nudge_gets_past() {
    let world = world();
    world.claude(|request| match request.text.contains("Carry on from where") {
        true => Reply::text("back"),
        false => Reply::error(500, "api_error"),
    });
    world.up(&format!("goal = 'go'\n{LEAD}"));
    assert_eq!(world.finish(), "back");
}
