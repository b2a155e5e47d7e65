//! Teams of several kinds of agent.

use super::*;

#[test]
fn all_four_finish_a_task_graph_together() {
    let world = world();
    let model = world.agents(|request| {
        let step = ["design", "build", "test", "review"].iter().position(|it| request.text.contains(&format!("STEP-{it}")));
        let name = who(request);
        match step {
            _ if name == "lead" && request.body["messages"].as_array().unwrap().iter().all(|it| it["role"] != "assistant") => ours("add_tasks", json!({ "tasks": [
                { "key": "a", "subject": "one", "description": "STEP-design", "owner": "codex" },
                { "key": "b", "subject": "two", "description": "STEP-build", "owner": "gemini", "after": ["a"] },
                { "key": "c", "subject": "three", "description": "STEP-test", "owner": "opencode", "after": ["a"] },
                { "subject": "four", "description": "STEP-review", "owner": "lead", "after": ["b", "c"] },
            ] })),
            Some(at) => ours("complete_task", json!({ "id": (at + 1).to_string(), "result": format!("made by {name}") })),
            None => Reply::text(format!("{name} is done")),
        }
    });
    world
        .paneteam(&[
            "up",
            "-d",
            "--with",
            "claude,codex,gemini,opencode",
            "--goal",
            "Ship the walrus",
        ])
        .ok();
    assert_has(&world.run("wait --timeout 110").ok(), &["lead is done"]);

    let tasks = world.tasks();
    assert_eq!(column(&tasks, "owner"), ["codex", "gemini", "opencode", "lead"]);
    assert_eq!(column(&tasks, "status"), ["completed"; 4]);
    assert_has(&heard(&model, "STEP-build").text, &["made by codex"]);
    assert_has(&heard(&model, "STEP-review").text, &["made by gemini", "made by opencode"]);
}

#[test]
fn a_list_of_agents_is_a_team_that_up_finds_again() {
    let world = world();
    world.agents(ok);
    world.run("up -d --with Codex:3").ok();
    for again in ["up -d", "up -d --with codex:3"] {
        world.run("down").ok();
        world.run(again).ok();
        let status = world.run("status --json").json();
        assert_eq!(status["team"], "project");
        assert_eq!(
            column(status["members"].as_array().unwrap(), "name"),
            ["lead", "codex", "codex-2"]
        );
    }
}

/// Each agent leads in the test of its transcript, and spawns in that of its mode.
#[test]
fn a_lead_spawns_its_own_kind_for_one_answer() {
    let world = world();
    world.agents(|request| match who(request).as_str() {
        "helper" => Reply::text("There are forty walruses."),
        _ if request.text.contains("forty") => Reply::text("Forty it is."),
        _ if request.results.is_empty() => {
            ours("spawn_teammate", json!({ "name": "helper", "prompt": "Count.", "once": true }))
        }
        _ => ok(request),
    });
    world.paneteam(&["up", "-d", "--with", "codex", "--goal", "Count the walruses"]).ok();
    assert_has(&world.finish(), &["Forty it is."]);
    assert_eq!(world.member("helper")["agent"], "codex");
}
