//! How each Claude Code process is set up, and what it shares with a plain one.

use serde_json::json;
use testkit::{Run, until_true};

use super::*;

#[test]
fn our_tools_raise_no_prompt_in_any_mode() {
    let world = world();
    let model = world.claude(|request| match request.results.len() {
        0 => Reply::tools(vec![
            ("mcp__paneteam__send_message", json!({ "to": "user", "text": "one" })),
            ("mcp__paneteam__send_message", json!({ "to": "user", "text": "two" })),
            ("mcp__paneteam__add_tasks", json!({ "tasks": [{ "subject": "x", "owner": "user" }] })),
        ]),
        _ => Reply::text("ok"),
    });
    // The person has accepted bypass mode before. As root, Claude Code allows it only in a sandbox.
    world.write(
        world.home().join(".claude/settings.json"),
        r#"{"skipDangerousModePermissionPrompt": true}"#,
    );
    for mode in ["manual", "acceptEdits", "auto", "plan", "dontAsk", "bypassPermissions"] {
        world.write("paneteam.toml", format!("[[member]]\nname = 'lead'\npermission_mode = '{mode}'\nenv = {{ IS_SANDBOX = '1' }}"));
        world.run(&format!("up --fresh --goal in-{mode}")).ok();
        assert_has(&world.run("wait").refused(), &["work is left"]);
        assert_eq!(
            (column(&world.inbox("user"), "text"), world.tasks().len()),
            (vec!["one", "two"], 1),
            "{mode}"
        );
        assert!(world.events("state").iter().all(|event| event["state"] != "waiting"), "{mode}");
        let transcripts =
            world.shell(&format!("grep -rl in-{mode} ~/.claude/projects | xargs cat")).ok();
        assert_has(
            &transcripts,
            &[&format!("\"permissionMode\":\"{}\"", mode.replace("manual", "default"))],
        );
    }
    assert_eq!(model.requests().len(), 12);
}

#[test]
fn each_setting_takes_effect_beside_the_users_own_and_native_teams_are_off() {
    let world = world();
    let model = world.claude(|request| match request.results.len() {
        0 => Reply::tool("Bash", json!({ "command": "touch allowed" })),
        _ => Reply::text("ok"),
    });
    let users = json!({
        "env": { "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1" },
        "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "echo $CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS >teams" }] }] },
    });
    let settings = world.home().join(".claude/settings.json");
    world.write(&settings, users.to_string());
    world.write("extra.json", json!({ "mcpServers": { "extra": { "command": "paneteam", "args": ["mcp"], "alwaysLoad": true } } }).to_string());
    world.up(&format!("goal = 'go'\n{LEAD}model = 'haiku'\nallow = ['Bash(touch:*)']\nmcp_config = 'extra.json'\nargs = ['--disallowedTools', 'Edit']"));
    world.finish();

    let request = model.requests().pop().unwrap();
    assert_has(request.body["model"].as_str().unwrap(), &["haiku"]);
    assert!(world.project().join("allowed").exists());
    assert!(
        request.tools().contains(&"mcp__extra__team_status".into())
            && !request.tools().contains(&"Edit".into())
    );
    assert_eq!(world.await_file("teams"), "0\n");
    assert_eq!(std::fs::read_to_string(settings).unwrap(), users.to_string());
}

#[test]
fn what_would_cut_a_member_off_from_its_team_is_refused() {
    let world = world();
    world.write("paneteam.toml", format!("{LEAD}args = ['--settings=mine.json']"));
    world.assert_refused("up", &["--settings"]);
    world.write("paneteam.toml", LEAD);
    world.write(world.home().join(".claude/settings.json"), r#"{"disableAllHooks": true}"#);
    world.assert_refused("up", &["disableAllHooks", ".claude/settings.json"]);
}

/// Runs a plain Claude Code, not a member, to the end of one turn.
fn plain_claude(world: &World, prompt: &str) {
    let mut claude = world.command("claude");
    claude.env("CLAUDE_CODE_TASK_LIST_ID", "project").env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    Run::of(claude.args(["-p", prompt, "--permission-mode", "manual", "--allowedTools", "Bash"]))
        .ok();
}

#[test]
fn up_inside_another_agent_passes_on_none_of_its_markers() {
    let world = world();
    world.claude(|request| match request.results.len() {
        0 => Reply::tool("Bash", json!({ "command": "paneteam up" })),
        _ => Reply::text("ok"),
    });
    world.write(
        "paneteam.toml",
        "[[member]]\nname = 'lead'\ncommand = ['sh', '-c', 'env >env.tmp; mv env.tmp env']",
    );
    plain_claude(&world, "start the team");
    let env = world.await_file("env");
    let mut inherited: Vec<_> = env
        .lines()
        .filter(|line| ["CLAUDE", "AI_AGENT", "GIT_EDITOR"].iter().any(|it| line.starts_with(it)))
        .collect();
    inherited.sort();
    assert_eq!(
        inherited,
        ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1"]
    );
}

#[test]
fn a_plain_claude_code_sees_and_edits_the_same_tasks() {
    let world = running(&sleepers(&["lead"]));
    let model =
        world.claude(|request| match request.results.last().map(|result| result.tool.as_str()) {
            None => Reply::tool("TaskList", json!({})),
            Some("TaskList") => {
                Reply::tool("TaskCreate", json!({ "subject": "theirs", "description": "d" }))
            }
            Some("TaskCreate") => {
                Reply::tool("TaskUpdate", json!({ "taskId": "1", "status": "completed" }))
            }
            Some(_) => Reply::text("ok"),
        });
    world.shell("paneteam task add first && paneteam task add second --after 1 --owner user").ok();
    plain_claude(&world, "look at the tasks");
    assert_has(
        &model.requests()[1].results[0].text,
        &["#1 [pending] first", "#2 [pending] second (user) [blocked by #1]"],
    );

    until_true("both edits to be journalled", || {
        column(&world.events("task"), "action").iter().filter(|it| **it == "imported").count() == 2
    });
    std::fs::rename(world.tasks_dir(), world.root().join("gone")).unwrap();
    assert_eq!(column(&world.tasks(), "subject"), ["first", "second", "theirs"]);
    assert_eq!(
        (world.run("task claim 2").ok(), world.run("task add fourth").ok()),
        ("2".into(), "4".into())
    );
}

/// The tools of a lead's first turn, with this script in place of our MCP server.
fn first_tools_with_server(script: &str) -> Vec<String> {
    let world = world();
    let model = world.claude(ok);
    world.script("server", script);
    let swap = r#"sed -i.old 's/"command":"[^"]*"/"command":"server"/' "$2""#;
    world.script("wrapper", format!("{swap} && grep -q server \"$2\" && exec claude \"$@\""));
    world.up(&format!("goal = 'go'\n{LEAD}agent = 'claude'\ncommand = ['wrapper']"));
    let mut tools = heard(&model, "go").tools();
    tools.retain(|tool| tool.starts_with("mcp__paneteam__"));
    tools
}

#[test]
fn the_first_turn_has_our_tools_even_if_their_server_is_slow_to_start() {
    assert_eq!(first_tools_with_server("sleep 2; exec paneteam \"$@\"").len(), 10);
}

#[test]
fn a_member_whose_server_never_starts_still_gets_its_mail() {
    assert!(first_tools_with_server("exit 1").is_empty());
}
