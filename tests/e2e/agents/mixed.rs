//! Teams of several kinds of agent.

use testkit::Latch;

use super::*;
use crate::claude::last_handed;
use crate::worktrees::{Worktrees, gate, repository};

#[test]
fn a_lead_plans_a_task_graph_that_other_vendors_finish() {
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
fn four_vendors_finish_dependent_tasks_in_worktrees_across_a_kill_of_everything() {
    const AGENTS: [&str; 4] = ["claude", "codex", "pi", "copilot"];
    let (world, never) = (repository(), Latch::new());
    let model = world.agents(move |request| {
        let Some((id, subject)) = last_handed(request) else { return ok(request) };
        match request.results.last() {
            _ if request.text.contains("is yours: Second")
                && !request.text.contains("started again") =>
            {
                (never.wait(), ok(request)).1
            }
            None => Reply::tool(
                "Write",
                json!({ "file_path": format!("{id}.new"), "content": subject }),
            ),
            Some(result) if result.tool.contains("complete_task") => ok(request),
            Some(_) => ours("complete_task", json!({ "id": id, "result": "written" })),
        }
    });
    let keys = "worktree = true\ncontext = 'keep'\npermission_mode = 'acceptEdits'";
    let members = AGENTS.map(|it| format!("[[member]]\nname = '{it}'\nagent = '{it}'\n{keys}\n"));
    // A second task passes only on top of all the first ones.
    let check = gate("! grep -q Second *.new || test $(grep -l First *.new | wc -l) = 4");
    // Until its hook is trusted, a new file of Codex's has to be committed, which its sandbox forbids.
    world.shell("touch 2.new 6.new && git add . && git commit -qm Files").ok();
    world.up(&(check + &sleepers(&["lead"]) + &members.concat()));
    for (subject, after) in [("First", ""), ("Second", "--after 1,2,3,4")] {
        for agent in AGENTS {
            world.run(&format!("task add {subject}-of-{agent} --owner {agent} {after}")).ok();
        }
    }
    let conversations =
        || AGENTS.map(|it| world.member(it)["conversation"].as_str().unwrap().to_owned());
    for agent in AGENTS {
        heard(&model, &format!("is yours: Second-of-{agent}"));
        world.await_state(agent, "working");
    }
    let before = conversations();

    world.end_processes();
    world.run("up -d").ok();
    world.finish();

    assert_eq!(conversations(), before);
    for agent in AGENTS {
        let last = model.requests().into_iter().rfind(|it| who(it) == agent).unwrap();
        assert_has(&last.all_text(), &[&format!("is yours: First-of-{agent}"), "started again"]);
    }
    assert_eq!(
        world.landed_files(),
        Vec::from_iter((1..=8).map(|id| format!("{id}.new"))).join(" ")
    );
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
