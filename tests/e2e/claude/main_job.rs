//! The main job, from `up` to `down`.

use serde_json::json;
use testkit::{Latch, until};

use super::*;

const TEAM: &str = r#"
goal = "Add refunds"
[[member]]
name = "lead"
[[member]]
name = "alice"
[[member]]
name = "bob"
[[member]]
name = "carol"
"#;

fn lead(request: &Request) -> Reply {
    let results = request.all_text().matches("Completed task").count();
    match request.text.contains("from user]") {
        true => ours(
            "add_tasks",
            json!({ "tasks": [
            { "key": "schema", "subject": "schema" },
            { "key": "api", "subject": "api", "after": ["schema"] },
            { "key": "ui", "subject": "ui", "after": ["schema"] },
            { "subject": "release", "after": ["api", "ui"] },
        ] }),
        ),
        false => Reply::text(format!("{results} of 4 are in")),
    }
}

/// Tells the next teammate round the table what it has started, then completes it.
fn worker(name: &str, request: &Request, halfway: &Latch) -> Reply {
    let history = request.all_text();
    let handover = history
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("Task ")?.split_once(" is yours: "));
    let Some((id, subject)) = handover else { return Reply::text("Noted.") };
    match request.results.last().map(|result| result.tool.trim_start_matches("mcp__paneteam__")) {
        None if request.text.contains("is yours") => {
            let next = ["alice", "bob", "carol", "alice"]
                .into_iter()
                .skip_while(|other| *other != name)
                .nth(1);
            ours(
                "send_message",
                json!({ "to": next, "text": format!("{name} has started {subject}") }),
            )
        }
        Some("send_message") => {
            if subject != "schema" {
                halfway.wait();
            }
            ours("complete_task", json!({ "id": id, "result": format!("result of {subject}") }))
        }
        _ => Reply::text("Noted."),
    }
}

#[test]
fn a_lead_and_three_teammates_finish_a_goal_across_a_detach() {
    let (world, halfway) = (world(), Latch::new());
    let held = halfway.clone();
    let model = world.claude(move |request| match who(request).as_str() {
        "lead" => lead(request),
        name => worker(name, request, &held),
    });
    world.write("paneteam.toml", TEAM);
    let labels = ["─ lead ─", "─ alice ─", "─ bob ─", "─ carol ─"];

    let terminal = world.terminal(160, 48, &["paneteam", "up"]);
    labels.iter().for_each(|label| await_shown(&terminal, label));
    for subject in ["api", "ui"] {
        assert_has(&heard(&model, &format!("is yours: {subject}")).text, &["result of schema"]);
    }
    assert_eq!(
        column(&world.tasks(), "status"),
        ["completed", "in_progress", "in_progress", "pending"]
    );

    terminal.keys(&["C-b", "d"]);
    assert_eq!(until("the detach", || terminal.exit_code()), 0);
    halfway.open();
    assert_has(&heard(&model, "is yours: release").text, &["result of api", "result of ui"]);

    let terminal = world.terminal(160, 48, &["paneteam", "attach"]);
    labels.iter().for_each(|label| await_shown(&terminal, label));
    assert_eq!(world.finish(), "4 of 4 are in");
    await_shown(&terminal, "4 of 4 are in");

    for task in world.tasks() {
        let (subject, owner) = (task["subject"].as_str().unwrap(), task["owner"].as_str().unwrap());
        // The lead is woken once, for all of them.
        let report = heard(&model, "Completed task 4");
        assert_eq!(who(&report), "lead");
        assert_has(&report.text, &[&format!("({subject}): result of {subject}")]);

        let greeting = format!("{owner} has started {subject}");
        assert!(![owner, "lead"].contains(&who(&heard(&model, &greeting)).as_str()));
        assert_eq!(times_heard(&model, &greeting), 1);
    }
    assert!(
        model.requests().iter().flat_map(|request| &request.results).all(|result| !result.is_error)
    );

    world.run("down").ok();
    assert_eq!(until("attach to return", || terminal.exit_code()), 0);
    assert_eq!(world.processes(), []);
    assert_eq!(world.shell("ls -A").ok(), "paneteam.toml");
}
