//! An agent that gets nowhere is stopped in time: loops, task limits, the budget and a full context.

use std::sync::atomic::{AtomicUsize, Ordering};

use testkit::{Latch, until_true};

use super::*;
use crate::worktrees::repository;

for_agents!([claude, codex, gemini, opencode, opencode2, pi, copilot]: an_overflow_a_wipe_and_a_loop_are_each_caught);

// The agents that load an extension share one adapter, which counts their tokens in the same way.
for_agents!([claude, codex, gemini, pi]: the_budget_holds_inside_a_turn_and_the_users_mail_still_arrives);

const UNASKED: &str = "permission_mode = 'bypassPermissions'";

/// Claude Code refuses to bypass permissions as root.
fn with_shell(agent: &str) -> &str {
    if agent == "claude" { "permission_mode = 'acceptEdits'\nallow = ['Bash']" } else { UNASKED }
}

fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

#[track_caller]
fn await_failure(world: &World, task: u32) -> String {
    testkit::until("the task to be set aside", || {
        world.task(task)["metadata"]["paneteam"]["failure"].as_str().map(str::to_owned)
    })
}

fn an_overflow_a_wipe_and_a_loop_are_each_caught(agent: &'static str) {
    let world = repository();
    let model = world.agents(ok);
    let keys = format!("{}\nrestart = false", with_shell(agent));
    world.up(&format!("max_repeats = 4\n{}{LOG_ALERTS}", with_bob(agent, &keys)));
    steps! {
        (agent, &world, &model):
        a_full_context_gives_way_to_a_new_conversation_with_the_task,
        snapshots::the_users_edit_that_it_wipes_can_be_restored,
        a_loop_is_stopped_in_steps_and_the_user_can_interrupt_a_tool,
    }
}

fn a_loop_is_stopped_in_steps_and_the_user_can_interrupt_a_tool(
    agent: &'static str,
    world: &World,
    model: &Model,
) {
    let (tries, earlier) = (AtomicUsize::new(0), world.mail_to("bob").len());
    let alerts = || world.await_file("alerts").matches("is set aside").count();
    model.start_over(move |request| match request.text.as_str() {
        text if text.contains("Rest now") => ok(request),
        text if text.contains("Build it") => bash("touch building; sleep 9999"),
        // Gemini CLI would stop by itself at calls that are wholly the same.
        _ if agent == "gemini" => {
            let description = format!("Try {}", tries.fetch_add(1, Ordering::SeqCst));
            Reply::tool(
                "Bash",
                json!({ "command": "ls no-such-folder", "description": description }),
            )
        }
        _ => bash("ls no-such-folder"),
    });
    world.run("task add Sand").ok();
    assert_has(&await_failure(world, 2), &["set aside", "ls no-such-folder"]);
    until_true("the alert", || world.await_file("alerts").contains("task 2 (Sand) is set aside"));
    assert_has(&column(&world.inbox("lead"), "text").concat(), &["task retry 2"]);
    let (warnings, alerted) = (world.mail_to("bob").split_off(earlier), alerts());
    assert_eq!(warnings.len(), 3, "{warnings:#?}");
    assert_has(column(&warnings, "text")[1], &["You have kept repeating"]);
    assert_has(&heard(model, "Your turn was stopped").text, &["Task 2 is yours"]);
    assert_eq!(world.run("wait").code, 1);
    assert!(model.requests().len() < 30, "{} requests", model.requests().len());

    let pid = await_rest(world)["pid"].clone();
    assert_has(&world.run("interrupt bob").ok(), &["bob is not in a turn"]);
    world.paneteam(&["task", "add", "Build it"]).ok();
    assert_has(&heard(model, "Build it").text, &["Task 2 was set aside"]);
    until_true("the build to start", || world.project().join("building").exists());
    world.tmux(&["copy-mode", "-t", &world.pane("bob")]).ok();
    assert_has(&world.run("interrupt bob").ok(), &["Interrupted bob"]);
    assert_eq!(world.member("bob")["state"], "idle");
    assert_eq!(world.task(3)["status"], "in_progress");
    tell(world, "Rest now");
    heard(model, "Rest now");
    assert_eq!((await_rest(world)["pid"].clone(), alerts()), (pid, alerted));
}

fn the_budget_holds_inside_a_turn_and_the_users_mail_still_arrives(agent: &str) {
    let (world, requests, never) = (world(), AtomicUsize::new(0), Latch::new());
    let model = world.agents(move |request| {
        if request.text.contains("How far") {
            return Reply::text("Halfway.");
        } else if request.text.contains("has raised it") {
            return ours("complete_task", json!({ "id": "1", "result": "Blue." }));
        } else if request.results.iter().any(|it| it.tool.contains("complete_task")) {
            return ok(request);
        }
        // The third response passes the budget, and the fourth never comes.
        let number = requests.fetch_add(1, Ordering::SeqCst) + 1;
        if number > 3 {
            never.wait();
        }
        bash(&format!("echo {number}"))
    });
    let team = |budget| format!("token_budget = {budget}\n{}", with_bob(agent, with_shell(agent)));
    world.up(&team(300));
    let pid = world.await_state("bob", "idle")["pid"].clone();
    world.run("task add Paint").ok();
    let wait = world.run("wait");
    assert!(wait.code == 3 && wait.stderr.contains("budget is spent"), "{wait}");
    // Codex also counts its request for a title.
    assert!((2..=4).contains(&model.requests().len()));

    tell(&world, "From the lead");
    let sent = world.paneteam(&["send", "bob", "--json", "How far are you?"]).json();
    assert_eq!(sent["waits"], false);
    until_true("its answer", || column(&world.events("answer"), "text").contains(&"Halfway."));
    assert_eq!(times_heard(&model, "From the lead"), 0);

    world.up(&team(9000));
    world.run("resume").ok();
    world.finish();
    assert!(!heard(&model, "From the lead").text.contains("a repeat"));
    assert_eq!(world.member("bob")["pid"], pid);
}

