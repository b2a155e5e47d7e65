//! The real agents on another host.

use serde_json::json;
use testkit::{Latch, Reply};

use super::*;
use crate::agents::agent_keys;
use crate::claude::{heard, ok, ours};

#[test]
fn claude_code_works_there_and_returns_in_its_conversation_after_a_cut_and_a_reboot() {
    let (world, never) = (repository(), Latch::new());
    let model = world.claude(move |request| match request.results.last() {
        _ if request.text.contains("FINISH") => {
            ours("complete_task", json!({ "id": "1", "result": "Blue." }))
        }
        _ if request.text.contains("started again") => ok(request),
        None if request.text.contains("is yours") => {
            Reply::tool("Write", json!({ "file_path": "new", "content": "blue" }))
        }
        Some(result) if result.tool == "Write" => {
            Reply::tool("Bash", json!({ "command": "hostname >~/asked" }))
        }
        Some(result) if result.tool == "Bash" => (never.wait(), ok(request)).1,
        _ => ok(request),
    });
    let mut host = world.host("box", "sh");
    world.script("claude", "exit 127");
    let bob =
        "[[member]]\nname = 'bob'\nhost = 'box'\npermission_mode = 'acceptEdits'\nnudge = false\n";
    world.up(&(gate("grep -q blue new") + &sleepers(&["lead"]) + bob));
    await_reason(&world, "bob", &["trust the folder"]);
    world.await_screen("bob", "Yes, I trust");
    let is_chosen = || world.screen(world.pane("bob")).contains("❯ Yes, I trust");
    testkit::insist(
        "Yes to be chosen",
        std::time::Duration::from_secs(1),
        || world.press("bob", &["Down"]),
        is_chosen,
    );
    world.press("bob", &["Enter"]);
    world.await_state("bob", "idle");
    world.run("task add Paint").ok();

    assert_has(
        &heard(&model, "Task 1 is yours").all_text(),
        &["You are bob", "worktree of your own", "/.far/"],
    );
    await_reason(&world, "bob", &["permission prompt", "hostname"]);
    world.run("approve bob").ok();
    assert_eq!(await_far_file(&host, "asked"), "box\n");
    model.wait_for("the command's result", |it| it.results.iter().any(|it| it.tool == "Bash"));
    let before = world.member("bob");
    host.network.cut();
    assert_has(&heard(&model, "started again").all_text(), &["Task 1 is yours"]);
    let between = world.await_state("bob", "idle");
    host.reboot();
    world.await_comeback(&between);

    world.run("send bob FINISH").ok();
    until_true("the task to land", || world.task(1)["status"] == "completed");
    assert_eq!(world.landed("new"), "blue");
    until_true("its cost", || world.member("bob")["cost"].is_f64());
    assert_eq!(world.member("bob")["conversation"], before["conversation"]);
    world.run("down").ok();
    assert_has(&world.run("transcript bob").ok(), &["Paint", "hostname >~/asked", "FINISH"]);
    assert!(!world.processes().iter().any(|it| it.command.contains("claude")));
}

/// Each adapter runs there unchanged. `PANETEAM_AGENTS` names others to try.
#[test]
fn another_agent_is_typed_to_there_and_its_loop_is_stopped() {
    for agent in std::env::var("PANETEAM_AGENTS").unwrap_or("gemini".into()).split(',') {
        println!("agent: {agent}");
        let world = repository();
        let model = world.agents(|request| match request.results.last() {
            None => Reply::tool("Bash", json!({ "command": "hostname >>a.txt" })),
            Some(it) if it.tool.contains("complete_task") => ok(request),
            Some(_) => ours("complete_task", json!({ "id": "1", "result": "Made." })),
        });
        let root = world.root().display().to_string();
        world.write(
            world.home().join(".gemini/trustedFolders.json"),
            json!({ &root: "TRUST_FOLDER" }).to_string(),
        );
        let trust = json!({ "trustedFolders": [root], "appTipShown": true });
        world.write(world.home().join(".copilot/config.json"), trust.to_string());
        let _host = world.host("box", "sh");
        let keys =
            format!("{}\nhost = 'box'\npermission_mode = 'bypassPermissions'", agent_keys(agent));
        world.up(&format!(
            "max_repeats = 2\n{}[[member]]\nname = 'bob'\n{keys}",
            sleepers(&["lead"])
        ));
        world.await_state("bob", "idle");
        world.run("task add Make").ok();
        world.finish();
        assert_eq!(world.landed("a.txt"), "one\nbox");

        model.start_over(|_| ours("list_tasks", json!({})));
        world.run("send bob Look").ok();
        heard(&model, "You have kept repeating");
    }
}
