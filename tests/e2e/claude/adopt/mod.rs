//! Taking over teams that the real Claude Code has made.

mod input;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use testkit::{Latch, until, until_true};

use super::*;

const TAKEN_OVER: &str = "paneteam now runs the team";

/// Every file of native teams and their lists.
fn native_files(world: &World) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = world.stored();
    let is_native = |path: &str| path.contains("/teams/") || path.contains("/tasks/session-");
    files.retain(|path, _| is_native(&path.to_string_lossy()));
    files
}

/// A native team's file whose path ends like this.
fn native_file(world: &World, name: &str) -> Option<Value> {
    let (_, bytes) = native_files(world).into_iter().find(|(path, _)| path.ends_with(name))?;
    serde_json::from_slice(&bytes).ok()
}

fn await_saved(world: &World, text: &str) {
    until_true(&format!("a transcript with {text:?}"), || {
        let holds = |bytes| String::from_utf8_lossy(bytes).contains(text);
        world.stored().iter().any(|(path, bytes)| {
            path.extension().is_some_and(|it| it == "jsonl") && holds(bytes.as_slice())
        })
    });
}

fn end(world: &World, pid: &Value) {
    kill_process(pid);
    until_true("it to be gone", || !world.is_running(pid));
}

/// Has a real lead make two tasks, the second after the first, and two teammates. `Bob` has the
/// first task and never ends his turn. `ann` has a role, and reports once `may_report` opens.
fn native_team(world: &World, mode: &str, may_report: Latch) -> Model {
    let (never, task) = (Latch::new(), |name| json!({ "subject": name, "description": "" }));
    let model = world.claude(move |request| {
        let last_tool = request.results.last().map_or("", |result| &result.tool);
        let bob = json!({ "name": "Bob", "description": "d", "prompt": "job-of-bob", "model": "haiku" });
        let ann = json!({ "name": "ann", "description": "d", "prompt": "job-of-ann", "subagent_type": "reader" });
        let message = |to, text| ("SendMessage", json!({ "to": to, "summary": "s", "message": text }));
        match (who(request).as_str(), last_tool) {
            ("bob", "") if request.text.contains(TAKEN_OVER) => {
                ours("complete_task", json!({ "id": "1", "result": "r" }))
            }
            (_, "") if request.text.contains("Task 2 is yours") => {
                ours("complete_task", json!({ "id": "2", "result": "r" }))
            }
            ("nobody", _) if request.text.contains("lead-history") => {
                Reply::tools(vec![("TaskCreate", task("first")), ("TaskCreate", task("second"))])
            }
            ("nobody", "TaskCreate") => Reply::tools(vec![("Agent", bob), ("Agent", ann)]),
            ("nobody", "Agent") => Reply::tools(vec![
                ("TaskUpdate", json!({ "taskId": "1", "owner": "Bob", "status": "in_progress" })),
                ("TaskUpdate", json!({ "taskId": "2", "owner": "ann", "addBlockedBy": ["1"] })),
            ]),
            ("nobody", "TaskUpdate") => Reply::text("all-handed-out"),
            ("nobody", "SendMessage") => Reply::text("answer-of-ann"),
            ("nobody", _) if request.text.contains("job-of-bob") => {
                never.wait();
                ok(request)
            }
            ("nobody", _) if request.text.contains("job-of-ann") => {
                may_report.wait();
                Reply::tools(vec![message("team-lead", "news-one"), message("team-lead", "news-two")])
            }
            _ => ok(request),
        }
    });
    world.write(
        ".claude/agents/reader.md",
        "---\nname: reader\ndescription: d\ntools: Read, SendMessage\n---\nRead.",
    );
    let tools = "CLAUDE_CODE_ENABLE_TODO_TOOLS=1";
    world.native_lead(
        mode,
        &["env", tools, "claude", "--permission-mode", "acceptEdits", "lead-history"],
    );
    for job in ["job-of-bob", "job-of-ann"] {
        heard(&model, job);
        await_saved(world, &format!("\\n{job}\\n"));
    }
    await_saved(world, "all-handed-out");
    model
}

fn first_request(model: &Model, member: &str) -> Request {
    model.wait_for(&format!("a request of {member}'s"), |request| who(request) == member)
}

fn assert_settings(world: &World) {
    assert_has(&arguments(world, "lead"), &["--permission-mode=acceptEdits"]);
    assert_has(&arguments(world, "bob"), &["--permission-mode=acceptEdits", "--model=haiku"]);
    assert_has(&arguments(world, "ann"), &["--permission-mode=acceptEdits", "--agent"]);
}

