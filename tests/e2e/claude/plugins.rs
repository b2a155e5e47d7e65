//! Plugins that the real Claude Code has installed, as roles and gates.

use serde_json::json;

use super::*;

#[test]
fn a_plugins_agents_are_roles_and_its_team_hooks_are_gates() {
    let world = world();
    let model = world.claude(ok);
    let market = world.root().join("market");
    let names = ["kit", "two", "off", "torn"];
    let entries = names.map(|name| json!({ "name": name, "source": format!("./{name}") }));
    let agent = |name: &str| {
        format!("---\nname: {name}\ndescription: d\n---\nSee ${{CLAUDE_PLUGIN_ROOT}}/notes")
    };
    let hook = |line: &str| json!([{ "hooks": [{ "type": "command", "command": line }] }]);
    let gate = hook("cat '${CLAUDE_PLUGIN_ROOT}/verdict' $CLAUDE_PLUGIN_ROOT/verdict >&2; exit 2");
    for (path, contents) in [
        (
            ".claude-plugin/marketplace.json",
            json!({ "name": "m", "owner": { "name": "T" }, "plugins": entries }).to_string(),
        ),
        ("kit/agents/c.md", agent("checker")),
        ("kit/agents/twin.md", agent("twin")),
        ("kit/agents/sub/d.md", agent("deep")),
        ("kit/agents/bare.md", "No front matter".into()),
        (
            "kit/hooks/hooks.json",
            json!({ "hooks": { "TaskCompleted": gate, "Stop": hook("true") } }).to_string(),
        ),
        ("kit/verdict", "red;".into()),
        (
            "two/.claude-plugin/plugin.json",
            json!({ "name": "second", "agents": ["./t.md"] }).to_string(),
        ),
        ("two/t.md", agent("twin")),
        ("two/agents/replaced.md", agent("replaced")),
        ("off/agents/off.md", agent("off")),
        ("torn/agents/torn.md", agent("torn")),
    ] {
        world.write(market.join(path), contents);
    }
    let install = "claude plugin marketplace add ../market && for it in kit two off torn; \
        do claude plugin install $it@m || exit; done && claude plugin disable off@m";
    world.shell(install).ok();
    world.write(market.join("torn/.claude-plugin/plugin.json"), "{");
    world.write(".claude/settings.json", r#"{"enabledPlugins": {"gone@m": true}}"#);

    let roles = "kit:bare, kit:checker, kit:sub:deep, kit:twin, second:twin";
    let refusal = world.shell("claude -p --agent none hi 2>&1; true").ok();
    let theirs =
        refusal.trim().split(", ").filter(|name| name.contains(':') && !name.contains(' '));
    assert_eq!(Vec::from_iter(theirs).join(", "), roles);
    for (role, complaint) in [("?", roles), ("twin", "kit:twin, second:twin")] {
        world.write("paneteam.toml", format!("{LEAD}role = '{role}'"));
        world.assert_refused("up", &[complaint]);
    }

    world.up(&format!("{LEAD}role = 'checker'"));
    world.run("send lead hello").ok();
    assert_has(&heard(&model, "hello").all_text(), &["kit:sub:deep"]);
    let file = |name| std::fs::read_to_string(world.state_dir().join("members/lead").join(name));
    assert_has(&file("prompt.md").unwrap(), &["market/kit/notes"]);
    // A hook after `complete_task` would end the turn, and so skip the plugin's `Stop` hook.
    let settings: Value = serde_json::from_str(&file("settings.json").unwrap()).unwrap();
    let after_calls = settings["hooks"]["PostToolUse"].to_string();
    assert!(after_calls.contains("Bash") && !after_calls.contains("complete_task"));
    world.run("task add a").ok();
    assert_has(&world.run("task done 1").refused(), &["red;red;"]);
    assert_has(
        &world.run("doctor").stdout,
        &["off@m is skipped: it is disabled", "gone@m is skipped: its files", "torn@m is skipped"],
    );
}
