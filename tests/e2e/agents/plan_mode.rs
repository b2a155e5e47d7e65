//! In plan mode the team's tools need no prompt, unless they would run gates or move a branch.

use super::*;
use crate::worktrees::{Worktrees, repository};

pub const GATE: &str = "[gates]\ntask_completed = ['echo >gated']";

/// The other agents take this step after a change of mode.
#[test]
fn claude_code_sends_mail_but_runs_no_gate_unasked() {
    let (world, model) = bob("claude", &format!("permission_mode = 'plan'\n{GATE}"), ok);
    it_sends_mail_but_runs_no_gate_unasked("claude", &world, &model);
}

pub fn it_sends_mail_but_runs_no_gate_unasked(agent: &str, world: &World, model: &Model) {
    model.start_over(|request| match request.results.first() {
        None if request.text.contains("is yours") => {
            ours("send_message", json!({ "to": "user", "text": "Found it." }))
        }
        Some(result) if result.tool.contains("send_message") => {
            ours("complete_task", json!({ "id": "1", "result": "Done." }))
        }
        _ => ok(request),
    });
    world.run("task add Look").ok();
    if agent == "claude" {
        await_need(world, &["complete_task"]);
    } else {
        model.wait_for("the refusal", |it| it.all_text().contains("would run the team's gates"));
    }
    assert_eq!(column(&world.inbox("user"), "text"), ["Found it."]);
    assert!(!world.project().join("gated").exists());
    if agent == "claude" {
        world.run("approve bob").ok();
        world.await_file("gated");
    }
}

#[test]
fn no_tool_that_changes_anything_is_read_only_or_lands_work_in_plan_mode() {
    let world = repository();
    world.agents(ok);
    world.up(&with_bob("codex", "permission_mode = 'plan'\nworktree = true"));
    world.run("down").ok();
    let mut bob = world.mcp("bob");
    let mut tools = bob.request("tools/list", json!({}))["tools"].as_array().unwrap().clone();
    tools.retain(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(column(&tools, "name"), ["list_tasks", "team_status"]);

    let id = world.begin("bob");
    bob.call("complete_task", json!({ "id": id, "result": "Only looked." })).unwrap();
    let id = world.begin("bob");
    world.commit("bob", "a.txt", "two");
    let refusal = bob.call("complete_task", json!({ "id": id, "result": "Changed." })).unwrap_err();
    assert_has(&refusal, &["plan mode", "move the team's branch"]);
    world.run(&format!("task done {id} --as bob")).ok();
    assert_eq!(world.landed("a.txt"), "two");
}
