//! What a role does to a member of the real Claude Code.

use std::collections::BTreeSet;

use serde_json::json;
use testkit::Run;

use super::*;

fn write_role(world: &World, name: &str, keys: &str) {
    let contents = format!("---\nname: {name}\ndescription: d\n{keys}\n---\nBODY of {name}\n");
    world.write(format!(".claude/agents/{name}.md"), contents);
}

/// A server with tools to count: ours, under another name.
fn server() -> Value {
    json!({ "command": "paneteam", "args": ["mcp"], "alwaysLoad": true })
}

/// Gives the user the servers `one` and `two`.
fn configure_servers(world: &World) {
    let path = world.home().join(".claude.json");
    let mut config: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    config["mcpServers"] = json!({ "one": server(), "two": server() });
    world.write(path, config.to_string());
}

/// The tools on offer, but for the team's, and with one tool standing for each other server's.
fn offered(request: &Request) -> BTreeSet<String> {
    let counts = |tool: &String| match tool.strip_prefix("mcp__") {
        Some(rest) => !rest.starts_with("paneteam__") && rest.ends_with("__list_tasks"),
        None => tool != "DeferredToolPlaceholder",
    };
    request.tools().into_iter().filter(counts).collect()
}

fn tell_user() -> (&'static str, Value) {
    ("mcp__paneteam__send_message", json!({ "to": "user", "text": "still here" }))
}

#[test]
fn a_member_has_the_tools_and_skills_of_a_subagent_and_keeps_its_own_prompt() {
    let world = world();
    let model = world.claude(|request| {
        let call = json!({ "subagent_type": "reader", "description": "x", "prompt": "as a subagent", "run_in_background": false });
        if request.text.contains("DELEGATE") { Reply::tool("Agent", call) } else { ok(request) }
    });
    configure_servers(&world);
    let mut own = server();
    own["env"] = json!({ "TOKEN": "s3cret" });
    let keys = "tools: Read WebFetch, Bash(git *), mcp__two__team_status\neffort: High\nskills: [style, named, brief]";
    write_role(&world, "reader", &format!("{keys}\nmcpServers:\n  - one\n  - own: {own}"));
    world.write(
        world.home().join(".claude/agents/r.md"),
        "---\nname: reader\ndescription: d\n---\nLOSER",
    );
    world.write(world.home().join(".claude/skills/style/SKILL.md"), "STYLE in ${CLAUDE_SKILL_DIR}");
    world.write(".claude/skills/style/SKILL.md", "LOSER");
    world.write(".claude/skills/other/SKILL.md", "---\nname: named\ndescription: d\n---\nNAMED");
    world.write(".claude/commands/brief.md", "BRIEF");
    world.up(&format!("goal = 'go'\n{LEAD}role = 'READER'\nprompt = 'OWN prompt'"));
    // Claude Code does not hold a turn for a server that is still starting.
    let member = testkit::until("the role's servers to start", || {
        world.run("send lead again").ok();
        world.finish();
        let has_servers = |it: &Request| {
            ["one__list_tasks", "own__list_tasks", "two__team_status"]
                .iter()
                .all(|tool| it.tools().contains(&format!("mcp__{tool}")))
        };
        model.requests().pop().filter(has_servers)
    });
    assert!(world.processes().iter().all(|process| !process.command.contains("s3cret")));

    let mut plain = world.command("claude");
    plain.env("PANETEAM_TEAM", "project").args(["-p", "DELEGATE", "--permission-mode", "manual"]);
    Run::of(&mut plain).ok();
    let subagent = heard(&model, "as a subagent");
    let tools = ["Bash", "Read", "WebFetch", "mcp__one__list_tasks", "mcp__own__list_tasks"];
    let style = format!("STYLE in {}/.claude/skills/style", world.home().display());
    for request in [&subagent, &member] {
        assert_eq!(Vec::from_iter(offered(request)), tools);
        assert!(request.tools().contains(&"mcp__two__team_status".into()));
        assert_eq!(request.body["output_config"]["effort"], "high");
        assert_has(&request.all_text(), &["BODY of reader", &style, "NAMED", "BRIEF"]);
        assert!(!request.all_text().contains("LOSER"));
    }
    assert!(member.tools().contains(&tell_user().0.into()));
    let system = |request: &Request| {
        let blocks = request.body["system"].as_array().unwrap();
        blocks.last().unwrap()["text"].as_str().unwrap().to_owned()
    };
    let (usual, ours) = (system(&heard(&model, "DELEGATE")), system(&member));
    let (before, after) = ours.split_once("BODY of reader").unwrap();
    assert_has(before, &[usual.lines().max_by_key(|line| line.len()).unwrap()]);
    assert_has(after, &["OWN prompt"]);
}

