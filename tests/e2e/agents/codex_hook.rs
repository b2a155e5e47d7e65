//! Territories, holds, snapshots and the stash for Codex, whose hook runs only once the user has trusted it.

use std::fs;

use testkit::{Latch, until, until_true};

use super::snapshots::run;
use super::*;
use crate::snapshots::{follow, notices};
use crate::worktrees::repository;

fn write(file: &str) -> Reply {
    Reply::tool("Write", json!({ "file_path": file, "content": "new" }))
}

#[test]
fn its_patches_are_checked_once_the_user_has_trusted_the_hook() {
    let (world, turn) = (world(), Latch::new());
    let held = turn.clone();
    let model = world.agents(move |request| match request.results.last().map(|it| &it.text) {
        None if request.text.contains("TRESPASS") => write("api/main.rs"),
        None if request.text.contains("EDIT") => write("notes.md"),
        // Codex also applies a patch that is given to its shell tool.
        Some(result) if result.contains("api/main.rs is in") => {
            let patch = "*** Begin Patch\n*** Add File: api/lib.rs\n+new\n*** End Patch";
            Reply::tool("Bash", json!({ "command": format!("apply_patch <<'END'\n{patch}\nEND") }))
        }
        Some(result) if result.contains("Success") => {
            held.wait();
            ok(request)
        }
        _ => ok(request),
    });
    let (mode, owner) =
        ("permission_mode = 'acceptEdits'\n", sleepers(&["api"]) + "owns = ['api/**']");
    world.up(&with_bob("codex", &format!("{mode}{owner}")));
    tell(&world, "TRESPASS");
    await_need(&world, &["whether to trust the hook"]);
    world.await_screen("bob", "Hooks need review");
    world.press("bob", &["Escape"]);
    testkit::until_true("its thread to open", || world.member("bob")["conversation"].is_string());
    await_need(&world, &["whether to trust the hook"]);
    assert!(model.requests().is_empty(), "it has worked without the hook");

    world.run("restart bob").ok();
    world.await_screen("bob", "Hooks need review");
    world.press("bob", &["Down", "Enter"]);
    model
        .wait_for("both refusals", |it| it.all_text().contains("api/lib.rs is in api's territory"));
    await_rest(&world);
    assert!(!world.project().join("api").exists());

    // The answer holds for a team with no territory, which would not have asked.
    world.run("down").ok();
    world.write("paneteam.toml", with_bob("codex", &format!("{mode}count = 2")));
    world.run("up -d --fresh").ok();
    world.run("send bob-1 EDIT").ok();
    model.wait_for("the edit", |it| it.results.iter().any(|it| it.text.contains("Success")));
    world.run("send bob-2 EDIT").ok();
    model.wait_for("the refusal", |it| it.all_text().contains("bob-1 is editing notes.md"));
    world.run("down").ok();
    turn.open();

    // A hook that cannot even start refuses the patch.
    fs::remove_file(world.project().join("notes.md")).unwrap();
    world.script("broken", "PANETEAM_PROGRAM=missing exec codex \"$@\"");
    world.write("paneteam.toml", with_bob("codex", &format!("{mode}command = ['broken']")));
    world.run("up -d --fresh").ok();
    tell(&world, "EDIT once more");
    model
        .wait_for("the answer", |it| it.all_text().contains("once more") && !it.results.is_empty());
    assert!(!world.project().join("notes.md").exists());
}

/// Returns a setting of the user's, with a hook that refuses each call that holds `word`.
fn users_hook(word: &str) -> String {
    let command = format!("! grep -q {word} || {{ echo No {word} here >&2; exit 2; }}");
    format!(r#"hooks.PreToolUse=[{{ hooks = [{{ type = "command", command = "{command}" }}] }}]"#)
}

fn command(line: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": line }))
}

#[test]
fn its_commands_are_checked_beside_the_users_own_hooks() {
    let (world, edited, noticed) = (repository(), Latch::new(), Latch::new());
    let model = world.agents({
        let (edited, noticed) = (edited.clone(), noticed.clone());
        move |request| {
            let order = request.text.lines().find_map(|line| line.trim().strip_prefix("RUN "));
            if order.is_some() { &edited } else { &noticed }.wait();
            order.map_or_else(|| ok(request), command)
        }
    });
    let settings = world.home().join(".codex/config.toml");
    world.write(&settings, fs::read_to_string(&settings).unwrap() + &users_hook("walrus"));
    let keys =
        format!("permission_mode = 'bypassPermissions'\nargs = ['-c', '{}']", users_hook("otter"));
    world.up(&format!("holds = true\n{}", with_bob("codex", &keys)));
    world.await_screen("bob", "Hooks need review");
    world.press("bob", &["Down", "Enter"]);
    world.await_state("bob", "idle");

    // The answer holds for a team that would not have asked.
    world.run("down").ok();
    let other = format!("[[member]]\nname = 'eve'\nagent = 'codex'\n{keys}");
    let bob = with_bob("codex", &format!("{keys}\nworktree = true"));
    world.write("paneteam.toml", bob + &other);
    world.run("up -d --fresh").ok();
    world.paneteam(&["send", "eve", "Now:\nRUN git checkout a.txt\n"]).ok();
    model.wait_for("the order", |it| it.text.contains("git checkout"));
    world.shell("echo mine >>a.txt").ok();
    edited.open();
    follow(&world, &until("the notice", || notices(&world).pop()));
    assert_eq!(world.shell("cat a.txt").ok(), "one\nmine");
    noticed.open();
    world.await_state("eve", "idle");

    world.shell("git stash -q").ok();
    assert_has(&run(&world, &model, "git stash pop"), &["stash@{0}", "not yours"]);
    assert_has(&run(&world, &model, "touch walrus"), &["No walrus here"]);
    assert_has(&run(&world, &model, "touch otter"), &["No otter here"]);
}

#[test]
fn without_trust_the_users_work_is_saved_after_each_command() {
    let (world, edited, saved) = (repository(), Latch::new(), Latch::new());
    let model = world.agents({
        let (edited, saved) = (edited.clone(), saved.clone());
        move |request| {
            if request.results.is_empty() { &edited } else { &saved }.wait();
            on_order(command("true"))(request)
        }
    });
    world.up(&with_bob("codex", "permission_mode = 'bypassPermissions'"));
    tell(&world, "ORDER");
    model.wait_for("the order", |it| it.text.contains("ORDER"));
    world.await_state("bob", "working");
    world.shell("echo mine >>a.txt").ok();
    edited.open();
    until_true("a snapshot of the edit", || {
        let show = "for ref in $(git for-each-ref --format='%(refname)' refs/paneteam/snapshots)";
        world.shell(&format!("{show}; do git show $ref:a.txt; done")).ok().contains("mine")
    });
    saved.open();
}
