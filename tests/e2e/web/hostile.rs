//! Text that members control is never markup, never reorders its neighbours and never widens the page.

use super::*;

/// It has no single quote and no slash, so that it also serves as a file's name in a shell.
const MARKUP: &str = "<img id=injected src=x onerror=alert(1)><script id=injected>alert(2)<script>\
    \"><a id=injected href=javascript:alert(3)>\u{202e}desrever";

/// A direction override must end with the text that holds it, and be spelled out in a command or a diff.
const REORDERS: &str = "[...document.body.querySelectorAll('*')].some(parent =>
    [...parent.childNodes].some(node => node.nodeValue?.includes('\u{202e}') && (
        node.nextSibling || getComputedStyle(parent).unicodeBidi === 'normal' || parent.closest('code, .code, .lines')
    )))";

/// Returns hostile text that starts with the name of its field.
fn hostile(field: &str) -> String {
    format!("{field}<b>{MARKUP}{}", "W".repeat(60))
}

#[test]
fn hostile_text_in_every_field_is_shown_as_text_on_every_screen() {
    let world = repository();
    world.claude(|request| match request.results.is_empty() {
        _ if request.text.contains("Speak") => Reply::text(hostile("answer")),
        true if request.text.contains("Choose") => {
            let option = |label| json!({ "label": hostile(label), "description": hostile("detail") });
            let question = json!({
                "question": hostile("question"), "header": "<b>", "multiSelect": false,
                "options": [option("one"), option("two")],
            });
            Reply::tool("AskUserQuestion", json!({ "questions": [question] }))
        }
        true => Reply::tool(
            "Bash",
            json!({ "command": format!("touch '{}'", hostile("command").replace('\u{202e}', "")), "description": hostile("purpose") }),
        ),
        false => Reply::text("ok"),
    });
    let agents = ["bob", "eve"].map(|name| LEAD.replace("lead", name)).concat();
    let crash = format!("echo '{}'; exit 1", hostile("output"));
    let crasher = format!(
        "[[member]]\nname = 'crasher'\nrestart = false\ncommand = ['sh', '-c', {}]\n",
        json!(crash)
    );
    world.up(&format!("goal = {}\n{}{agents}{crasher}", json!(hostile("goal")), reviewed_team()));
    world.run("send bob Speak").ok();
    world.run("send eve Choose").ok();
    until_true("the answer", || !world.events("answer").is_empty());
    world.run("send bob Act").ok();
    world.await_state("bob", "waiting");
    world.await_state("eve", "waiting");
    world.shell("paneteam pause bob && paneteam pause eve").ok();

    let change = |file| format!("echo '{}' >'{}'", hostile("line"), hostile(file));
    submit(&world, &hostile("landed"), &change("merged"));
    world.run("task accept 1").ok();
    submit(&world, &hostile("subject"), &change("file"));
    let (subject, description) = (hostile("failing"), hostile("description"));
    world.paneteam(&["task", "add", &subject, "--description", &description, "--after", "1"]).ok();
    world.paneteam(&["task", "fail", "3", "--reason", &hostile("reason"), "--as", "lead"]).ok();
    world.paneteam(&["send", "user", &hostile("mail"), "--as", "api"]).ok();

    let (server, browser) = (serve(&world), world.browser());
    let first =
        ["goal", "command", "purpose", "question", "one", "detail", "subject", "reason", "mail"];
    let screens: [(&str, &[&str]); 9] = [
        ("", &first),
        ("/tasks", &["landed", "subject", "failing"]),
        ("/graph", &["landed", "failing"]),
        ("/tasks/2", &["subject", "file", "line"]),
        ("/tasks/3", &["failing", "description", "reason"]),
        ("/mail", &["mail", "goal"]),
        ("/merge", &["landed", "merged"]),
        ("/members/crasher", &["output"]),
        ("/members/bob", &["command", "answer"]),
    ];
    for size in SIZES {
        let tab = sign_in(&browser, &server, size);
        for (screen, fields) in screens {
            visit(&tab, &server, screen);
            if screen == "/graph" {
                tab.await_true("!!document.querySelector('.graph')");
            }
            assert_inert(&tab, size, fields);
        }
    }
}

#[track_caller]
fn assert_inert(tab: &Tab<'_>, size: Size, fields: &[&str]) {
    for field in fields {
        tab.await_text(&format!("{field}<b>"));
    }
    let width = if size == Size::Phone { 360 } else { 1600 };
    let faults = tab.evaluate(&format!(
        "Object.entries({{
            'has injected markup': document.querySelector('#injected'),
            'scrolls sideways': document.documentElement.scrollWidth > {width},
            'lets text be reordered': {REORDERS},
        }}).filter(([, isFound]) => isFound).map(([fault]) => fault)"
    ));
    assert_eq!(faults, json!([]), "the screen with {fields:?} on a {size:?}");
    assert!(!tab.controls().contains(&String::new()), "a control has no name");
}
