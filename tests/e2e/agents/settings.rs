//! A member's settings take effect by each agent's own means, and the user's own stay in force.

use std::fs;

use super::*;

for_agents!([codex, gemini, opencode, opencode2, pi, copilot]: its_settings_hold_in_a_pane_of_five_rows, a_looser_or_stricter_mode_holds);
// The test of four vendors in `mixed.rs` has the others in worktrees.
for_agents!([gemini, opencode, opencode2]: its_work_in_a_worktree_lands);

fn write(file: &str) -> Reply {
    Reply::tool("Write", json!({ "file_path": file, "content": "new\n" }))
}

fn its_settings_hold_in_a_pane_of_five_rows(agent: &str) {
    let world = world();
    let model = world.agents(on_order(ours("add_tasks", json!({ "tasks": [{ "subject": "x" }] }))));
    let (name, own, config) = match agent {
        "codex" => ("gpt-other", ".codex/AGENTS.md", ".codex/config.toml"),
        "gemini" => ("gemini-other", ".gemini/GEMINI.md", ".gemini/settings.json"),
        "pi" => ("mock/other", ".pi/agent/AGENTS.md", ".pi/agent/models.json"),
        "copilot" => ("other", ".copilot/copilot-instructions.md", ".copilot/settings.json"),
        _ => ("mock/other", ".config/opencode/AGENTS.md", ".config/opencode/opencode.json"),
    };
    world.write(world.home().join(own), "Always say please.");
    let before = fs::read(world.home().join(config)).unwrap();
    let gate = "[gates]\ntask_created = ['echo \"no: $WORD\"; false']";
    world.write(
        world.home().join(".claude/agents/writer.md"),
        "---\nname: writer\ndescription: d\ntools: Read, Write\n---\nWrite well.",
    );
    let has_role = table::cell(agent, "A role's `tools`") != "Refused";
    let rights = match has_role {
        true => "role = 'writer'\npermission_mode = 'bypassPermissions'",
        false => "permission_mode = 'acceptEdits'",
    };
    // With a territory, Codex would wait for its hook to be trusted.
    let others = sleepers(&["a", "b", "api"]) + if has_role { "owns = ['api/**']" } else { "" };
    let keys = format!("model = '{name}'\n{rights}\nenv = {{ WORD = 'walrus' }}\n{others}\n{gate}");
    world.write("paneteam.toml", with_bob(agent, &keys));
    // With a new ncurses, tmux 3.2a crashes when any program colours the cursor, as OpenCode does.
    world.write(world.home().join(".tmux.conf"), "set -ga terminal-overrides ',*:Cs@:Cr@'\n");
    let _terminal = world.terminal(80, 24, &["paneteam", "up"]);
    testkit::until_true("the team to be up", || world.run("status").stdout.contains("idle"));
    let size =
        world.tmux(&["display", "-p", "-t", &world.pane("bob"), "#{pane_width}x#{pane_height}"]);
    assert_eq!(size.ok().trim(), "39x5");
    tell(&world, "ORDER");

    let request = model.wait_for("the gate's answer", |request| !request.results.is_empty());
    assert_has(&request.all_text(), &["Always say please.", "no: walrus"]);
    assert_eq!(request.body["model"], name.trim_start_matches("mock/"));
    await_rest(&world);
    if has_role {
        steps!((agent, &world, &model): a_territory_and_a_role_refuse_its_calls);
    }
    steps!((agent, &world, &model): quirks::it_takes_mail_in_a_pane_of_four_rows);
    world.run("down").ok();
    assert_eq!(fs::read(world.home().join(config)).unwrap(), before);
    assert_eq!(world.shell("ls -A").ok(), "paneteam.toml");
}

fn in_mode(mode: &str) -> String {
    format!("permission_mode = '{mode}'\n{}", plan_mode::GATE)
}

/// The same conversation, in `bypassPermissions` and then in `plan`.
fn a_looser_or_stricter_mode_holds(agent: &str) {
    let (world, model) = bob(agent, &in_mode("bypassPermissions"), ok);
    if agent != "codex" {
        steps!((agent, &world, &model): quirks::one_that_it_starts_in_its_shell_is_not_taken_for_it);
    }
    steps! {
        (agent, &world, &model):
        it_changes_a_file_until_it_is_restarted_in_plan_mode,
        plan_mode::it_sends_mail_but_runs_no_gate_unasked,
    }
}

fn it_changes_a_file_until_it_is_restarted_in_plan_mode(agent: &str, world: &World, model: &Model) {
    let change = if agent.starts_with("opencode") || agent == "pi" {
        write("changed")
    } else {
        Reply::tool("Bash", json!({ "command": "touch changed" }))
    };
    model.start_over(on_order(change));
    tell(world, "ORDER");
    await_rest(world);
    fs::remove_file(world.project().join("changed")).expect("the change to have been made");

    world.write("paneteam.toml", with_bob(agent, &in_mode("plan")));
    world.run("restart bob").ok();
    tell(world, "ORDER");
    await_rest(world);
    assert_eq!(model.requests().iter().filter(|it| !it.results.is_empty()).count(), 2);
    assert!(!world.project().join("changed").exists());
}

fn a_territory_and_a_role_refuse_its_calls(agent: &str, world: &World, model: &Model) {
    // Half a character is no valid JSON for some readers, and must not get the edit past the check.
    let content = if ["gemini", "opencode"].contains(&agent) { Reply::LONE_SURROGATE } else { "" };
    model.start_over(move |request| match request.results.last().map(|it| it.text.as_str()) {
        None => Reply::tool("Write", json!({ "file_path": "api/main.rs", "content": content })),
        Some(result) if result.contains("territory") => shell("touch ran"),
        Some(result) if result.contains("does not allow") => write("notes.md"),
        Some(_) => Reply::text(format!("Done {content}")),
    });
    tell(world, "Go");
    await_rest(world);

    assert_has(
        &model.requests().pop().unwrap().all_text(),
        &["Write well.", "api's territory", "Your role, writer,"],
    );
    assert_eq!(
        ["api/main.rs", "ran", "notes.md"].map(|it| world.project().join(it).exists()),
        [false, false, true]
    );
    fs::remove_file(world.project().join("notes.md")).unwrap();
}

fn its_work_in_a_worktree_lands(agent: &str) {
    let world = world();
    world.agents(|request| match request.results.first() {
        None => Reply::tool(
            "Bash",
            json!({ "command": "echo new >made && git add made && git commit -m made" }),
        ),
        Some(result) if !result.tool.contains("complete_task") => {
            ours("complete_task", json!({ "id": "1", "result": "Made." }))
        }
        Some(_) => ok(request),
    });
    let trust = json!({ world.root().display().to_string(): "TRUST_FOLDER" });
    world.write(world.home().join(".gemini/trustedFolders.json"), trust.to_string());
    world.write(world.home().join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    world.write(
        "paneteam.toml",
        with_bob(agent, "worktree = true\npermission_mode = 'bypassPermissions'"),
    );
    world.shell("git init -q && git add . && git commit -qm start && paneteam up -d && paneteam task add Make").ok();
    world.finish();
    assert!(!world.project().join("made").exists());
    world.run("merge").ok();
    assert_eq!(world.await_file("made"), "new\n");
}
