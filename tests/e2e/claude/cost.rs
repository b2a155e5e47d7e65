//! Money, usage and a subscription's windows, as Claude Code reports them.

use std::time::Duration;

use serde_json::json;
use testkit::{Latch, until, until_true};

use super::*;

const TWO_TASKS: &str = "[[task]]\nsubject = 'a'\n[[task]]\nsubject = 'b'";

/// A budget may interrupt the call, which is then made again.
pub(super) fn completes_tasks(request: &Request) -> Reply {
    let is_due = ["Task ", "is still open"].iter().any(|words| request.text.contains(words));
    match last_handed(request).filter(|_| is_due && request.results.is_empty()) {
        Some((id, _)) => ours("complete_task", json!({ "id": id, "result": "done" })),
        None => Reply::text("ok"),
    }
}

fn set_status_line(world: &World, command: &str) {
    let line = json!({ "type": "command", "command": command, "padding": 7 });
    let settings = json!({ "statusLine": line }).to_string();
    world.write(world.home().join(".claude/settings.json"), settings);
}

fn is_cost(cost: &Value, expected: f64) -> bool {
    cost.as_f64().is_some_and(|it| (it - expected).abs() < 1e-8)
}

#[test]
fn every_response_counts_once_and_the_users_status_line_shows() {
    let world = world();
    let model = world.claude(ok);
    set_status_line(&world, r"grep -q total_cost_usd && printf '\033[31mmy own line\033[0m'");
    world.up(&teammate());
    world.await_screen("bob", "       my own line");
    assert!(world.member("bob")["cost"].is_null());
    let tell = |member: &str, text: &str| {
        world.run(&format!("send {member} {text}")).ok();
        let session = heard(&model, text).session;
        world.finish();
        session
    };
    let first = tell("bob", "first-mail");
    let price = until("a cost", || world.member("bob")["cost"].as_f64());
    let await_total = |responses: u32| {
        until_true(&format!("the cost of {responses} responses"), || {
            let team = world.run("status --json").json();
            is_cost(&team["cost"], price * f64::from(responses))
                && team["tokens"] == responses * 110
                && team["usage"]["output"] == responses * 10
        })
    };
    await_total(1);
    assert!(price > 0.0 && world.member("bob")["context"].is_u64());

    // A command may come before the status line has reported the response.
    let commands = ["/clear", "/clear", &format!("/resume {first}"), "/branch"];
    for (responses, command) in (2..).zip(commands) {
        let before = world.member("bob")["conversation"].clone();
        type_line(&world, "bob", command);
        until_true("another conversation", || world.member("bob")["conversation"] != before);
        tell("bob", &format!("mail-{responses}"));
    }
    await_total(5);

    // From here on, the user's command hangs.
    set_status_line(&world, "sleep 9999");
    world.run("down").ok();
    world.up(&format!("cost_budget = 20\n{}", teammate()));
    tell("bob", "after-restart");
    await_total(6);
    let bob = world.member("bob");
    kill_process(&bob["pid"]);
    world.await_comeback(&bob);
    tell("bob", "after-crash");
    await_total(7);
    world.run("spawn copy --fork bob").ok();
    tell("copy", "to-the-fork");
    await_total(8);
    assert!(is_cost(&world.member("copy")["cost"], price));
    assert!(is_cost(&world.run("report --json").json()["cost"], 8.0 * price));
    assert_has(&world.run("status").ok(), &["CACHE READ", "Cost: $0.00"]);
    assert_has(&world.run("report").ok(), &["## Cost", r"| The team | \$0.00"]);

    // A subagent's response counts while the subagent is still at work.
    let subagent =
        json!({ "description": "look", "prompt": "sub-job", "run_in_background": false });
    let file = world.project().join("paneteam.toml");
    model.start_over(move |request| match request.text.contains("delegate-it") {
        true => Reply::tool("Agent", subagent.clone()),
        false if request.results.is_empty() => Reply::tool("Read", json!({ "file_path": file })),
        false => {
            Latch::new().wait();
            ok(request)
        }
    });
    world.run("send bob delegate-it").ok();
    await_total(10);
}

#[test]
fn the_cost_budget_stops_the_team_and_each_task_has_its_own_cost() {
    let world = world();
    let model = world.claude(completes_tasks);
    set_status_line(&world, "exit 1");
    world.up(&format!("cost_budget = 0.0001\n{}{TWO_TASKS}", teammate()));
    let wait = world.run("wait");
    assert!(wait.code == 3 && wait.stderr.contains("cost budget is spent"), "{wait}");
    assert_eq!(times_heard(&model, "Task 2 is yours"), 0);
    assert_has(&world.run("resume").refused(), &["raise cost_budget"]);
    assert_has(&world.run("spawn cy --agent codex").refused(), &["cannot cover cy"]);

    world.up(&format!("{}{TWO_TASKS}\n[[task]]\nsubject = 'c'", teammate()));
    world.run("resume").ok();
    world.finish();
    until_true("each task's cost to follow from its tokens", || {
        let team = world.run("status --json").json();
        let price = team["cost"].as_f64().unwrap() / team["tokens"].as_f64().unwrap();
        (1..=3).map(|id| world.task(id)["metadata"]["paneteam"].clone()).all(|task| {
            task["tokens"].as_f64().is_some_and(|it| is_cost(&task["cost"], price * it))
        })
    });
    assert_has(&world.run("task show 3").ok(), &["Cost: $0.00"]);
}

#[test]
fn past_the_plan_limit_no_member_gets_a_task_until_the_reset() {
    let world = world();
    let model = world.claude(completes_tasks);
    world.subscribe();
    world.up(&format!("plan_limit = 85\n{}{}", teammate(), LEAD.replace("lead", "carol")));
    world.finish();
    world.report_plan([(0.9, Duration::from_secs(8)), (0.4, Duration::from_hours(72))]);
    world.run("send bob hello").ok();
    let plan = until("the windows", || {
        Some(world.member("carol")["plan"].clone()).filter(Value::is_object)
    });
    assert_eq!([&plan["five_hour"]["used"], &plan["seven_day"]["used"]], [90, 40]);
    world.run("task add a").ok();
    assert_has(
        &world.run("status").ok(),
        &["90% of 5 hours until", "40% of 7 days until", "carol: `plan_limit` is reached"],
    );
    assert_has(&world.run("task claim --as carol").refused(), &["plan_limit"]);
    heard(&model, "Task 1 is yours");
    assert!(world.member("carol")["plan"]["five_hour"].is_null());
    world.finish();
}
