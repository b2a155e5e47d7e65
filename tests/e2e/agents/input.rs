//! Agents that cannot work, and settings that they cannot take.

use super::*;

for_agents!([codex, gemini, opencode, pi, copilot]: one_that_is_missing_or_too_old_fails_alone);
for_agents!([codex, gemini, opencode, opencode2, pi, copilot]: one_that_is_logged_out_says_how_to_log_in);

fn one_that_is_missing_or_too_old_fails_alone(agent: &str) {
    let world = world();
    world.assert_refused(&format!("up -d --with {agent}"), &["not on PATH", "npm install -g"]);
    world.up(&with_bob(agent, ""));
    let reason =
        |world: &World| world.await_state("bob", "failed")["reason"].as_str().unwrap().to_owned();
    assert_has(&reason(&world), &["not on PATH", "npm install -g", agent]);
    world.await_state("lead", "running");

    world.script(agent, "echo 0.1.2");
    world.run("down").ok();
    assert_has(&world.run("up -d").stderr, &["bob could not start"]);
    assert_has(&reason(&world), &["0.1.2 is older than", "@latest"]);
    world.await_state("lead", "running");
}

#[test]
fn the_version_of_an_npm_package_is_read_without_running_it() {
    let world = world();
    world.write("lib/package.json", r#"{"name": "@openai/codex", "version": "9.9.9"}"#);
    world.shell("mkdir lib/bin && cp /usr/bin/false lib/bin/codex && ln -s \"$PWD/lib/bin/codex\" ../bin").ok();
    world.write("paneteam.toml", with_bob("codex", ""));
    assert_has(&world.run("doctor").stdout, &["Codex 9.9.9"]);
}

fn one_that_is_logged_out_says_how_to_log_in(agent: &str) {
    let world = world();
    world.agents(|_| Reply::error(401, "no such key"));
    // Outside a package, each has to be asked for its version.
    let script = std::fs::read_to_string(world.bin().join(agent)).unwrap();
    world.script(agent, &script);
    match agent {
        "codex" => world
            .write(world.home().join(".codex/config.toml"), "check_for_update_on_startup = false"),
        "gemini" => {
            world.script(agent, script.lines().last().unwrap());
            world.write(world.home().join(".gemini/settings.json"), "{}");
        }
        "copilot" => world.script(agent, script.lines().last().unwrap()),
        // It finds out only by asking.
        _ => {}
    }
    world.up(&with_bob(agent, ""));
    tell(&world, "hello");
    await_need(&world, &["log in", &format!("`{}", agent.trim_end_matches('2'))]);
    assert_eq!(world.member("lead")["state"], "running");
}

#[test]
fn a_setting_with_no_match_is_refused_by_name() {
    let world = world();
    world.write("servers.json", "{}");
    for (role, keys) in [
        ("reader", "tools: Read"),
        ("github", "tools: mcp__github"),
        ("deep", "effort: high"),
        ("cheap", "model: haiku"),
    ] {
        world.write(
            format!(".claude/agents/{role}.md"),
            format!("---\nname: {role}\ndescription: d\n{keys}\n---\nGo."),
        );
    }
    for (agent, keys, cause) in [
        ("gemini", "permission_mode = 'dontAsk'", "`permission_mode` dontAsk"),
        ("opencode", "permission_mode = 'auto'", "`permission_mode` auto"),
        ("opencode", "model = 'gpt'", "names no provider"),
        ("codex", "allow = ['Bash(ls)']", "`allow`"),
        ("gemini", "mcp_config = 'servers.json'", "`mcp_config`"),
        ("codex", "role = 'reader'", "`tools`, in the role reader"),
        ("opencode", "role = 'github'", "`tools`, in the role github"),
        ("gemini", "role = 'deep'", "`effort`"),
        ("codex", "role = 'cheap'", "`model` haiku"),
        ("codex", "args = ['--sandbox=danger-full-access']", "--sandbox"),
        ("gemini", "args = ['-y']", "-y"),
        ("opencode", "env = { OPENCODE_PURE = '1' }", "OPENCODE_PURE"),
        ("codex", "[defaults]\nmodel = 'o3'", "`model` in [defaults] is for claude"),
    ] {
        world.write("paneteam.toml", with_bob(agent, keys));
        world.assert_refused("up -d", &[cause]);
    }
    world.write("paneteam.toml", with_bob("gemini", ""));
    for (settings, cause) in [
        (r#"{"hooksConfig": {"enabled": false}}"#, "turns off the hooks"),
        (r#"{"policyPaths": ["rules"]}"#, "would not hold for bob"),
    ] {
        world.write(".gemini/settings.json", settings);
        world.assert_refused("up -d", &[cause]);
    }
}

#[test]
fn a_bad_list_of_agents_is_refused() {
    let world = world();
    for (list, cause) in [
        ("claude,codx", "did you mean `codex`"),
        ("exec", "unknown agent"),
        ("claude,", "unknown agent"),
        ("codex:0", "not a number of members"),
        ("claude:4000000000", "at most 64"),
        ("codex:40,gemini:40", "at most 64"),
    ] {
        world.assert_refused(&format!("up -d --with {list}"), &[cause]);
    }
}

#[test]
fn a_recovery_without_an_agents_account_is_refused() {
    let world = world();
    world.agents(ok);
    world.shell("OPENAI_API_KEY=key paneteam up -d --with codex && paneteam down").ok();
    assert_has(&world.run("up -d").refused(), &["started with OPENAI_API_KEY"]);
}
