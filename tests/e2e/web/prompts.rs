//! The real Claude Code's prompts and questions, answered on the page.

use super::*;

/// This records each notification that the browser has taken. Listing them can lose one that is new.
const RECORD_NOTIFICATIONS: &str = "{
    const { prototype } = ServiceWorkerRegistration, show = prototype.showNotification;
    globalThis.notified = '';
    prototype.showNotification = function (title, options) {
        return show.call(this, title, options).then(() => notified += options.body);
    };
}";

/// It runs a command for each word after `touch:` in its mail, or asks a question.
fn script(request: &Request) -> Reply {
    if !request.results.is_empty() {
        return Reply::text("ok");
    }
    if let Some((_, rest)) = request.text.split_once("touch:") {
        let files = rest.lines().next().unwrap().split_whitespace();
        let calls = files.map(|file| ("Bash", json!({ "command": format!("touch {file}") })));
        return Reply::tools(calls.collect());
    }
    let options = [("Postgres", "A server"), ("SQLite", "A file")]
        .map(|(label, description)| json!({ "label": label, "description": description }));
    let question = json!({
        "question": "Which database?", "header": "Database", "multiSelect": false, "options": options,
    });
    Reply::tool("AskUserQuestion", json!({ "questions": [question] }))
}

#[track_caller]
fn await_result(model: &Model, text: &str) {
    model.wait_for(text, |request| request.results.iter().any(|it| it.text.contains(text)));
}

#[test]
fn prompts_are_approved_denied_and_answered_and_each_only_once() {
    let world = world();
    let model = world.claude(script);
    world.up(LEAD);
    let (server, browser) = (serve(&world), world.browser());
    let exists = |file: &str| world.project().join(file).exists();

    for size in SIZES {
        model.start_over(script);
        let tab = sign_in(&browser, &server, size);
        let location = tab.evaluate("location.href + document.cookie");
        assert_eq!(location, server.origin() + "/#/project");

        let [yes, no, always] = ["yes", "no", "always"].map(|it| format!("{size:?}-{it}"));
        tab.call("Browser.grantPermissions", json!({ "permissions": ["notifications"] }));
        tab.evaluate(RECORD_NOTIFICATIONS);
        tab.click("Turn on notifications");
        tab.await_text("Turn off notifications");
        world.paneteam(&["send", "lead", &format!("touch: {yes} {no} {always} {always}")]).ok();
        tab.await_true("document.title.startsWith('(1)')");
        tab.await_true(&format!("notified.includes('{yes}')"));
        tab.click("Turn off notifications");
        tab.click_near(&yes, "Approve");
        tab.await_text(&no);
        tab.fill("Reason", "Leave that to me");
        tab.click_near(&no, "Deny");
        tab.click_near(&always, "Always");
        await_result(&model, "Leave that to me");
        assert_eq!([&yes, &no, &always].map(|file| exists(file)), [true, false, true]);
        assert_has(&world.run("log").ok(), &[&format!("covered lead's Bash: touch {always}")]);
        tab.await_true("!document.title.startsWith('(')");

        world.await_state("lead", "idle");
        world.run("send lead choose").ok();
        tab.click_near("Which database?", "SQLite");
        await_result(&model, "\"Which database?\": SQLite");
        world.await_state("lead", "idle");
    }

    // The second tab has missed the first's answer, and its own must not reach the next prompt.
    let [first, second] = SIZES.map(|size| sign_in(&browser, &server, size));
    world.paneteam(&["send", "lead", "touch: contested next"]).ok();
    second.await_text("touch contested");
    second.call("Fetch.enable", json!({ "patterns": [{ "urlPattern": "*/actions" }] }));
    second.click_near("touch contested", "Approve");
    first.click_near("touch contested", "Approve");
    second.await_text("touch next");
    second.call("Fetch.disable", json!({}));
    second.await_text("is not open");
    assert!(!exists("next"));

    let prompt = world.run("prompts --json").json()[0]["id"].take();
    let [approval, denial] = [json!("approve"), json!({ "deny": { "reason": null } })].map(|it| {
        intent(json!({ "decide": { "member": "lead", "prompt": prompt, "answer": it } }))
    });
    let statuses = act_at_once(&server.sign_in(), [&approval, &denial]).map(|it| it.status);
    world.finish();
    assert_eq!(statuses, if exists("next") { [200, 409] } else { [409, 200] });
}
