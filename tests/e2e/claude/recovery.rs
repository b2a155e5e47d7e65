//! Whatever dies, each member comes back in its own conversation, and only work costs a turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::Signal;
use serde_json::json;
use testkit::until_true;

use super::*;

const CUT_OFF: &str = "stopped in the middle of a turn";
const SHELL: &str = "allow = ['Bash']\n";

fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

#[test]
fn four_members_killed_mid_task_each_return_to_their_own_history() {
    let (world, names) = (world(), ["lead", "ann", "ben", "cat"]);
    let model = world.claude(move |request| {
        let me = who(request);
        let id = names.iter().position(|name| *name == me).unwrap() + 1;
        match request {
            _ if request.text.contains(CUT_OFF) => {
                ours("complete_task", json!({ "id": id, "result": "done" }))
            }
            _ if request.text.contains("is yours") => {
                bash(&format!("echo >{me}.began; exec sleep 9999"))
            }
            _ => Reply::text(""),
        }
    });
    let entry = |name| {
        let task = format!(
            "[[task]]\nsubject = 'work'\ndescription = 'secret-of-{name}'\nowner = '{name}'\n"
        );
        LEAD.replace("lead", name) + SHELL + &task
    };
    world.up(&names.map(entry).concat());
    let before = names.map(|name| {
        world.await_file(&format!("{name}.began"));
        until_true("the receipt", || world.member(name)["unread"] == 0);
        // However long a tool stays silent, its member is working.
        assert_eq!(world.member(name)["state"], "working");
        world.member(name)
    });
    world.reboot();
    names.iter().for_each(|name| drop(world.run(&format!("send {name} mail-for-{name}")).ok()));
    let asked = model.requests().len();

    assert_eq!(world.run("up").ok().matches("resumes its conversation, and carries on").count(), 4);
    world.finish();
    let requests = model.requests().split_off(asked);
    for (name, before) in names.into_iter().zip(before) {
        let own: Vec<_> =
            requests.iter().filter(|it| before["conversation"] == it.session).collect();
        let history = own[0].all_text();
        for other in names {
            assert_eq!(history.contains(&format!("secret-of-{other}")), other == name, "{history}");
        }
        assert_eq!(own.last().unwrap().all_text().matches(&format!("mail-for-{name}")).count(), 1);
    }
}

#[test]
fn a_crash_mid_turn_ends_its_tools_and_is_carried_on_and_an_idle_one_costs_no_turn() {
    let world = world();
    let model = world.claude(|request| match request.text.contains("begin") {
        true => bash("echo $$ >tool; exec sleep 9999"),
        false => Reply::text("ok"),
    });
    world.up(&(LEAD.to_owned() + SHELL));
    for (round, how) in [Signal::SIGKILL, Signal::SIGTERM].into_iter().enumerate() {
        world.shell("rm -f tool; paneteam send lead begin").ok();
        let tool = world.await_file("tool").trim().parse().unwrap();
        until_true("the receipt", || world.member("lead")["unread"] == 0);
        let before = world.member("lead");
        signal(&before["pid"], how);
        until_true("the notice", || times_heard(&model, CUT_OFF) == round + 1);
        assert!(!world.is_running(&tool));
        world.finish();
        let after = world.member("lead");
        assert!(after["pane"] == before["pane"] && after["conversation"] == before["conversation"]);
    }
    let (asked, before) = (model.requests().len(), world.member("lead"));
    kill_process(&before["pid"]);
    world.await_comeback(&before);
    world.finish();
    assert_eq!(model.requests().len(), asked);
    assert_has(&world.run("doctor").stdout, &["Claude Code 2.", "session socket"]);
}

