//! What the last release has stored, and a team that still runs on it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use testkit::{Model, Reply, World, installed_tool};

use crate::claude::heard;
use crate::support::*;
use crate::worktrees::{Worktrees, repository};

fn install(world: &World, program: impl AsRef<Path>) {
    symlink(program, world.bin().join("next")).unwrap();
    fs::rename(world.bin().join("next"), world.bin().join("paneteam")).unwrap();
}

fn upgrade(world: &World) {
    install(world, env!("CARGO_BIN_EXE_paneteam"));
}

/// A team that runs on the release. It has tasks, mail, usage, and work at every stage.
fn released_team() -> (World, Model) {
    let world = repository();
    install(&world, installed_tool("paneteam-format-1/dev/bin/paneteam", "scripts/test"));
    let model = world.claude(|_| Reply::text("noted"));
    let lead = "[[member]]\nname = 'lead'\n".to_owned();
    world.up(&(lead + &sleepers(&["alice"]) + "worktree = true"));
    world.run("send lead marmalade").ok();
    assert_eq!(world.finish(), "noted");
    world.run("pause lead").ok();
    world.deliver("alice", "landed.txt", "landed").ok();
    world.shell("paneteam task add open && paneteam task claim 2 --as alice").ok();
    world.commit("alice", "open.txt", "committed");
    world.shell_of("alice", "echo draft >a.txt");
    world.shell("paneteam send alice read && paneteam inbox --as alice").ok();
    world.run("send alice unread").ok();
    (world, model)
}

/// What has to be the same before and after an upgrade.
fn contents(world: &World) -> Value {
    let fields = ["id", "subject", "status", "owner"];
    let tasks = world.tasks().into_iter().map(|task| fields.map(|it| task[it].clone()));
    json!({
        "tasks": Vec::from_iter(tasks),
        "mail": world.mail_to("alice")[..2],
        "tokens": world.member("lead")["tokens"],
        "conversation": world.member("lead")["conversation"],
        "files": world.shell_of("alice", "cat a.txt open.txt landed.txt"),
    })
}

#[track_caller]
fn assert_work_goes_on(world: &World) {
    assert!(column(&world.inbox("alice"), "text").contains(&"unread"));
    world.shell_of("alice", "git commit -qam Draft && paneteam task done 2 --as alice");
    world.run("merge").ok();
    assert_eq!(world.shell("cat landed.txt open.txt a.txt").ok(), "landed\ncommitted\ndraft");
}

#[test]
fn its_store_opens_whole_even_if_the_migration_is_killed_at_any_write() {
    let (world, _) = released_team();
    world.run("down").ok();
    let (before, saved) = (contents(&world), world.snapshot());
    assert_eq!(before["tokens"], 110);
    upgrade(&world);
    let kills = (1..).take_while(|step| {
        saved.restore();
        let run = world.shell(&format!("PANETEAM_FAULT=crash:{step} paneteam status"));
        assert_eq!(contents(&world), before, "after {run}");
        run.code != 0
    });
    assert!(kills.count() > 2 || !cfg!(debug_assertions));
    assert_work_goes_on(&world);
}

#[test]
fn its_running_members_come_back_in_their_conversations() {
    let (world, model) = released_team();
    let (before, lead) = (contents(&world), world.member("lead"));
    upgrade(&world);
    assert_eq!(contents(&world), before);
    world.await_comeback(&lead);
    world.shell("paneteam resume lead && paneteam send lead afterwards").ok();
    assert_has(&heard(&model, "afterwards").all_text(), &["marmalade"]);
    assert_eq!(world.count("sleep 9999"), 1);
    assert_work_goes_on(&world);
}

#[test]
fn its_unmerged_work_follows_the_user_and_stays_apart_from_that_of_a_task_that_fails() {
    let (world, _) = released_team();
    world.run("down").ok();
    upgrade(&world);
    world.shell("echo mine >b.txt; git commit -qa --amend -m Amended").ok();
    world.run("task fail 2 --reason no --as alice").ok();
    world.deliver("alice", "next.txt", "next").ok();
    world.run("merge").ok();
    assert_eq!(world.shell("cat *.txt").ok(), "one\nmine\nlanded\nnext");
    let saved = &world.task(2)["metadata"]["paneteam"]["change"]["ref"];
    assert_eq!(
        world.shell(&format!("git diff --name-only {saved}^ {saved}")).ok(),
        "a.txt\nopen.txt"
    );
}