#[test]
fn a_team_in_panes_is_adopted_once_its_lead_is_dead_and_nobody_is_at_work() {
    let (world, may_report) = (world(), Latch::new());
    let model = native_team(&world, "tmux", may_report.clone());
    let config = native_file(&world, "config.json").unwrap();
    let lead = &config["leadProcess"]["pid"];
    assert_has(&world.run("adopt").refused(), &["still running", &format!("kill -9 {lead}")]);

    end(&world, lead);
    may_report.open();
    until("ann's answer", || {
        let inbox = native_file(&world, "team-lead.json")?.to_string();
        inbox.contains("answer-of-ann").then_some(())
    });
    let pid_of = |name: &str| {
        let is_it = |command: &str| command.contains(&format!("--agent-name {name} "));
        json!(world.processes().iter().rfind(|it| is_it(&it.command)).unwrap().pid)
    };
    let (bob, ann) = (pid_of("Bob"), pid_of("ann"));
    assert_has(&world.run("adopt").refused(), &[&format!("bob (process {bob})"), "hint: "]);
    assert_eq!(world.run("ls --json").json(), json!([]));

    end(&world, &bob);
    world.write(
        "paneteam.toml",
        format!("goal = 'g'\n{}[[task]]\nsubject = 's'", sleepers(&["lead", "x"])),
    );
    let (adopted, before) = until("ann's turn to be saved", || {
        let before = native_files(&world);
        Some((world.run("adopt --json"), before))
            .filter(|(run, _)| !run.stderr.contains("ann (process"))
    });
    assert_has(&adopted.stderr, &["team-lead is now lead", &format!("`kill {ann}`")]);
    assert_eq!(adopted.json()["renamed"], json!({ "team-lead": "lead" }));
    world.finish();

    // The lead and Bob are in the very conversations that they had, and ann, who lives, in a copy.
    let [lead, bob, copy] = ["lead", "bob", "ann"].map(|name| first_request(&model, name));
    assert_eq!(lead.session, config["leadSessionId"]);
    assert_eq!(bob.session, heard(&model, "job-of-bob").session);
    assert!(copy.session != heard(&model, "job-of-ann").session && world.is_running(&ann));
    assert!(lead.all_text().contains("lead-history") && copy.all_text().contains("job-of-ann"));
    assert_has(&bob.text, &[TAKEN_OVER, "task 1 (first)"]);
    let mail = world.mail_to("lead");
    assert_eq!(column(&mail[..3], "text"), ["news-one", "news-two", "answer-of-ann"]);
    assert_eq!(column(&mail[..3], "from"), ["ann"; 3]);
    assert_eq!(times_heard(&model, "idle_notification"), 0);
    assert_eq!(column(&world.tasks(), "owner"), ["bob", "ann"]);
    assert_eq!(world.task(2)["blockedBy"], json!(["1"]));
    assert_settings(&world);

    world
        .shell("paneteam down && paneteam up && paneteam restart lead && paneteam send all again")
        .ok();
    for Request { session, .. } in [lead, bob, copy] {
        model.wait_for("its mail", |it| it.session == session && it.text.contains("\nagain\n"));
    }
    assert_settings(&world);
    assert_eq!((world.tasks().len(), world.count("sleep 9999")), (2, 0));
    world.run("rm --force").ok();
    assert!(native_files(&world) == before);
}

#[test]
fn teammates_that_ran_inside_the_lead_get_their_conversations_in_panes() {
    let world = world();
    let model = native_team(&world, "in-process", Latch::new());
    world.end_processes();
    let config = native_file(&world, "config.json").unwrap();

    let before = native_files(&world);
    world.script("tmux", "[ \"$1\" = -V ] && exec echo tmux 3.4; echo out of order >&2; exit 1");
    let transcripts = || {
        world
            .stored()
            .into_keys()
            .filter(|it| it.starts_with(world.home().join(".claude")))
            .collect::<Vec<_>>()
    };
    let saved = transcripts();
    assert_has(&world.run("adopt").refused(), &["out of order"]);
    assert_eq!((transcripts(), world.run("ls --json").json()), (saved, json!([])));
    std::fs::remove_file(world.bin().join("tmux")).unwrap();

    let said = world.run(&format!("adopt {} --name shop", config["name"].as_str().unwrap())).ok();
    assert_has(&said, &["as shop, with 2 tasks", "resumes its conversation, and carries on"]);
    world.finish();
    for name in ["bob", "ann"] {
        let text = first_request(&model, name).all_text();
        assert_eq!(
            ["bob", "ann"].map(|it| text.contains(&format!("job-of-{it}"))),
            ["bob", "ann"].map(|it| it == name)
        );
    }
    assert_eq!(times_heard(&model, "task_assignment"), 0);
    assert_settings(&world);
    world.run("down").ok();
    assert!(native_files(&world) == before);
}