fn a_full_context_gives_way_to_a_new_conversation_with_the_task(
    _: &str,
    world: &World,
    model: &Model,
) {
    model.start_over(|request| match request.all_text().contains("in a new conversation") {
        false => Reply::overflow(),
        true if request.results.is_empty() => {
            ours("complete_task", json!({ "id": "1", "result": "Blue." }))
        }
        true => ok(request),
    });

    let before = world.await_state("bob", "idle");
    world.run("task add Paint").ok();
    assert_has(&heard(model, "in a new conversation").all_text(), &["You are bob", "Paint"]);
    world.finish();
    assert_ne!(world.member("bob")["conversation"], before["conversation"]);
    assert_eq!(times_heard(model, "broke off"), 0);
    assert!(world.events("state").iter().all(|it| it["need"] != "limit"), "the user was called");
}

#[test]
fn a_task_that_overflows_every_conversation_is_set_aside() {
    let world = world();
    world.claude(|_| Reply::overflow());
    world.up(&with_bob("claude", ""));
    world.run("task add Paint").ok();
    assert_has(&await_failure(&world, 1), &["overflowed"]);
    assert_eq!(world.run("wait").code, 1);
    assert_has(&column(&world.inbox("lead"), "text").concat(), &["bob's task 1", "set aside"]);
    assert_eq!((world.events("restart").len(), await_rest(&world)["task"].is_null()), (3, true));
}

#[test]
fn task_limits_set_a_task_aside_with_its_work_saved() {
    let (world, requests) = (repository(), AtomicUsize::new(0));
    let model = world.claude(move |request| match request.all_text().contains("Count") {
        false => bash("echo draft >draft.txt; sleep 9999"),
        true => bash(&format!("echo {}", requests.fetch_add(1, Ordering::SeqCst))),
    });
    let team =
        |limit| with_bob("claude", &format!("{}\nworktree = true\n{limit}", with_shell("claude")));
    world.up(&team("task_timeout = 5"));
    world.run("task add Draft").ok();
    assert_has(&await_failure(&world, 1), &["task_timeout of 5 s"]);
    assert_has(&column(&world.mail_to("bob"), "text").concat(), &["most of the 5 seconds"]);
    assert_eq!(world.run("wait").code, 1);
    assert_has(&world.run("diff 1").ok(), &["+draft"]);
    assert_eq!(world.count("sleep 9999"), 1, "only the lead sleeps");
    // After Esc, Claude Code starts a turn on the warning in its queue, which is interrupted too.
    assert!(model.requests().len() <= 2);

    // On a busy machine, the time would run out before the tokens.
    world.write("paneteam.toml", team("task_tokens = 500"));
    world.shell("paneteam restart bob && paneteam task add Count").ok();
    assert_has(&await_failure(&world, 2), &["task_tokens of 500"]);
}

#[test]
fn a_lead_that_loops_with_no_task_is_paused() {
    let world = world();
    world.claude(|_| ours("list_tasks", json!({})));
    world.up(&format!("goal = 'go'\nmax_repeats = 4\n[[member]]\nname = 'lead'{LOG_ALERTS}"));
    let wait = world.run("wait");
    assert!(wait.code == 3 && wait.stderr.contains("kept repeating"), "{wait}");
    assert_has(world.await_alerts(1)[0]["text"].as_str().unwrap(), &["lead is paused"]);
}

#[test]
fn a_limit_that_cannot_hold_is_refused_by_name() {
    let world = world();
    for (top, agent, keys, cause) in [
        ("", "claude", "task_timeout = 0", "`task_timeout` must be above 0"),
        ("", "codex", "task_tokens = -5", "`task_tokens` must be above 0"),
        ("[defaults]\ntask_tokens = 0", "claude", "", "`task_tokens` must be above 0"),
        ("token_budget = 0", "claude", "", "`token_budget` must be above 0"),
        ("cost_budget = nan", "claude", "", "`cost_budget` must be a number above 0"),
        ("cost_budget = 20", "gemini", "", "`cost_budget` cannot cover bob"),
        ("plan_limit = 101", "claude", "", "`plan_limit` must be from 1 to 100"),
        ("max_repeats = -1", "claude", "", "`max_repeats` must be at least 2"),
        ("max_repeats = 1", "claude", "", "`max_repeats` must be at least 2"),
        ("", "exec", "command = ['true']\ntask_timeout = 9", "`task_timeout` does nothing"),
        ("", "terminal", "command = ['cat']\ntask_tokens = 9", "`task_tokens` does nothing"),
    ] {
        world.write("paneteam.toml", format!("{top}\n{}", with_bob(agent, keys)));
        world.assert_refused("up -d", &["paneteam.toml:", cause]);
    }
    world.up(&sleepers(&["lead", "bob"]));
    assert_has(&world.run("interrupt bob").refused(), &["no AI agent"]);
    assert_has(&world.run("interrupt bob --as lead").refused(), &["lead cannot use `interrupt`"]);
}

#[test]
fn a_lead_whose_context_overflows_keeps_its_mail_and_the_user_is_told() {
    let world = world();
    let model = world.claude(|request| match request.all_text().contains("grew too long") {
        false => Reply::overflow(),
        true => ok(request),
    });
    world.up("[[member]]\nname = 'lead'\n");
    world.run("send lead Paint").ok();
    assert_has(&heard(&model, "grew too long").all_text(), &["Paint"]);
    assert_has(&column(&world.inbox("user"), "text").concat(), &["not what you have typed"]);
}
