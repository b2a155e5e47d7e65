//! The commands of the README and the guide, run in order in a terminal, as a reader would.
//!
//! Every line of each `sh` block must succeed, and each `toml` block becomes the team file. Lines
//! that build need the network, so [`as_run`] says what stands in for them.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testkit::{Reply, Request, World, until};

use super::{blocks, repository};
use crate::support::*;

fn as_run(line: &str) -> String {
    let words = shlex::split(line).unwrap_or_default();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // scripts/check-install runs it, and this world has its result already.
        ["cargo", "install", ..] => "paneteam --version".to_owned(),
        [script, ..] if script.starts_with("scripts/") => {
            let mode = repository().join(script).metadata().expect(script).permissions().mode();
            assert!(mode & 0o100 != 0, "{script} is not executable");
            // That one builds paneteam and runs its demo. Another is what runs this test.
            if script == "scripts/demo" { "paneteam demo" } else { ":" }.to_owned()
        }
        _ => line.to_owned(),
    }
}

/// The lead adds one task for the goal, and whoever is handed a task completes it.
fn model(request: &Request) -> Reply {
    let is_handed = request.text.contains("call complete_task with id");
    match crate::claude::last_handed(request).filter(|_| is_handed) {
        Some((id, _)) => {
            Reply::tool("mcp__paneteam__complete_task", json!({ "id": id, "result": "built" }))
        }
        None if request.text.contains("m1 from user]") => {
            Reply::tool("mcp__paneteam__add_tasks", json!({ "tasks": [{ "subject": "Build it" }] }))
        }
        None => Reply::text("the model's answer"),
    }
}

/// Returns all that the commands have printed. Whenever one shows the panes, the reader
/// sees everyone start, and then leaves.
fn follow(world: &World, page: &str) -> String {
    world.claude(model);
    world.script("npm", "echo the suite passes");
    world.write("main.js", "// TODO: start\n");
    world
        .shell("git config --global user.name t && git config --global user.email t@example.com")
        .ok();
    world.shell("git init -q && git add . && git commit -qm first").ok();
    let step = |(language, text): (String, String)| match language.as_str() {
        "sh" => text.lines().map(|line| as_run(line) + "\n").collect(),
        "toml" => format!("cat >paneteam.toml <<'END'\n{text}END\n"),
        _ => String::new(),
    };
    world.write(
        "../page.sh",
        blocks(repository().join(page)).into_iter().map(step).collect::<String>(),
    );

    let terminal = world.terminal(120, 40, &["bash", "-ex", "../page.sh"]);
    let code = until("the page's last command", || {
        let is_attached = !world.tmux(&["list-clients"]).stdout.is_empty();
        if is_attached && !world.run("status").stdout.contains("starting") {
            let _it_has_ended_by_itself = world.tmux(&["detach-client"]);
        }
        terminal.exit_code()
    });
    assert_eq!(code, 0, "{}", terminal.screen());
    terminal.screen()
}

#[test]
fn the_readme_works_as_it_is_written() {
    let world = world();
    let shown = follow(&world, "README.md");
    assert_has(&shown, &["into main: 3 commits", "Wrote paneteam.toml", "the model's answer"]);
    assert_eq!(column(&world.tasks(), "status"), ["completed"]);
    assert_eq!(world.processes(), []);
}

#[test]
fn the_guide_works_as_it_is_written() {
    let world = world();
    let shown = follow(&world, "docs/guide.md");
    assert_has(&shown, &["into main: 3 commits", "the model's answer", "resumes its conversation"]);
    assert_has(&world.shell("cat report.html").ok(), &["Build it", "built", "the suite passes"]);
    assert_eq!(world.run("ls --json").json(), json!([]));
    assert_eq!(world.processes(), []);
}
