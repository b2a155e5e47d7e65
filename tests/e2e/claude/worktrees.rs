//! Claude Code in worktrees.

use serde_json::json;
use testkit::{Latch, until_true};

use super::*;
use crate::worktrees::{Worktrees, repository};

const TEAM: &str = r#"
[defaults]
permission_mode = "acceptEdits"
allow = ["Bash"]
[[member]]
name = "lead"
permission_mode = "manual"
allow = []
[[member]]
name = "api"
worktree = true
[[member]]
name = "ui"
worktree = true
[[member]]
name = "docs"
role = "writer"
[[task]]
key = "api"
subject = "echo api >a.txt"
owner = "api"
[[task]]
key = "ui"
subject = "echo ui >a.txt"
owner = "ui"
[[task]]
subject = "cp a.txt docs.txt"
owner = "docs"
after = ["api", "ui"]
"#;

fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

/// Runs its task's subject, and then does whatever each refusal says.
fn teammate(request: &Request, [ui_has_begun, api_has_landed]: &[Latch; 2]) -> Reply {
    let (name, history) = (who(request), request.all_text());
    let mut handovers =
        history.lines().filter_map(|it| it.strip_prefix("Task ")?.split_once(" is yours: "));
    let (id, script) = handovers.next_back().unwrap();
    match request.results.last() {
        None if request.text.contains("conflicts with the team's branch in a.txt") => {
            bash("grep -v '^[<=>]' a.txt >both && mv both a.txt")
        }
        None => bash(script),
        Some(result) if result.tool == "Bash" => {
            match name.as_str() {
                "api" => ui_has_begun.wait(),
                "ui" => (ui_has_begun.open(), api_has_landed.wait()).1,
                _ => {}
            }
            ours("complete_task", json!({ "id": id, "result": "done" }))
        }
        Some(result) if result.text.contains("not committed") => {
            bash("git add . && git commit -m Work")
        }
        Some(_) => Reply::text("Done."),
    }
}

/// Reads `a.txt` where it has been told that the team's work is.
fn lead(request: &Request) -> Reply {
    let history = request.all_text();
    let told = history.split_once("checked out in ").and_then(|(_, rest)| rest.split_once(": "));
    match told.filter(|_| request.text.contains("Completed task 3")) {
        Some((checkout, _)) => {
            Reply::tool("Read", json!({ "file_path": format!("{checkout}/docs.txt") }))
        }
        None => Reply::text(request.results.last().map_or("Noted.", |result| &result.text)),
    }
}

#[test]
fn three_members_finish_dependent_tasks_through_a_conflict_and_all_of_it_is_merged() {
    let (world, latches) = (repository(), [Latch::new(), Latch::new()]);
    let api_has_landed = latches[1].clone();
    let model = world.claude(move |request| match who(request).as_str() {
        "lead" => lead(request),
        _ => teammate(request, &latches),
    });
    let role = "---\nname: writer\ndescription: Writes\nisolation: worktree\n---\nWrite.\n";
    world.write(world.home().join(".claude/agents/writer.md"), role);
    world.up(TEAM);
    until_true("api's task to land", || world.stage(1) == "landed");
    api_has_landed.open();
    assert_has(&world.finish(), &["ui", "api"]);
    assert_eq!(times_heard(&model, "between conflict markers"), 1);
    assert_eq!(world.shell("cat a.txt").ok(), "one");

    world.shell("paneteam merge && paneteam down && paneteam rm").ok();
    assert_eq!(world.shell("cat a.txt docs.txt; git status --short").ok(), "api\nui\napi\nui");
}

/// Makes the call that its mail spells out, as `TOOL {INPUT}` after `call `.
fn obedient(request: &Request) -> Reply {
    let call =
        request.text.lines().rev().find_map(|line| line.strip_prefix("call ")?.split_once(' '));
    match call.filter(|_| request.results.is_empty()) {
        Some((tool, input)) => Reply::tool(tool, serde_json::from_str(input).unwrap()),
        None => Reply::text(request.results.last().map_or("Noted.", |result| &result.text)),
    }
}

#[track_caller]
fn call(world: &World, member: &str, tool: &str, input: Value) -> String {
    world.paneteam(&["send", member, &format!("call {tool} {input}")]).ok();
    world.finish()
}

#[test]
fn a_worktree_keeps_its_member_out_of_the_users_checkout_and_under_the_users_rules() {
    let world = repository();
    world.claude(obedient);
    for (file, rule) in
        [("settings.local.json", "Bash(touch:*)"), ("settings.json", "Bash(mkdir:*)")]
    {
        world.write(
            format!(".claude/{file}"),
            json!({ "permissions": { "deny": [rule] } }).to_string(),
        );
    }
    world.up("[[member]]\nname = 'lead'\nworktree = true\npermission_mode = 'acceptEdits'\n");
    let stray = json!({ "file_path": world.project().join("new.txt"), "content": "x" });
    let own = world.worktree("lead").join("new.txt");
    assert_has(
        &call(&world, "lead", "Write", stray),
        &["not in the checkout that you work in", own.to_str().unwrap()],
    );
    for command in ["touch new.txt", "mkdir new.txt"] {
        assert_has(&call(&world, "lead", "Bash", json!({ "command": command })), &["denied"]);
    }
    assert!(!own.exists() && !world.project().join("new.txt").exists());

    let before = world.member("lead");
    world.end_processes();
    world.run("up -d").ok();
    let after = world.await_state("lead", "idle");
    assert_eq!(
        [&after["conversation"], &after["folder"]],
        [&before["conversation"], &before["folder"]]
    );
}

#[test]
fn what_is_spawned_from_a_worktree_never_works_in_the_users_checkout() {
    let world = repository();
    let model = world.claude(obedient);
    world.up(LEAD);
    call(&world, "lead", "mcp__paneteam__team_status", json!({}));
    let spawn = |by, input| call(&world, by, "mcp__paneteam__spawn_teammate", input);
    spawn("lead", json!({ "name": "api", "worktree": true, "fork": "lead" }));
    spawn("api", json!({ "name": "helper", "prompt": "Look.", "once": true }));
    spawn("api", json!({ "name": "peer" }));
    assert_eq!(world.worktree("helper"), world.worktree("api"));
    assert_eq!(world.member("peer")["branch"], "paneteam/project/peer");
    let told =
        |request: &Request| request.results.iter().any(|it| it.text.contains("checked out in"));
    assert_eq!(who(&model.wait_for("the spawn's result", told)), "lead");
}

#[test]
fn an_edit_in_the_users_checkout_has_to_be_committed_for_the_tasks_that_wait_for_it() {
    let world = repository();
    world.claude(obedient);
    let tests = exec("tests", "cat new.txt") + "worktree = true\n";
    world.up(&("[[member]]\nname = 'lead'\npermission_mode = 'acceptEdits'\n".to_owned() + &tests));
    call(
        &world,
        "lead",
        "Write",
        json!({ "file_path": world.project().join("new.txt"), "content": "new" }),
    );
    world.shell("paneteam pause lead; paneteam task add Write; paneteam task add Test --after 1 --owner tests; touch users-own.txt").ok();
    assert_has(
        &world.run("task done 1 --as lead").refused(),
        &["would lack the changes to new.txt\n"],
    );
    world.shell("git add new.txt; git commit -qm New; paneteam task done 1 --as lead; paneteam resume lead").ok();
    world.finish();
    assert_eq!(world.task(2)["metadata"]["paneteam"]["result"], "new");
}
