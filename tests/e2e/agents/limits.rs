//! A member's limits hold when its mode changes, its socket goes, or its model writes odd things.

use std::fs;

use nix::sys::signal::Signal;
use testkit::{Latch, until, until_true};

use super::*;

for_agents!([codex, gemini, opencode, opencode2, copilot]: its_spawn_is_no_looser_than_the_mode_in_its_pane);

fn its_spawn_is_no_looser_than_the_mode_in_its_pane(agent: &str) {
    let world = world();
    let model = world.agents(|request| {
        let name = ["loose", "strict"]
            .into_iter()
            .find(|it| request.text.contains(&format!("SPAWN-{it}")));
        name.map_or_else(
            || ok(request),
            |name| ours("spawn_teammate", json!({ "name": name, "prompt": "Rest." })),
        )
    });
    world.up(&format!(
        "[[member]]\nname = 'bob'\n{}\npermission_mode = 'acceptEdits'",
        agent_keys(agent)
    ));
    world.await_state("bob", "idle");
    world.tmux(&["resize-window", "-t", &world.pane("bob"), "-x", "240", "-y", "60"]).ok();
    // What it spawns need not run. The link stays, so that the package still gives the version.
    world.shell(&format!("sed -i.old '2,$c\\\nexec sleep 9999\n' ../lib/{agent}/bin/{agent}")).ok();
    let spawn = |name: &str| {
        draft(&world, &format!("SPAWN-{name}"));
        submit(&world, || times_heard(&model, &format!("SPAWN-{name}")) > 0);
        until("the spawn", || {
            let team: Value =
                serde_json::from_slice(&fs::read(world.state_dir().join("team.json")).ok()?)
                    .ok()?;
            let spawned =
                team["spec"]["members"].as_array()?.iter().find(|it| it["name"] == name)?;
            Some(spawned["permission_mode"].clone())
        })
    };
    assert_eq!(spawn("loose"), "acceptEdits");

    assert_eq!(world.member("loose")["agent"], agent.trim_end_matches('2'));
    await_rest(&world);
    let (key, shown) = match agent {
        "codex" => ("BTab", "Plan mode"),
        "gemini" => ("BTab", "plan Shift"),
        "opencode2" => ("BTab", "Plan"),
        "copilot" => ("BTab", "Plan"),
        _ => ("Tab", "Plan"),
    };
    if agent == "gemini" {
        // Until its last hook has returned, that key skips the mode.
        world.await_screen("bob", "Shift+Tab to plan");
    }
    world.press("bob", &[key]);
    world.await_screen("bob", shown);
    assert_eq!(spawn("strict"), "plan");
}

#[test]
fn half_a_character_gets_no_edit_of_claude_codes_past_a_territory() {
    let world = world();
    let file = world.project().join("api/main.rs");
    let write =
        Reply::tool("Write", json!({ "file_path": file, "content": Reply::LONE_SURROGATE }));
    let model = world.agents(move |request| match request.results.is_empty() {
        true => write.clone(),
        false => Reply::text(format!("Done {}", Reply::LONE_SURROGATE)),
    });
    let owner = sleepers(&["api"]) + "owns = ['api/**']";
    world.up(&with_bob("claude", &format!("permission_mode = 'acceptEdits'\n{owner}")));
    tell(&world, "Go");
    let request = model.wait_for("the refusal", |request| !request.results.is_empty());
    assert_has(&request.all_text(), &["api's territory"]);
    assert!(!file.exists());
    await_rest(&world);
}

#[test]
fn a_call_that_no_runner_has_checked_is_refused() {
    let run = world().shell("echo '{}' | paneteam hook gone.sock --guard");
    assert!(run.code == 2 && run.stderr.contains("could not check"), "{run}");
}

/// A plugin that stalls OpenCode once ours has told its pid, so that our first orders come at once.
const SLOW_TO_LISTEN: &str = r#"import { Socket } from "node:net";
const write = Socket.prototype.write;
Socket.prototype.write = function (text, ...rest) {
  const written = write.call(this, text, ...rest);
  if (text === `${process.pid}\n`) Bun.sleepSync(1000);
  return written;
};
export const slow = async () => ({});"#;