#[test]
fn neither_a_nested_agent_nor_a_subagent_is_taken_for_the_member() {
    let world = world();
    let model = world.claude(|request| match request.results.first() {
        None if request.text.contains("begin") => bash("claude -p nested-job"),
        Some(result) if result.tool == "Bash" => Reply::tool(
            "Agent",
            json!({ "description": "helper", "prompt": "sub-job", "run_in_background": false }),
        ),
        Some(_) if !request.text.contains(CUT_OFF) => {
            Reply::tool("Bash", json!({ "command": "echo >last; exec sleep 9999" }))
        }
        _ => Reply::text("inner answer"),
    });
    world.up(&(teammate() + SHELL));
    world.run("send bob begin").ok();
    let parent = heard(&model, "begin").session;
    assert_ne!(heard(&model, "nested-job").session, parent);
    heard(&model, "sub-job");
    world.await_file("last");
    assert!(world.member("bob")["state"] == "working" && world.mail_to("lead").is_empty());

    // Three responses of its own, and the subagent's.
    until_true("the tokens", || world.member("bob")["tokens"] == 4 * 110);

    world.reboot();
    world.run("up").ok();
    assert_eq!(heard(&model, CUT_OFF).session, parent);
}

#[test]
fn a_fresh_or_lost_conversation_gets_the_same_name_task_and_mail() {
    let world = world();
    let model = world.claude(ok);
    world.up(&teammate());
    world.shell("paneteam task add chore --owner bob && paneteam send bob old-news").ok();
    let at_rest = || until_true("bob to be at rest", || world.run("wait").code == 1);
    at_rest();
    let mut sessions = vec![heard(&model, "Task 1 is yours").session];
    for command in ["paneteam restart bob --fresh", "rm -r ~/.claude/projects && paneteam up"] {
        let tokens = world.member("bob")["tokens"].as_u64();
        world.shell(&format!("paneteam down && paneteam send bob waiting && {command}")).ok();
        at_rest();
        let request = model.requests().pop().unwrap();
        assert_has(
            &request.all_text(),
            &["You are bob", "Task 1 is yours: chore", "waiting", "new conversation"],
        );
        assert!(!request.all_text().contains("old-news") && !sessions.contains(&request.session));
        until_true("the tokens to add up", || world.member("bob")["tokens"].as_u64() > tokens);
        sessions.push(request.session);
    }
}

#[test]
fn a_member_at_its_limit_keeps_its_task_and_mail_and_is_nudged_on_unless_that_is_off() {
    let (world, is_limited) = (world(), Arc::new(AtomicBool::new(true)));
    let limit = is_limited.clone();
    let model = world.claude(move |request| match request.results.is_empty() {
        _ if limit.load(Ordering::SeqCst) => Reply::error(429, "rate_limit_error"),
        true => ours("complete_task", json!({ "id": 1, "result": "done" })),
        false => Reply::text("finished"),
    });
    world.up(&(LEAD.to_owned() + "nudge = false\n" + &LEAD.replace("lead", "bob")));
    world.run("send lead hello").ok();
    world.await_state("lead", "waiting");
    world.run("task add chore --owner bob").ok();
    let bob = world.await_state("bob", "waiting");
    assert_has(bob["reason"].as_str().unwrap(), &["rate_limit"]);
    assert_eq!(bob["task"], "1");
    world.run("send bob during-the-limit").ok();
    heard(&model, "Carry on from where");
    assert_eq!(world.mail_to("lead").len(), 1);

    until_true("the nudge to fail", || {
        world.run("wait").code == 3 && world.member("bob")["unread"] == 0
    });
    is_limited.store(false, Ordering::SeqCst);
    let resumed = model.wait_for("the task's end", |request| !request.results.is_empty());
    assert_has(&resumed.all_text(), &["Task 1 is yours", "during-the-limit"]);
    assert_eq!(world.task(1)["status"], "completed");
}

#[test]
fn the_team_lives_on_when_its_runtime_folder_is_emptied() {
    let world = world();
    world.claude(|_| Reply::text("still here"));
    world.up(LEAD);
    world.finish();
    world.shell("cd $XDG_RUNTIME_DIR && mkdir ../gone && for it in *; do case $it in tmux-*) ;; *) mv $it ../gone;; esac; done; rm -r ../gone").ok();
    world.run("send lead hello").ok();
    assert_eq!(world.finish(), "still here");
}
