//! The table in `docs/agents.md`. The other tests take their expectations from it, so it stays true.

use super::*;

/// These are the table's columns, by the names that the tests give the agents.
const AGENTS: [&str; 7] = ["claude", "codex", "gemini", "opencode", "opencode2", "pi", "copilot"];

/// Returns an agent's cell in the row whose heading starts with `row`.
#[track_caller]
pub fn cell(agent: &str, row: &str) -> &'static str {
    let mut lines = include_str!("../../../docs/agents.md").lines();
    let line = lines.find(|line| line.starts_with(&format!("| {row}"))).expect(row);
    let column = AGENTS.iter().position(|it| *it == agent).expect(agent);
    line.split('|').nth(2 + column).expect("a cell for each agent").trim()
}

#[track_caller]
pub fn can(agent: &str, row: &str) -> bool {
    cell(agent, row).starts_with("Yes")
}

#[test]
fn it_names_the_versions_that_the_tests_run_on() {
    for agent in AGENTS {
        let name = agent.replace("claude", "claude-code");
        let pinned = format!("{}/tests/kit/{name}-version", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(cell(agent, "Version tested"), std::fs::read_to_string(pinned).unwrap().trim());
    }
}

#[test]
fn a_setting_is_refused_exactly_where_it_says_so() {
    let world = world();
    world.agents(ok);
    for (role, keys) in [("reader", "tools: Read"), ("deep", "effort: high")] {
        let text = format!("---\nname: {role}\ndescription: d\n{keys}\n---\nGo.");
        world.write(format!(".claude/agents/{role}.md"), text);
    }
    let modes = ["plan", "dontAsk", "manual", "acceptEdits", "auto", "bypassPermissions"];
    let modes =
        modes.map(|mode| (format!("The mode `{mode}`"), format!("permission_mode = '{mode}'")));
    let others = [
        ("`prompt_timeout`", "prompt_timeout = 5"),
        ("A role's `tools`", "role = 'reader'"),
        ("A role's `effort`", "role = 'deep'"),
        ("`allow`", "allow = ['Bash(ls)']"),
        ("[`sandbox`]", "sandbox = true"),
    ];
    for (row, keys) in modes.iter().map(|(row, keys)| (&**row, &**keys)).chain(others) {
        for agent in AGENTS {
            world.write("paneteam.toml", with_bob(agent, keys));
            let run = world.run("up --dry-run");
            let is_refused = run.stderr.contains("has nothing to match");
            assert_eq!(is_refused, cell(agent, row) == "Refused", "{agent}, {row}: {}", run.stderr);
        }
    }
}
