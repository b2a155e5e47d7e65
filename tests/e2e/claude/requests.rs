//! How many requests a job takes, and what is in them.

use serde_json::json;
use testkit::Latch;

use super::*;
use crate::worktrees::{Worktrees, repository};

const TEAM: &str = r#"
goal = "Count the walruses"
[gates]
task_completed = ["test -e a.txt"]
[defaults]
permission_mode = "acceptEdits"
[[member]]
name = "lead"
[[member]]
name = "w"
count = 2
worktree = true
"#;

/// Makes one call of its own, and then completes its task.
fn worker(request: &Request) -> Reply {
    match (last_handed(request), request.results.last()) {
        (Some(_), None) => Reply::tool("Bash", json!({ "command": "ls" })),
        (Some((id, _)), Some(result)) if result.tool == "Bash" => {
            ours("complete_task", json!({ "id": id, "result": format!("result {id}") }))
        }
        _ => Reply::text("This request was only for bookkeeping."),
    }
}

#[test]
fn a_job_takes_no_request_for_bookkeeping_and_wakes_the_lead_only_to_decide() {
    let (world, has_heard) = (repository(), Latch::new());
    let latch = has_heard.clone();
    let model = world.claude(move |request| match who(request).as_str() {
        "lead" if request.text.contains("Count the walruses") => {
            let keys = ["a", "b", "c", "d"];
            let mut tasks = Vec::from(keys.map(|key| json!({ "subject": "part", "key": key })));
            tasks.push(json!({ "subject": "last", "after": keys }));
            ours("add_tasks", json!({ "tasks": tasks }))
        }
        "lead" if request.text.contains("A further goal") => {
            let tasks = json!([{ "subject": "soon", "wake_lead": true }, { "subject": "held" }]);
            ours("add_tasks", json!({ "tasks": tasks }))
        }
        "lead" => ok(request),
        _ if request.text.contains("is yours: held") => (latch.wait(), worker(request)).1,
        _ => worker(request),
    });
    world.up(TEAM);
    world.finish();

    let (lead, workers): (Vec<_>, Vec<_>) =
        model.requests().into_iter().partition(|request| who(request) == "lead");
    assert_eq!((lead.len(), workers.len()), (3, 10));
    let opening = lead[0].all_text();
    assert_has(
        &opening,
        &["test -e a.txt", "checked out in", "`paneteam merge`", "To ask the user"],
    );
    assert_eq!(opening.matches("Count the walruses").count(), 1);
    assert!(!opening.contains("not typed by your user") && !opening.contains("plugin sent"));
    assert!(lead[0].tools().iter().any(|tool| tool.ends_with("add_tasks")));
    assert_eq!(lead[2].text.matches("Completed task").count(), 5);

    // The first block of the system prompt is outside the cache.
    let start = |it: &Request| {
        (it.body["tools"].clone(), it.body["system"].as_array().unwrap()[1..].to_vec())
    };
    assert!(workers.iter().all(|request| start(request) == start(&workers[0])));
    let has = |request: &Request, tool: &str| request.tools().iter().any(|it| it == tool);
    for tool in ["Workflow", "ListAgents", "ScheduleWakeup", "ReportFindings"] {
        assert_eq!([has(&lead[0], tool), has(&workers[0], tool)], [true, false], "{tool}");
    }
    assert_eq!(["Edit", "Skill", "Agent"].map(|it| has(&workers[0], it)), [true, true, false]);
    assert_has(
        &workers[9].all_text(),
        &["\nAgent\nAskUserQuestion\n", "- dataviz\n", "- simplify: "],
    );

    world.paneteam(&["up", "-d", "--continue", "--goal", "A further goal"]).ok();
    assert!(!heard(&model, "A further goal").text.contains("not typed by your user"));
    assert!(!heard(&model, "Completed task 6").text.contains("Completed task 7"));
    has_heard.open();
    world.finish();
    assert_eq!(times_heard(&model, "Completed task 7"), 1);
}

#[test]
fn a_turn_goes_on_after_its_task_for_a_stop_hook_or_for_mail_that_it_has_to_answer() {
    let (world, has_mail) = (world(), Latch::new());
    let latch = has_mail.clone();
    let model = world.claude(move |request| {
        if request.text.contains("is yours: asked") {
            latch.wait();
        }
        match request.results.last() {
            Some(result) if result.tool != "Bash" => Reply::text("A closing answer."),
            _ => worker(request),
        }
    });
    world.up(&teammate());
    world.run("task add asked").ok();
    heard(&model, "is yours: asked");
    world.run("send bob --as lead Why?").ok();
    world.paneteam(&["task", "edit", "1", "--subject", "reworded"]).ok();
    world.await_screen("bob", "Why?");
    has_mail.open();
    world.finish();

    heard(&model, "It now reads: reworded");

    let hook = json!({ "type": "command", "command": "echo stopped >stopped" });
    world.write(
        ".claude/settings.json",
        json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string(),
    );
    world.shell("paneteam restart bob && paneteam task add plain").ok();
    world.finish();
    world.await_file("stopped");
    let notices = world.mail_to("lead");
    assert_eq!(column(&notices, "text").concat().matches("A closing answer.").count(), 2);
}

#[test]
fn the_prompt_of_a_member_in_a_worktree_is_a_task_whose_work_lands() {
    let world = repository();
    let model = world.claude(|request| match request.results.last() {
        None => Reply::tool("Bash", json!({ "command": "echo two >a.txt" })),
        Some(_) => worker(request),
    });
    world.up(&format!("[defaults]\nallow = ['Bash']\n{}{}", sleepers(&["first"]), LEAD));
    world.paneteam(&["spawn", "bob", "--worktree", "--prompt", "Change a.txt\nMake it two."]).ok();
    world.finish();
    assert_eq!(world.landed("a.txt"), "two");
    let requests = model.requests();
    assert_eq!((requests.len(), requests[0].all_text().matches("Make it two.").count()), (2, 1));
    assert_eq!(world.task(1)["subject"], "Change a.txt");
}