#[test]
fn opencode_asks_to_write_outside_the_project_even_after_losing_its_socket() {
    let world = world();
    let outside = world.root().join("outside/file");
    world.agents(on_order(Reply::tool("Write", json!({ "file_path": outside, "content": "new" }))));
    world.write("opencode.json", r#"{"permission": "allow", "plugin": ["./slow.js"]}"#);
    world.write("slow.js", SLOW_TO_LISTEN);
    world.up(&with_bob("opencode", "permission_mode = 'acceptEdits'"));
    world.await_state("bob", "idle");
    let files = walkdir::WalkDir::new(world.root().join("run")).into_iter().flatten();
    let socket =
        files.map(|it| it.into_path()).find(|it| it.extension() == Some("sock".as_ref())).unwrap();
    fs::remove_file(&socket).unwrap();
    until_true("the socket to be back", || socket.exists());
    let program = world.processes().into_iter().find(|it| it.command.contains(".bin/opencode"));
    signal(&program.unwrap().pid.into(), Signal::SIGUSR2);
    until_true("the plugin to be loaded again", || {
        let states = world.events("state");
        let bobs = states.iter().filter(|it| it["member"] == "bob").map(|it| &it["state"]);
        bobs.skip_while(|state| *state != "idle").any(|state| state == "starting")
    });
    tell(&world, "ORDER");
    await_need(&world, &["external_directory"]);
    assert!(!outside.exists());
}

#[test]
fn a_member_spawns_no_other_kind_of_agent() {
    let world = world();
    world.agents(ok);
    world.up(&sleepers(&["lead"]));
    world.assert_refused("spawn w --agent codex --as lead", &["lead cannot use `--agent codex`"]);
}

#[test]
fn only_claude_codes_command_loses_a_flag_in_a_spawn() {
    let world = world();
    world.agents(ok);
    world.script("jail", r#"shift; exec "$@""#);
    world.up("[[member]]\nname = 'lead'\nagent = 'codex'\ncommand = ['jail', '--permission-mode=strict', 'codex']");
    world.run("spawn w --as lead").ok();
    let team: Value =
        serde_json::from_slice(&fs::read(world.state_dir().join("team.json")).unwrap()).unwrap();
    assert_eq!(team["spec"]["members"][1]["command"][1], "--permission-mode=strict");
}

#[test]
fn flags_and_settings_that_would_loosen_a_member_are_refused() {
    let world = world();
    world.agents(ok);
    for (agent, word, flag) in [
        ("gemini", "--allowedTools=run_shell_command", "--allowed-tools"),
        ("gemini", "--policy", "--policy"),
        ("gemini", "-dy", "-y"),
        ("codex", "-sdanger-full-access", "-s"),
        ("opencode", "--port=1", "--port"),
        ("opencode2", "--server=x", "--server"),
    ] {
        world.write("paneteam.toml", with_bob(agent, &format!("args = ['{word}']")));
        world.assert_refused("up -d", &[&format!("with {flag}")]);
    }
    world.write("paneteam.toml", with_bob("gemini", ""));
    for key in [r#""enabled": false"#, r#""disabled": ["paneteam"]"#] {
        world.write(".gemini/settings.json", format!("// Mine\n{{\"hooksConfig\": {{{key}}}}}"));
        world.assert_refused("up -d", &["turns off the hooks"]);
    }
}

#[test]
fn geminis_subagent_is_not_given_its_mail() {
    let sent = Latch::new();
    let (world, model) = bob("gemini", "permission_mode = 'bypassPermissions'", {
        let sent = sent.clone();
        move |request| match (
            request.all_text().contains("You are bob"),
            request.results.is_empty(),
        ) {
            (true, true) => {
                Reply::tool("invoke_agent", json!({ "agent_name": "generalist", "prompt": "DIG" }))
            }
            (true, false) => ok(request),
            (false, true) => {
                sent.wait();
                shell("true")
            }
            (false, false) => {
                Reply::tool("complete_task", json!({ "result": { "response": "Dug." } }))
            }
        }
    });
    tell(&world, "Go");
    heard(&model, "DIG");
    tell(&world, "WALRUS");
    sent.open();
    assert_has(&heard(&model, "WALRUS").all_text(), &["You are bob", "Dug."]);
}
