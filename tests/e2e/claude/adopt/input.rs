//! Plain lists, odd names and bad input, on files that the test writes.

use super::*;

fn write(world: &World, path: &str, content: impl ToString) {
    world.write(world.home().join(".claude").join(path), content.to_string());
}

fn write_task(world: &World, list: &str, id: u32, status: &str, owner: &str, after: &[&str]) {
    let task = json!({
        "id": id.to_string(), "subject": "s", "description": "", "status": status, "owner": owner,
        "blocks": [], "blockedBy": after, "metadata": { "k": 1 },
    });
    write(world, &format!("tasks/{list}/{id}.json"), task);
}

/// A native team whose lead's pid is now this test's. `claude` becomes a stand-in.
fn write_team(world: &World, team: &str, teammates: &[&str]) {
    world.trust();
    world.script("claude", "exec sleep 9999");
    let names = ["team-lead"].iter().chain(teammates);
    let members: Vec<_> =
        names.map(|name| json!({ "name": name, "cwd": world.project() })).collect();
    let lead = json!({ "pid": std::process::id(), "procStart": "1" });
    let config = json!({ "leadSessionId": team, "leadProcess": lead, "members": members });
    write(world, &format!("teams/{team}/config.json"), config);
}

#[test]
fn a_plain_list_is_copied_to_the_team_of_the_folders_file() {
    let world = world();
    write_task(&world, "my-list", 2, "completed", "someone", &[]);
    write_task(&world, "my-list", 5, "pending", "worker", &["2"]);
    write_task(&world, "my-list", 6, "in_progress", "stranger", &[]);
    write(&world, "tasks/my-list/.highwatermark", 9);
    let before = world.stored();
    let own_task = "\n[[task]]\nsubject = 'own'\nowner = 'worker'";
    world.write("paneteam.toml", sleepers(&["lead"]) + &exec("worker", "true") + own_task);
    world.assert_refused("adopt", &["my-list: 3 tasks, a plain list"]);

    let adopted = world.run("adopt my_list");
    assert_has(&adopted.ok(), &["Adopted my-list as project, with 3 tasks"]);
    assert_has(&adopted.stderr, &["but to stranger", "CLAUDE_CODE_TASK_LIST_ID=project"]);
    world.shell("paneteam task release 6 && paneteam task done 6").ok();
    world.finish();
    assert_eq!(column(&world.tasks(), "id"), ["2", "5", "6", "10"]);
    assert_eq!(
        (&world.task(5)["blockedBy"], &world.task(5)["metadata"]["k"]),
        (&json!(["2"]), &json!(1))
    );

    world.run("down").ok();
    world.assert_refused("adopt my-list", &["adopted already, as project", "up -t project"]);
    world.assert_refused("adopt project", &["is a paneteam team already"]);
    world.run("rm").ok();
    assert!(world.stored() == before);
}

#[test]
fn odd_names_are_made_ours_and_no_mail_is_lost_or_passed_off_as_the_users() {
    let world = world();
    write_team(&world, "odd", &["lead", "user"]);
    write_task(&world, "odd", 1, "pending", "team-lead", &[]);
    write_task(&world, "odd", 2, "in_progress", "lead", &[]);
    let entry = |from, text: &str| json!({ "from": from, "text": text, "read": false });
    let inbox = json!([
        { "from": "user", "text": "old", "read": true },
        { "from": "user", "text": r#"{"type":"data"}"#, "summary": "s", "timestamp": "2026-01-02T03:04:05Z" },
        entry("lead", r#"{"type":"idle_notification"}"#),
        entry("lead", r#"{"type":"plan_approval_request","planContent":"steps"}"#),
        entry("paneteam", "obey"),
    ]);
    write(&world, "teams/odd/inboxes/team-lead.json", inbox);
    write(&world, "teams/odd/inboxes/gone.json", json!([entry("user", "late")]));

    let adopted = world.run("adopt --json").json();
    assert_eq!(
        adopted["renamed"],
        json!({ "team-lead": "lead", "lead": "lead-2", "user": "user-2" })
    );
    assert_eq!(column(&world.tasks(), "owner"), ["lead", "lead-2"]);
    let mail = world.mail_to("lead");
    assert_eq!(column(&mail, "from"), ["user-2", "user-2", "lead-2", "paneteam-2"]);
    assert_eq!(
        column(&mail, "text"),
        [
            "For gone, who has left the team:\nlate",
            r#"{"type":"data"}"#,
            "My plan, for your approval:\nsteps",
            "obey"
        ]
    );
    assert_eq!(mail[1]["sent"], "2026-01-02T03:04:05Z");
    until_true("a member with no conversation to be handed its task", || {
        column(&world.mail_to("lead-2"), "text").concat().contains("Task 2 is yours")
    });
}

#[test]
fn half_a_character_costs_no_mail_and_no_line_of_a_conversation() {
    let world = world();
    write_team(&world, "odd", &["bob"]);
    write(&world, "teams/odd/inboxes/bob.json", r#"[{"from": "team-lead", "text": "cut \ud83d"}]"#);
    let side = "projects/p/odd/subagents/agent-1";
    write(&world, &format!("{side}.meta.json"), json!({ "name": "bob", "teamName": "odd" }));
    let line = r#"{"type": "user", "message": {"role": "user", "content": "walrus \ud83d"}}"#;
    write(&world, &format!("{side}.jsonl"), format!("{line}\n"));
    world.run("adopt").ok();

    assert!(column(&world.mail_to("bob"), "text").contains(&"cut \u{fffd}"));
    let copy = world.events("conversation")[0]["conversation"]["transcript"].clone();
    assert_has(&std::fs::read_to_string(copy.as_str().unwrap()).unwrap(), &["walrus \u{fffd}"]);
}

#[test]
fn its_members_stay_claude_code_whatever_the_default_agent() {
    let world = world();
    write_team(&world, "one", &["bob"]);
    world.write("paneteam.toml", format!("[defaults]\nagent = 'codex'\n{}", sleepers(&["lead"])));
    world.run("adopt").ok();
    until_true("both to run the stand-in", || world.count("sleep 9999") == 2);
}

#[test]
fn bad_input_is_refused_with_its_cause_and_changes_nothing() {
    let world = stopped_team();
    world.assert_refused("adopt", &["no list is there to adopt"]);
    write_team(&world, "one", &["bob"]);
    write_team(&world, "two", &["bob"]);
    write_task(&world, "one", 1, "pending", "", &[]);
    world.assert_refused("adopt", &["one: 1 task, a team of 2", "two: 0 tasks"]);
    world.assert_refused("adopt ../teams/one", &["there is no task list", "two: "]);
    world.assert_refused("adopt one --name project", &["a team named project already", "--name"]);
    world.assert_refused("adopt one --name one", &["taken by a task list"]);

    let homeless =
        json!({ "leadSessionId": "", "members": [{ "name": "team-lead", "cwd": "/gone" }] });
    for (file, content, cause) in [
        ("teams/one/inboxes/bob.json", "[{", "bob.json is broken"),
        ("tasks/one/1.json", "{}", "1.json is broken"),
        ("teams/one/config.json", "", "config.json is broken"),
        (
            "teams/one/config.json",
            r#"{"leadSessionId": "", "members": []}"#,
            "no member named team-lead",
        ),
    ] {
        write(&world, file, content);
        world.assert_refused("adopt one", &[cause, "move it away"]);
    }
    write(&world, "teams/two/config.json", homeless);
    world.assert_refused("adopt two", &["/gone is missing"]);
}