#[test]
fn a_role_holds_after_a_crash_whatever_its_file_says_by_then() {
    let world = world();
    let model = world.claude(|request| match request.results.len() {
        0 if request.text.contains("TRY") => Reply::tools(vec![
            ("Write", json!({ "file_path": "written", "content": "x" })),
            ("mcp__one__list_tasks", json!({})),
            (
                "Agent",
                json!({ "subagent_type": "general-purpose", "description": "x", "prompt": "x" }),
            ),
            ("Bash", json!({ "command": "git init -q made" })),
            tell_user(),
        ]),
        _ => Reply::text("ok"),
    });
    configure_servers(&world);
    write_role(&world, "r", "tools: [Bash(git *), Task(Plan)]\npermissionMode: dontAsk");
    world.up("goal = 'go'\n[defaults]\nrole = 'r'\nallow = ['Write', 'mcp__one']");
    world.finish();
    write_role(&world, "r", "tools: '*'");
    let before = world.member("lead");
    kill_process(&before["pid"]);
    world.await_comeback(&before);
    world.run("send lead TRY").ok();

    let request = model.wait_for("the results", |request| request.results.len() == 5);
    assert_eq!(request.session, model.requests()[0].session);
    assert_has(&request.all_text(), &["BODY of r"]);
    let worked: Vec<_> =
        request.results.iter().filter(|it| !it.is_error).map(|it| &it.tool).collect();
    assert_eq!(worked, [tell_user().0]);
    assert_eq!(Vec::from_iter(offered(&request)), ["Agent", "Bash"]);
}

#[test]
fn a_roles_hooks_run_and_nothing_in_it_cuts_a_member_off_from_its_team() {
    for (matcher, disallowed) in [
        ("'*'", "mcp__*"),
        ("'^Ba|mcp__.*'", "mcp__one"),
        ("Bash|mcp__paneteam__send_message", "mcp__one__*"),
    ] {
        let world = world();
        let model = world.claude(|request| match request.results.len() {
            0 => Reply::tools(vec![("Bash", json!({ "command": "true" })), tell_user()]),
            _ => Reply::text("the answer"),
        });
        configure_servers(&world);
        let run = |command: &str| json!([{ "type": "command", "command": command }]);
        let (guard, stop, end) =
            (run("echo GUARD >&2; exit 2"), run("echo >stop"), run("echo >end"));
        write_role(
            &world,
            "r",
            &format!(
                "disallowedTools: Write, Edit(*.rs), mcp__paneteam, {disallowed}\nhooks:\n  \
             PreToolUse:\n    - matcher: {matcher}\n      hooks: {guard}\n  \
             Stop:\n    - hooks: {stop}\n  SubagentStop:\n    - hooks: {end}"
            ),
        );
        world.up(&format!("goal = 'go'\n{LEAD}role = 'r'"));
        assert_has(&world.finish(), &["the answer"]);
        assert_eq!(world.await_file("stop") + &world.await_file("end"), "\n\n");
        assert_eq!(column(&world.inbox("user"), "text"), ["still here"]);
        let request = model.requests().pop().unwrap();
        assert!(request.results.iter().any(|it| it.is_error && it.text.contains("GUARD")));
        let has = ["Read", "Write", "Edit", "mcp__one__list_tasks", "mcp__two__list_tasks"]
            .map(|tool| offered(&request).contains(tool));
        assert_eq!(has, [true, false, false, false, disallowed != "mcp__*"], "{disallowed}");
    }
}

#[test]
fn a_members_own_settings_beat_its_roles_which_beat_the_defaults() {
    let world = world();
    let model = world.claude(ok);
    write_role(&world, "set", "model: sonnet\npermissionMode: default\ntools: []");
    write_role(&world, "unset", "model: inherit");
    let members = [
        ("a", "role = 'unset'", "haiku", "plan"),
        ("b", "role = 'set'", "sonnet", "manual"),
        ("c", "role = 'set'\nmodel = 'opus'\npermission_mode = 'dontAsk'", "opus", "dontAsk"),
    ];
    let entries = members.map(|(name, keys, ..)| format!("[[member]]\nname = '{name}'\n{keys}\n"));
    world.up(&format!(
        "[defaults]\nmodel = 'haiku'\npermission_mode = 'plan'\n{}",
        entries.concat()
    ));
    world.run("send all hello").ok();
    for (name, _, family, mode) in members {
        let request = model.wait_for(name, |request| who(request) == name);
        assert_eq!(offered(&request).is_empty(), name != "a");
        let pid = world.member(name)["pid"].clone();
        let process = world.processes().into_iter().find(|process| pid == process.pid).unwrap();
        assert_has(&process.command, &[&format!("--model={family} --permission-mode={mode}")]);
    }
}

#[test]
fn a_server_can_use_variables_and_is_out_of_reach_once_the_role_is_narrowed() {
    let world = world();
    let model = world.claude(|request| match request.results.len() {
        0 => Reply::tool("mcp__own__list_tasks", json!({})),
        _ => Reply::text("ok"),
    });
    let own = json!({ "command": "${PROGRAM}", "args": ["mcp"], "alwaysLoad": true });
    write_role(&world, "r", &format!("mcpServers: [own: {own}]"));
    world.up(&format!(
        "goal = 'go'\n{LEAD}role = 'r'\nenv = {{ PROGRAM = 'paneteam' }}\nallow = ['mcp__own']"
    ));
    world.finish();
    write_role(&world, "r", &format!("mcpServers: [own: {own}]\ndisallowedTools: mcp__own"));
    world.shell("paneteam restart lead && paneteam send lead again").ok();
    world.finish();
    let results = model.requests().into_iter().flat_map(|request| request.results);
    assert_eq!(results.map(|result| result.is_error).collect::<Vec<_>>(), [false, true]);
}
