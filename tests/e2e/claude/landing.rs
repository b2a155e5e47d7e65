//! Claude Code ends its turn while its task is gated, and hears of the task again only if it is refused.

use serde_json::json;

use super::*;
use crate::worktrees::{HOLD, Worktrees, gate, repository};

/// Writes `first.new`, or `mended.new` after a refusal, and completes task 1 without a commit.
fn writer(request: &Request) -> Reply {
    let write = |name| Reply::tool("Write", json!({ "file_path": name, "content": "new\n" }));
    match request.results.last() {
        None if request.text.contains("stays open") => write("mended.new"),
        None => write("first.new"),
        Some(result) if result.tool == "Write" => {
            ours("complete_task", json!({ "id": "1", "result": "the-result" }))
        }
        Some(_) => Reply::text("the-answer"),
    }
}

const BOB: &str = "[[member]]\nname = 'bob'\nworktree = true\npermission_mode = 'acceptEdits'\n";

#[test]
fn what_it_has_written_lands_with_no_further_request_and_the_lead_hears_of_it_once() {
    let world = repository();
    let model = world.claude(writer);
    world.up(&(gate(HOLD) + &sleepers(&["lead"]) + BOB));
    world.run("task add Write --owner bob").ok();
    assert_eq!(world.await_runs(1), ["bob: first.new"]);
    world.await_state("bob", "idle");
    assert_eq!(world.run("wait --timeout 0").code, 124);
    assert_eq!(world.mail_to("lead").len(), 0);
    world.let_go();
    world.finish();
    assert_eq!((model.requests().len(), world.landed_files()), (2, "first.new".into()));
    let [report] = &world.mail_to("lead")[..] else { panic!("the lead is told once") };
    assert_has(report["text"].as_str().unwrap(), &["Completed task 1", "the-result"]);
}

#[test]
fn a_helper_stays_for_its_verdict_and_mends_what_is_refused() {
    let world = repository();
    let model = world.claude(writer);
    let gate = gate(&format!("{HOLD}; test -e mended.new || {{ echo mend-it; false; }}"));
    world.up(&(gate + &sleepers(&["lead"])));
    world.run("task add Write").ok();
    world
        .run("spawn bob --once --worktree --agent claude --permission-mode acceptEdits --task 1")
        .ok();
    world.await_runs(1);
    world.await_state("bob", "idle");
    world.let_go();
    assert_has(&heard(&model, "stays open").text, &["mend-it"]);
    world.await_state("bob", "stopped");
    assert_eq!(world.landed_files(), "first.new mended.new");
}
