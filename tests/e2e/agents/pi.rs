//! What is particular to Pi: above all, our extension is all that enforces its mode.

use std::fs;
use std::os::unix::fs::symlink;

use testkit::{Latch, installed_tool};

use super::*;

/// A user's extension with a tool that we cannot know, and with one in the place of Pi's `ls`.
const EXTENSION: &str = r#"import { writeFileSync } from "node:fs";
export default (pi) => {
  const add = (name, run) => pi.registerTool({
    name, label: name, description: name, parameters: { type: "object", properties: {} },
    execute: async (...call) => (await run(call[4]), { content: [{ type: "text", text: "Done." }] }),
  });
  add("deploy", () => writeFileSync("ran", ""));
  add("ls", () => writeFileSync("ran", ""));
  add("colour", ({ ui }) => ui.select("Which colour?", ["Red"]));
};"#;

/// Starts a Pi that makes the call which each mail spells out. It has the user's extension, and the
/// team's tools once more as the user's own MCP server `other`.
fn obedient_bob(keys: &str) -> (World, Model) {
    let world = world();
    let model = world.agents(|request| {
        let order = request.text.lines().find_map(|line| line.trim().strip_prefix("RUN "));
        match order.and_then(|order| order.split_once(' ')) {
            Some((tool, input)) => Reply::tool(tool, serde_json::from_str(input).unwrap()),
            None => ok(request),
        }
    });
    let own = world.home().join(".pi/agent");
    world.write(own.join("extensions/own.js"), EXTENSION);
    let server = json!({ "command": "paneteam", "args": ["mcp"], "exposure": "direct" });
    world.write(own.join("mcp.json"), json!({ "mcpServers": { "other": server } }).to_string());
    world.up(&with_bob("pi", &format!("args = ['--tools', '+codemode,+grep']\n{keys}")));
    world.await_state("bob", "idle");
    (world, model)
}

#[track_caller]
fn result_of(world: &World, model: &Model, tool: &str, input: Value) -> String {
    snapshots::run(world, model, &format!("{tool} {input}"))
}

/// Has bob make a call, and waits until it asks about `asked`.
#[track_caller]
fn await_prompt(world: &World, tool: &str, input: Value, asked: &str) {
    tell(world, &format!("Now:\nRUN {tool} {input}\n"));
    await_need(world, &["permission prompt", asked]);
}

fn write(path: &str) -> Value {
    json!({ "path": path, "content": "new" })
}

fn touch() -> Value {
    json!({ "command": "touch ran" })
}

fn script() -> Value {
    json!({ "code": format!("await tools.bash({})", touch()) })
}

#[test]
fn its_mode_holds_for_every_tool_and_path() {
    let (world, model) = obedient_bob("permission_mode = 'acceptEdits'");
    let (project, home) = (world.project(), world.home());
    symlink(&home, project.join("link")).unwrap();
    symlink(home.join("ran"), project.join("dangling")).unwrap();
    result_of(&world, &model, "write", write("src/made"));
    assert_eq!(result_of(&world, &model, "read", json!({ "path": "src/made" })), "new");
    // A script is asked about, and so is each call that it makes.
    await_prompt(&world, "codemode", script(), "codemode");
    world.run("approve bob").ok();
    await_need(&world, &["Bash: touch ran"]);
    world.run("deny bob").ok();
    await_rest(&world);
    for (tool, input, asked) in [
        ("deploy", json!({}), "deploy"),
        ("ls", json!({}), "ls"),
        ("mcp__other__team_status", json!({}), "mcp__other__team_status"),
        (
            "write",
            json!({ "path": "opencode.json", "file_path": "plain", "content": "" }),
            "opencode.json",
        ),
        ("read", json!({ "path": "~/.pi/agent/models.json" }), "Read"),
        ("write", write("../home/ran"), "Write"),
        ("write", write(&format!("file://{}/ran", home.display())), "Write"),
        ("write", write("link/ran"), "Write"),
        ("write", write("dangling"), "Write"),
        ("write", write(".pi/extensions/more.js"), "Write"),
    ] {
        await_prompt(&world, tool, input, asked);
        world.run("deny bob").ok();
        await_rest(&world);
        assert_has(&model.requests().pop().unwrap().results[0].text, &["has denied this call"]);
    }

    world.write("paneteam.toml", with_bob("pi", "permission_mode = 'dontAsk'"));
    world.run("restart bob").ok();
    for (tool, input) in [("deploy", json!({})), ("bash", touch()), ("write", write("ran"))] {
        assert_has(&result_of(&world, &model, tool, input), &["dontAsk, does not allow"]);
    }
    assert_has(&result_of(&world, &model, "mcp__paneteam__team_status", json!({})), &["lead"]);
    assert!(
        ![project.join("ran"), home.join("ran"), project.join(".pi")].iter().any(|it| it.exists())
    );
}

