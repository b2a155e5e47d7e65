//! A person at a Claude Code member's pane.

use testkit::until_true;

use super::*;

#[test]
fn no_key_strands_the_pane_or_the_member() {
    let world = world();
    let model = world.claude(ok);
    world.up(LEAD);
    let before = world.await_state("lead", "idle");
    for key in ["C-z", "Left", "C-c", "Escape"] {
        world.press("lead", &[key]);
        // Keys are taken in order, so once this is echoed, the key has had its effect.
        until_true("the prompt to take keys", || {
            world.press("lead", &["x"]);
            world.screen(world.pane("lead")).contains("❯\u{a0}x")
        });
        world.press("lead", &["C-u"]);
        world.run(&format!("send lead after-{key}")).ok();
        heard(&model, &format!("after-{key}"));
        world.finish();
        assert_eq!(
            [&world.member("lead")["pid"], &world.member("lead")["conversation"]],
            [&before["pid"], &before["conversation"]]
        );
    }

    until_true("Ctrl+C twice to end it", || {
        world.press("lead", &["C-c"]);
        world.member("lead")["state"] == "exited"
    });
    world.await_screen("lead", "Press Enter");
    assert_has(&world.run("send lead meanwhile").stderr, &["waits"]);
    world.press("lead", &["Enter"]);
    assert_has(&heard(&model, "meanwhile").all_text(), &["after-C-z"]);
}

#[test]
fn shift_and_enter_make_a_new_line_and_iterm2_gets_no_fullscreen_mode() {
    let world = world();
    let model = world.claude(ok);
    let fullscreen = "[[member]]\nname = 'lead'\nenv = { CLAUDE_CODE_NO_FLICKER = '1' }\n";
    world.write("paneteam.toml", fullscreen);
    world.shell("TERM_PROGRAM=iTerm.app paneteam up -d").ok();
    world.await_state("lead", "idle");
    let script = "read recording; TERM=xterm-256color paneteam attach";
    let terminal = world.terminal(100, 30, &["sh", "-c", script]);
    terminal.copy_output_to("sent");
    terminal.keys(&["Enter"]);
    until_true("tmux to ask for extended keys", || {
        let sent = std::fs::read(world.project().join("sent")).unwrap_or_default();
        sent.windows(5).any(|it| it == b"\x1b[>4;")
    });
    await_shown(&terminal, "❯");
    terminal.keys(&["first line"]);
    await_shown(&terminal, "first line");
    terminal.keys(&["\x1b[27;2;13~"]);
    terminal.keys(&["second line"]);
    await_shown(&terminal, "second line");
    assert_eq!(crate::layouts::show(&world, "#{alternate_on}"), "0");
    terminal.keys(&["Enter"]);
    assert_has(&heard(&model, "second line").all_text(), &["first line\nsecond line"]);

    world.run("down").ok();
    world.run("up -d").ok();
    until_true("the fullscreen mode in any other terminal", || {
        crate::layouts::show(&world, "#{alternate_on}") == "1"
    });
}

const THREE: &str = "[[member]]\nname = 'lead'\n[[member]]\nname = 'a'\n[[member]]\nname = 'b'";

/// Starts three members in a folder about which Claude Code has a question, and answers it once.
fn answer_once(world: &World, question: &str, yes: &str) {
    world.run("up -d").ok();
    world.await_screen("lead", yes);
    for name in ["lead", "a", "b"] {
        assert_has(world.await_state(name, "waiting")["reason"].as_str().unwrap(), &[question]);
    }
    world.await_screen("a", "answer in lead's pane");
    assert_eq!(world.run("wait").code, 3);

    choose(world, "lead", yes);
    ["lead", "a", "b"].iter().for_each(|name| drop(world.await_state(name, "idle")));
}

/// Moves to an option of the dialog in a member's pane, and confirms it.
fn choose(world: &World, member: &str, option: &str) {
    until_true("the dialog to be answered", || {
        // To prevent accidents, the dialog ignores keys that come faster than a person's.
        std::thread::sleep(std::time::Duration::from_secs(1));
        let screen = world.screen(world.pane(member));
        let is_open = world.member(member)["state"] == "waiting";
        if let Some(line) = screen.lines().find(|line| is_open && line.contains(option)) {
            world.press(member, &[if line.contains('❯') { "Enter" } else { "Down" }]);
        }
        !is_open
    });
}

#[test]
fn the_trust_dialog_is_answered_once_for_all_panes() {
    let world = world();
    world.claude(ok);
    world.distrust();
    world.write("paneteam.toml", THREE);
    answer_once(&world, "trust the folder", "Yes, I trust");
}

#[test]
fn a_repository_below_a_trusted_folder_asks_for_trust_once() {
    let world = world();
    world.claude(ok);
    world.shell("git init -q inner").ok();
    world.write("paneteam.toml", format!("[defaults]\nfolder = 'inner'\n{THREE}"));
    answer_once(&world, "trust the folder", "Yes, I trust");
}

#[test]
fn a_worktree_of_a_trusted_repository_starts_with_no_dialog() {
    let world = world();
    world.claude(ok);
    let commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first";
    world.shell(&format!("git init -q && {commit} && git worktree add -q ../tree")).ok();
    world.up(&format!("{LEAD}folder = '../tree'"));
    world.finish();
    assert!(!column(&world.events("state"), "state").contains(&"waiting"));
}

#[test]
fn the_dialog_about_the_projects_mcp_servers_is_answered_once() {
    let world = world();
    world.claude(ok);
    // The file is new to a team that has run before.
    world.up(THREE);
    world.finish();
    world.run("down").ok();
    world.write(".mcp.json", r#"{"mcpServers": {"extra": {"command": "true"}}}"#);
    answer_once(&world, "MCP servers", "Use this MCP server");
}

#[test]
fn declining_trust_does_not_ask_again_by_itself() {
    let world = world();
    world.claude(ok);
    world.distrust();
    world.up(LEAD);
    world.await_screen("lead", "No, exit");
    choose(&world, "lead", "No, exit");
    assert_eq!(world.member("lead")["state"], "exited");
}

#[test]
fn the_bypass_warning_is_answered_once_and_an_error_in_the_settings_is_named() {
    let world = world();
    world.claude(ok);
    world.write("other/.keep", "");
    world.write("odd/.claude/settings.json", r#"{"permissions": {"allow": 3}}"#);
    let bypass = "permission_mode = 'bypassPermissions'\nenv = { IS_SANDBOX = '1' }";
    world.up(&format!(
        "{LEAD}folder = 'odd'\n[[member]]\nname = 'a'\nfolder = 'other'\n{bypass}\n[[member]]\nname = 'b'\n{bypass}"
    ));
    let reason = |name| world.await_state(name, "waiting")["reason"].to_string();
    assert_has(&reason("lead"), &["an error in its settings"]);
    assert_has(&reason("a"), &["bypassPermissions"]);
    assert_has(&reason("b"), &["bypassPermissions; answer in a's pane"]);
    world.await_screen("a", "Yes, I accept");
    choose(&world, "a", "Yes, I accept");
    world.await_state("b", "idle");
}
