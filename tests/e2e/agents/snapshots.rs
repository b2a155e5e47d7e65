//! Each agent's shell commands, as the snapshots and the guard of the stash see them.

use std::sync::atomic::{AtomicUsize, Ordering};

use testkit::{Latch, until};

use super::*;
use crate::snapshots::{follow, notices};
use crate::worktrees::{Worktrees, repository};

/// Starts `bob` in a repository. It makes the call that `call` returns for a mail's last line.
fn bob_in_repository(
    agent: &str,
    keys: &str,
    call: impl Fn(&str) -> Reply + Send + Sync + 'static,
) -> (World, Model) {
    let world = repository();
    let model = world.agents(move |request| {
        let order = request.text.lines().find_map(|line| line.trim().strip_prefix("RUN "));
        order.map_or_else(|| ok(request), &call)
    });
    world.up(&with_bob(agent, keys));
    world.await_state("bob", "idle");
    (world, model)
}

/// Has bob make one call, and returns its result once the turn has ended.
#[track_caller]
pub(super) fn run(world: &World, model: &Model, order: &str) -> String {
    let seen = model.requests().len();
    tell(world, &format!("Now:\nRUN {order}\n"));
    let result = until("the call's result", || {
        model.requests().into_iter().skip(seen).flat_map(|request| request.results).next()
    });
    await_rest(world);
    result.text
}

pub fn the_users_edit_that_it_wipes_can_be_restored(agent: &str, world: &World, model: &Model) {
    let (edited, is_ended) = (Latch::new(), Latch::new());
    model.start_over({
        let (edited, is_ended) = (edited.clone(), is_ended.clone());
        move |request| {
            if !request.text.contains("ORDER") {
                is_ended.wait();
                return ok(request);
            }
            edited.wait();
            Reply::tool("Bash", json!({ "command": "git checkout ." }))
        }
    });
    let edit = || world.shell("echo mine >>a.txt").ok();
    // Until its hook is trusted, Codex shows us no command beforehand.
    if agent == "codex" {
        edit();
        is_ended.open();
    }
    tell(world, "ORDER");
    world.await_state("bob", "working");
    (agent != "codex").then(edit);
    edited.open();
    let notice = until("the notice", || notices(world).pop());
    is_ended.open();
    await_rest(world);
    assert_eq!(world.shell("cat a.txt").ok(), "one");
    follow(world, &notice);
    assert_eq!(world.shell("cat a.txt").ok(), "one\nmine");
    assert_eq!(notices(world).len(), 1);
}

const MAY_RUN: &str = "permission_mode = 'acceptEdits'\nallow = ['Bash']\n";

#[test]
fn a_member_in_a_worktree_takes_only_its_own_entries_from_the_stash() {
    let (world, model) = bob_in_repository("claude", &format!("{MAY_RUN}worktree = true"), shell);
    world.shell("echo mine >>a.txt; git stash -q").ok();
    assert_has(&run(&world, &model, "git stash; git stash pop"), &["stash@{0}", "not yours"]);
    world.shell_of("bob", "echo theirs >>b.txt; git stash -q");
    assert_has(&run(&world, &model, "git stash clear"), &["stash@{1}", "not yours"]);
    run(&world, &model, "git stash pop");
    assert_eq!(world.shell_of("bob", "cat b.txt"), "one\ntheirs");
    assert_eq!(world.shell("git stash pop -q; cat a.txt").ok(), "one\nmine");

    run(&world, &model, &format!("git -C {} checkout .", world.project().display()));
    assert_has(&notices(&world)[0], &["bob has wiped", "a.txt"]);
}

#[test]
fn an_edit_tool_neither_hides_the_users_work_nor_passes_for_it() {
    let (world, model) =
        bob_in_repository("claude", MAY_RUN, |order| match order.split_once(' ') {
            Some(("read", path)) => Reply::tool("Read", json!({ "file_path": path })),
            Some(("write", path)) => {
                Reply::tool("Write", json!({ "file_path": path, "content": "theirs\n" }))
            }
            _ => shell(order),
        });
    let [own, plan] = ["own", "plan"].map(|name| world.project().join(name).display().to_string());
    run(&world, &model, &format!("write {own}"));
    run(&world, &model, "rm own");
    assert_eq!(notices(&world), [""; 0]);
    world.write("plan", "one\ntwo\nthree\n");
    run(&world, &model, &format!("read {plan}"));
    run(&world, &model, &format!("write {plan}"));
    follow(&world, &notices(&world)[0]);
    assert_eq!(world.shell("cat plan").ok(), "one\ntwo\nthree");

    world.shell("mv .git/index index; echo broken >.git/index").ok();
    assert_has(&run(&world, &model, "rm plan"), &["was not run", "snapshots = false"]);
    assert_has(&world.run("status").ok(), &["a snapshot has failed"]);
    world.shell("mv index .git/index; test -e plan").ok();
    run(&world, &model, "true");
    assert_eq!(world.run("status --json").json()["problems"], json!([]));
}

#[test]
fn what_the_user_writes_between_two_edits_of_a_turn_is_saved() {
    let world = repository();
    let (plan, calls) = (world.project().join("plan"), AtomicUsize::new(0));
    world.agents(move |request| {
        let write = |content: &str| json!({ "file_path": plan, "content": content });
        if request.results.is_empty() && !request.text.contains("ORDER") {
            return ok(request);
        }
        match calls.fetch_add(1, Ordering::SeqCst) {
            0 => Reply::tool("Write", write("first\n")),
            1 => {
                std::fs::write(&plan, "first\nmine\n").unwrap();
                Reply::tool("Read", json!({ "file_path": plan }))
            }
            2 => Reply::tool("Write", write("second\n")),
            _ => ok(request),
        }
    });
    world.up(&with_bob("claude", MAY_RUN));
    tell(&world, "ORDER");
    until("the second edit", || (world.shell("cat plan || true").ok() == "second").then_some(()));
    let saved = world.shell("git grep -h mine $(git for-each-ref --format='%(refname)' refs/paneteam/snapshots) -- plan");
    assert_eq!(saved.ok(), "mine");
}