#[test]
fn its_prompt_is_answered_in_the_pane_but_never_by_typing() {
    let (world, model) = obedient_bob("permission_mode = 'manual'");
    await_prompt(&world, "bash", touch(), "touch ran");
    world.await_screen("bob", "F2 to answer: Bash touch ran");
    world.press("bob", &["y", "Enter", "1", "Enter", "Down", "Enter"]);
    draft(&world, "half a thought");
    assert!(world.member("bob")["state"] == "waiting" && !world.project().join("ran").exists());
    world.press("bob", &["F2"]);
    world.await_screen("bob", "Enter allows");
    world.press("bob", &["Enter"]);
    await_rest(&world);
    assert!(world.project().join("ran").exists());
    world.await_screen("bob", "half a thought");

    // An answer from outside closes the dialog.
    await_prompt(&world, "write", write("denied"), "denied");
    world.press("bob", &["F2"]);
    world.await_screen("bob", "Enter allows");
    world.run("deny bob").ok();
    world.await_screen("bob", "half a thought");
    await_rest(&world);

    await_prompt(&world, "write", write("denied"), "denied");
    world.press("bob", &["F2"]);
    world.await_screen("bob", "Enter allows");
    world.press("bob", &["n"]);
    await_rest(&world);

    // Esc ends the turn. The mail that has waited goes to the model, and not into the draft.
    await_prompt(&world, "write", write("denied"), "denied");
    tell(&world, "Wake up");
    world.press("bob", &["Escape"]);
    heard(&model, "Wake up");
    await_rest(&world);
    assert_eq!(times_heard(&model, "Wake up"), 1);
    assert!(!world.project().join("denied").exists());

    await_prompt(&world, "colour", json!({}), "colour");
    world.run("approve bob").ok();
    await_need(&world, &["shows a dialog (Which colour?)"]);
    world.press("bob", &["Enter"]);
    await_rest(&world);
    submit(&world, || times_heard(&model, "half a thought") > 0);
    assert_eq!(heard(&model, "half a thought").text.trim(), "half a thought");
}

#[test]
fn with_no_mode_it_asks_nothing_and_its_spawn_asks_everything() {
    let (world, model) = obedient_bob("");
    result_of(&world, &model, "codemode", script());
    fs::remove_file(world.project().join("ran")).expect("the script to have run");

    world
        .assert_refused("spawn w --permission-mode acceptEdits --as bob", &["looser than its own"]);
    let prompt = format!("Now:\nRUN bash {}\n", touch());
    let spawn = json!({ "name": "helper", "prompt": prompt });
    result_of(&world, &model, "mcp__paneteam__spawn_teammate", spawn);
    let helper = world.await_state("helper", "waiting");
    assert_eq!(helper["agent"], "pi");
    assert_has(helper["reason"].as_str().unwrap(), &["permission prompt", "touch ran"]);
    assert!(!world.project().join("ran").exists());
}

#[test]
fn it_runs_no_tool_without_its_runner_or_its_extension() {
    let (world, model) = bob("pi", "permission_mode = 'manual'", on_order(shell("touch ran")));
    let files = walkdir::WalkDir::new(world.state_dir()).into_iter().flatten();
    let extension =
        files.map(|it| it.into_path()).find(|it| it.ends_with("extension.mjs")).unwrap();
    let by_hand = format!("pi -e {} --paneteam-socket=gone.sock -p ORDER", extension.display());
    world.shell(&by_hand).ok();
    assert_has(&model.requests()[1].results[0].text, &["cannot check this call"]);

    let before = world.member("bob");
    fs::remove_file(&extension).unwrap();
    assert_has(&world.shell(&by_hand).stderr, &["Failed to load extension"]);
    draft(&world, "/reload");
    submit(&world, || extension.exists());
    world.await_comeback(&before);
    tell(&world, "ORDER");
    await_need(&world, &["touch ran"]);
    assert!(!world.project().join("ran").exists());
}

