//! The MCP server, spoken to directly.

use serde_json::json;

use crate::support::*;

#[test]
fn it_lists_its_tools_and_ends_with_its_input() {
    let world = stopped_team();
    let mut client = world.mcp("lead");
    let tools = client.request("tools/list", json!({}));
    assert_eq!(
        column(tools["tools"].as_array().unwrap(), "name"),
        [
            "add_tasks",
            "claim_task",
            "complete_task",
            "list_tasks",
            "read_inbox",
            "send_message",
            "spawn_teammate",
            "stop_teammate",
            "team_status",
            "update_task",
        ]
    );
    assert!(client.hang_up());
}

#[test]
fn tasks_are_added_all_or_none_and_worked_through() {
    let world = stopped_team();
    let [mut lead, mut bob] = ["lead", "bob"].map(|name| world.mcp(name));
    for (bad, cause) in [
        (json!({ "subject": "b", "after": ["a", "b"], "key": "b" }), "cycle"),
        (json!({ "subject": "b", "owner": "bobb" }), "did you mean `bob`"),
    ] {
        assert_has(
            &lead
                .call("add_tasks", json!({ "tasks": [{ "subject": "a", "key": "a" }, bad] }))
                .unwrap_err(),
            &[cause],
        );
    }
    assert_has(&lead.call("list_tasks", json!({})).unwrap(), &["no tasks"]);
    lead.call("add_tasks", json!({ "tasks": [{ "subject": "test", "after": ["build"] }, { "subject": "build", "key": "build" }] })).unwrap();
    lead.call("add_tasks", json!({ "tasks": [{ "subject": "ship", "after": ["build", 1] }] }))
        .unwrap();
    assert_eq!(
        lead.call("list_tasks", json!({})).unwrap(),
        "1 [blocked by 2] test\n2 [ready] build\n3 [blocked by 1, 2] ship"
    );

    assert_has(&bob.call("claim_task", json!({ "id": 1 })).unwrap_err(), &["blocked by task 2"]);
    assert_has(&bob.call("claim_task", json!({})).unwrap(), &["Task 2 is yours"]);
    bob.call("complete_task", json!({ "id": "2", "result": "it builds" })).unwrap();
    assert_has(&bob.call("claim_task", json!({})).unwrap(), &["Task 1 is yours", "it builds"]);
    bob.call("update_task", json!({ "id": "1", "action": "fail", "reason": "flaky" })).unwrap();
    assert_has(&lead.call("team_status", json!({})).unwrap(), &["1 of 3 completed", "1 failed"]);
    lead.call("update_task", json!({ "id": "1", "action": "retry" })).unwrap();
    bob.call("update_task", json!({ "id": "1", "action": "release" })).unwrap();
    lead.call("update_task", json!({ "id": "1", "action": "assign", "owner": "alice" })).unwrap();
    assert_eq!(world.task(1)["owner"], "alice");
}

#[test]
fn mail_is_sent_and_a_long_message_is_read_in_pages() {
    let world = stopped_team();
    let [mut lead, mut bob] = ["lead", "bob"].map(|name| world.mcp(name));
    assert_has(
        &lead.call("send_message", json!({ "to": "bbo", "text": "x" })).unwrap_err(),
        &["lead, alice, bob"],
    );
    let text = format!("{}END", "x".repeat(40_000));
    assert_has(
        &lead.call("send_message", json!({ "to": "bob", "text": text })).unwrap(),
        &["Queued m1 for bob, who is down"],
    );
    assert_has(&bob.call("read_inbox", json!({})).unwrap(), &["m1 from lead", "offset 40000"]);
    assert_eq!(
        bob.call("read_inbox", json!({ "id": "m1", "offset": 40_000 })).unwrap(),
        "m1 from lead:\n  END\n"
    );
    assert_has(&bob.call("read_inbox", json!({})).unwrap(), &["No unread mail"]);
    assert_has(
        &lead.call("read_inbox", json!({ "id": "m1" })).unwrap(),
        &["m1 to bob is delivered"],
    );
    assert_has(
        &world.mcp("alice").call("read_inbox", json!({ "id": "m1" })).unwrap_err(),
        &["no message m1"],
    );
}

#[test]
fn tasks_are_edited_and_removed_and_a_member_can_wait_for_another() {
    let world = stopped_team();
    let [mut lead, mut bob] = ["lead", "bob"].map(|name| world.mcp(name));
    world.shell("for name in a b c; do paneteam task add $name; done").ok();
    let mut update = |call| lead.call("update_task", call);
    assert_has(
        &update(json!({ "id": 1, "action": "edit" })).unwrap_err(),
        &["something to change"],
    );
    update(
        json!({ "id": 1, "action": "edit", "subject": "A", "description": "All", "priority": 2 }),
    )
    .unwrap();
    let remove = json!({ "id": 3, "action": "remove" });
    assert_has(&bob.call("update_task", remove.clone()).unwrap_err(), &["only the lead"]);
    update(remove).unwrap();
    assert_has(&bob.call("claim_task", json!({})).unwrap(), &["Task 1 is yours: A\n\nAll"]);

    let wait = json!({ "id": 1, "action": "edit", "after": [2] });
    assert_has(&update(wait.clone()).unwrap_err(), &["already been started"]);
    assert_has(&bob.call("update_task", wait).unwrap(), &["Put back task 1"]);
    let list = bob.call("list_tasks", json!({})).unwrap();
    assert_eq!(list, "1 [blocked by 2, bob] A\n2 [ready] b");
    assert_eq!(
        column(&world.mail_to("lead"), "text"),
        ["Put back task 1 (A), to wait for task 2."]
    );
}
