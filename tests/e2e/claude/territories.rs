//! Who may edit which file in a shared checkout.

use serde_json::json;
use testkit::{Latch, until_true};

use super::*;

fn editors(settings: &str) -> String {
    let editor = |name| format!("[[member]]\nname = '{name}'\npermission_mode = 'acceptEdits'\n");
    sleepers(&["lead"]) + &editor("alice") + settings + &editor("bob")
}

/// On mail that says `edit PATH`, reads that file and puts its own name in front of `end`. It does
/// so again when told that the file is free. Alice's turn then lasts until `done` opens.
fn editing_model(world: &World, done: &Latch) -> Model {
    let (done, project) = (done.clone(), world.project());
    world.claude(move |request| {
        let (name, history) = (who(request), request.all_text());
        let asked = history.lines().rev().find_map(|line| line.trim().strip_prefix("edit "));
        let path = project.join(asked.unwrap_or_default());
        match request.results.last().map(|result| result.tool.as_str()) {
            None => Reply::tool("Read", json!({ "file_path": path })),
            Some("Read") => Reply::tool("Edit", json!({ "file_path": path, "old_string": "end", "new_string": format!("{name} end") })),
            Some(_) => {
                (name == "alice").then(|| done.wait());
                Reply::text("That is all.")
            }
        }
    })
}

#[track_caller]
fn edit(world: &World, model: &Model, member: &str, path: &str) -> testkit::ToolResult {
    let seen = model.requests().len();
    world.paneteam(&["send", member, &format!("edit {path}")]).ok();
    testkit::until("the edit's result", || {
        let own = model.requests().into_iter().skip(seen).filter(|request| who(request) == member);
        own.flat_map(|request| request.results).find(|result| result.tool == "Edit")
    })
}

fn contents(world: &World) -> String {
    world.shell("cat src/shared.txt").ok()
}

/// Alice holds `src/shared.txt`, and Bob has been refused it by another name.
fn contested(done: &Latch) -> (World, Model) {
    contested_in(world(), "", done)
}

fn contested_in(world: World, more_members: &str, done: &Latch) -> (World, Model) {
    let model = editing_model(&world, done);
    world.write("src/shared.txt", "end\n");
    world.shell("ln -s src link").ok();
    world.up(&(editors("") + more_members));
    assert!(!edit(&world, &model, "alice", "src/shared.txt").is_error);
    let refusal = edit(&world, &model, "bob", "link/../src/./shared.txt");
    assert_has(&refusal.text, &["alice is editing src/shared.txt", "end your turn"]);
    assert_eq!(contents(&world), "alice end");
    world.await_state("bob", "idle");
    (world, model)
}

#[test]
fn a_held_file_is_refused_to_another_who_is_woken_when_the_turn_ends() {
    let done = Latch::new();
    let (world, model) = contested(&done);
    assert_has(&edit(&world, &model, "bob", "link/shared.txt").text, &["alice is editing"]);
    assert_has(&world.run("holds").ok(), &["alice   bob      src/shared.txt"]);
    done.open();
    world.finish();
    assert_eq!(contents(&world), "alice bob end");
    assert_eq!(times_heard(&model, "Now free: src/shared.txt"), 1);
    assert_eq!(world.run("holds --json").ok(), "[]");
}

#[test]
fn only_the_member_that_got_the_file_is_asked_to_commit_it() {
    let apart = sleepers(&["apart"]) + "worktree = true\n";
    let (world, _model) = contested_in(crate::worktrees::repository(), &apart, &Latch::new());
    let tasks = "paneteam task add A && paneteam task add B && paneteam task add C --after 1,2";
    world.shell(&format!("paneteam pause && {tasks}")).ok();
    assert_has(&world.run("task done 1 --as alice").refused(), &["changes to src/shared.txt"]);
    world.run("task done 2 --as bob").ok();
}

#[test]
fn a_hold_can_be_released_but_not_by_a_colleague() {
    let (world, _model) = contested(&Latch::new());
    assert_has(
        &world.run("holds --release alice --as bob").refused(),
        &["bob cannot end alice's hold"],
    );
    assert_has(&world.run("holds --release nothing").refused(), &["no file that is held"]);
    assert_eq!(world.run("holds --release link/shared.txt").ok(), "Released 1 file.");
    until_true("bob's edit", || contents(&world) == "alice bob end");
}

#[test]
fn a_hold_ends_when_its_holder_or_its_runner_dies() {
    for kills_runner in [false, true] {
        let (world, model) = contested(&Latch::new());
        world.run("pause alice").ok();
        match kills_runner {
            true => world.kill_runner("alice"),
            false => kill_process(&world.member("alice")["pid"]),
        }
        heard(&model, "Now free");
        until_true("bob's edit", || contents(&world) == "alice bob end");
    }
}

#[test]
fn a_territory_is_its_owners_alone_until_it_is_stopped() {
    let (world, done) = (world(), Latch::new());
    done.open();
    let model = editing_model(&world, &done);
    world.write("src/shared.txt", "end\n");
    world.shell("ln -s src/shared.txt alias.txt").ok();
    world.up(&editors("owns = ['src/*.{txt,md}']\n"));
    assert_has(
        &edit(&world, &model, "bob", "alias.txt").text,
        &["src/shared.txt is in alice's territory"],
    );
    assert_has(&model.requests()[0].all_text(), &["- alice: src/*.txt, src/*.md"]);
    assert!(!edit(&world, &model, "alice", "src/shared.txt").is_error);
    world.run("stop alice").ok();
    assert!(!edit(&world, &model, "bob", "src/shared.txt").is_error);
    assert_eq!(contents(&world), "alice bob end");
}