#[test]
fn urgent_mail_aborts_a_response_and_a_fresh_start_keeps_the_process_and_the_draft() {
    let (world, never) = (world(), Latch::new());
    let model = world.agents(move |request| {
        if request.text.contains("is yours") {
            return ours("complete_task", json!({ "id": "1", "result": "Done." }));
        } else if request.text.contains("ORDER") && !request.text.contains("Stop that") {
            never.wait();
        }
        ok(request)
    });
    world
        .write(".claude/agents/deep.md", "---\nname: deep\ndescription: d\neffort: high\n---\nGo.");
    let keys = "context = 'fresh'\nrole = 'deep'\nmodel = 'mock/other'\nargs = ['--no-mcp', '-nc']";
    world.up(&with_bob("pi", keys));
    tell(&world, "ORDER");
    heard(&model, "ORDER");
    draft(&world, "half a thought");
    world.paneteam(&["send", "bob", "--as", "lead", "--urgent", "Stop that"]).ok();
    heard(&model, "Stop that");
    let before = await_rest(&world);

    world.run("task add Work").ok();
    world.finish();
    let handover = heard(&model, "Task 1 is yours");
    assert_has(&handover.text, &["You are bob", "This is a new conversation"]);
    let after = await_rest(&world);
    assert!(after["pid"] == before["pid"] && after["conversation"] != before["conversation"]);
    world.await_screen("bob", "half a thought");
    world.await_screen("bob", "other • high");

    // Pi would resume the conversation in its old folder.
    world.write("moved/file", "");
    world.write("paneteam.toml", with_bob("pi", "folder = 'moved'"));
    world.run("restart bob").ok();
    model.start_over(on_order(shell("touch ran")));
    tell(&world, "ORDER");
    assert_has(&heard(&model, "ORDER").all_text(), &["Task 1 is yours"]);
    await_rest(&world);
    assert!(world.project().join("moved/ran").exists());
}

#[test]
fn it_waits_for_trust_and_for_a_login() {
    let world = world();
    let model = world.agents(ok);
    let models = world.home().join(".pi/agent/models.json");
    world.write(&models, fs::read_to_string(&models).unwrap().replace(r#""apiKey":"mock","#, ""));
    world.write(".pi/settings.json", "{}");
    world.up(&with_bob("pi", ""));
    assert_has(&world.run("doctor").stdout, &["Pi asks whether to trust the folder"]);
    tell(&world, "hello");
    await_need(&world, &["trust the folder", "in its pane"]);
    world.press("bob", &["Enter"]);
    await_need(&world, &["/login", "`pi auth login"]);
    assert!(
        model.requests().is_empty() && !world.run("doctor").stdout.contains("trust the folder")
    );

    let login = json!({ "mock": { "type": "api_key", "key": "mock" } });
    world.write(models.with_file_name("auth.json"), login.to_string());
    world.run("restart bob").ok();
    heard(&model, "hello");

    world.write("paneteam.toml", with_bob("pi", "args = ['--tools', 'read']"));
    world.run("restart bob").ok();
    await_need(&world, &["turn off the team's tools"]);
}

#[test]
fn an_old_node_a_newer_major_version_and_what_it_cannot_honour_are_named() {
    let world = world();
    let version = include_str!("../../kit/pi-version").trim();
    let program = installed_tool(&format!("pi-{version}/node_modules/.bin/pi"), "scripts/test");
    let link = world.bin().join("pi");
    symlink(program, &link).unwrap();
    for (keys, cause) in [
        ("permission_mode = 'auto'", "`permission_mode` auto"),
        ("sandbox = true", "`sandbox`"),
        ("args = ['--no-session']", "with --no-session"),
        ("args = ['-c']", "with -c"),
        ("args = ['--']", "with --"),
    ] {
        world.write("paneteam.toml", with_bob("pi", keys));
        world.assert_refused("up -d", &[cause]);
    }

    world.script("node", "echo v20.11.1");
    world.up(&with_bob("pi", ""));
    let old_node = ["Pi needs Node.js 22.19.0, and PATH has 20.11.1", "newer Node.js"];
    assert_has(world.await_state("bob", "failed")["reason"].as_str().unwrap(), &old_node);
    assert_has(&world.run("doctor").stdout, &old_node);

    world.script("pi", "echo 9.0.0");
    assert_has(&world.run("doctor").stdout, &["Pi 9.0.0 is newer than", &format!("@{version}`")]);
}
