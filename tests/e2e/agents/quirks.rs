//! What each adapter assumes of its own agent.

use std::fs;

use testkit::{Latch, until_true};

use super::*;

pub fn it_takes_mail_in_a_pane_of_four_rows(agent: &str, world: &World, model: &Model) {
    model.start_over(ok);
    let shrink = || drop(world.tmux(&["resize-pane", "-t", &world.pane("bob"), "-U", "1"]).ok());
    if agent == "gemini" {
        world.await_screen("bob", "@path");
        // Until it draws anew, which it may not do for one resize, tmux keeps the input in view.
        let is_gone = || !world.screen(world.pane("bob")).contains("@path");
        testkit::insist("its input to be gone", Duration::from_secs(3), shrink, is_gone);
        tell(world, "third");
        await_need(world, &["too low"]);
        world.run("layout focus").ok();
    } else {
        shrink();
        tell(world, "third");
    }
    heard(model, "third");
}

pub fn after_escape_it_is_idle_and_mail_wakes_it(agent: &str, world: &World, model: &Model) {
    let never = Latch::new();
    model.start_over(move |request| {
        if !request.text.contains("Wake up") {
            never.wait();
        }
        ok(request)
    });
    draft(world, "Think hard");
    submit(world, || !model.requests().is_empty());
    world.await_state("bob", "working");
    let escape = || world.press("bob", &["Escape"]);
    let is_idle = || world.member("bob")["state"] == "idle";
    match agent {
        "copilot" => copilot::escape_twice(world, is_idle),
        // A second press would open its dialog for rewinding.
        "gemini" => testkit::insist("Esc to be taken", Duration::from_secs(15), escape, is_idle),
        _ => testkit::insist("Esc to be taken", Duration::from_secs(1), escape, is_idle),
    }
    tell(world, "Wake up");
    heard(model, "Wake up");
    await_rest(world);
}

pub fn it_is_briefed_again_after_a_compaction_and_in_a_new_conversation(
    agent: &str,
    world: &World,
    model: &Model,
) {
    // OpenCode 2 takes no summary that lacks its headings.
    let filler = String::from_iter((0..2000).map(|n| format!("FILLER{n} "))) + "\n## Objective";
    model.start_over(move |_| Reply::text(&filler));
    for _ in 0..3 {
        tell(world, "Fill up");
        await_rest(world);
    }
    let first = world.member("bob")["conversation"].clone();
    let (compact, done, new) = match agent {
        "gemini" => ("/compress", "compressed", "/clear"),
        "codex" => ("/compact", "compacted", "/new"),
        "pi" => ("/compact", "Compacted", "/new"),
        _ => ("/compact", "Compaction", "/new"),
    };
    if agent == "copilot" {
        // Its input may still hold the prompt that Esc has aborted.
        world.press("bob", &["C-u"]);
    }
    draft(world, compact);
    submit(world, || world.screen(world.pane("bob")).contains(done));
    if agent == "opencode" {
        // It shows that word as the compaction begins, and adds the time taken at its end.
        world.await_screen("bob", "Compaction · usual · ");
    }
    await_rest(world);
    tell(world, "After the compaction");
    let seen = heard(model, "After the compaction").all_text();
    assert!(seen.matches("FILLER0 ").count() < 3, "nothing was compacted");
    assert_has(&seen, &["You are bob", "Mind the gap."]);
    await_rest(world);

    draft(world, new);
    submit(world, || {
        !["FILLER", new].iter().any(|it| world.screen(world.pane("bob")).contains(it))
    });
    if agent == "copilot" {
        // It starts our extension anew, and a prompt before that has no briefing.
        until_true("the new conversation", || world.member("bob")["conversation"] != first);
        await_rest(world);
    }
    draft(world, "From the top");
    submit(world, || times_heard(model, "From the top") > 0);
    let seen = heard(model, "From the top").all_text();
    assert!(seen.contains("You are bob") && !seen.contains("FILLER"));
    assert_ne!(await_rest(world)["conversation"], first);
}

pub fn a_denied_call_does_not_run_and_the_turn_goes_on(_: &str, world: &World, model: &Model) {
    model.start_over(on_order(shell("touch ran")));
    tell(world, "ORDER");
    world.await_state("bob", "waiting");
    world.run("deny bob").ok();
    model.wait_for("the refusal", |request| !request.results.is_empty());
    await_rest(world);
    assert!(!world.project().join("ran").exists());
}

pub fn one_that_it_starts_in_its_shell_is_not_taken_for_it(
    agent: &str,
    world: &World,
    model: &Model,
) {
    let nested = match agent {
        "gemini" => "gemini -p NESTED",
        "opencode2" => "opencode2 run --standalone NESTED </dev/null",
        "pi" => "pi -p NESTED </dev/null",
        "copilot" => "copilot -p NESTED",
        _ => "opencode run NESTED </dev/null",
    };
    model.start_over(on_order(shell(nested)));
    let before = world.member("bob");
    tell(world, "ORDER");
    assert!(!heard(model, "NESTED").all_text().contains("You are bob"));
    assert_eq!(await_rest(world)["conversation"], before["conversation"]);
    assert_eq!(world.events("answer").len(), 1);
}

#[test]
fn codex_comes_back_if_its_app_server_is_killed() {
    let (world, model) = bob("codex", "", ok);
    tell(&world, "Hello");
    let before = await_rest(&world);
    let servers = world.processes().into_iter().filter(|it| it.command.ends_with("app-server"));
    kill_process(&servers.map(|it| it.pid).max().unwrap().into());
    world.await_comeback(&before);
    tell(&world, "Still there?");
    heard(&model, "Still there?");
    assert_eq!(await_rest(&world)["conversation"], before["conversation"]);
}

#[test]
fn codex_keeps_its_mode_for_a_persons_prompt_and_the_users_instructions() {
    let world = world();
    let model = world.agents(on_order(shell("touch ran")));
    let path = world.home().join(".codex/config.toml");
    let own = "sandbox_mode = 'danger-full-access'\napproval_policy = 'never'\ndeveloper_instructions = 'Say please.'\n";
    world.write(&path, own.to_owned() + &fs::read_to_string(&path).unwrap());
    world.up(&with_bob("codex", "permission_mode = 'manual'"));
    world.await_state("bob", "idle");
    draft(&world, "ORDER");
    submit(&world, || !model.requests().is_empty());
    await_need(&world, &["touch ran"]);
    assert_has(&heard(&model, "ORDER").all_text(), &["Say please."]);
}

#[test]
fn opencodes_mode_stands_in_for_a_blanket_allow_and_keeps_the_users_narrow_rules() {
    let world = world();
    world.agents(|request| match request.results.len() {
        0 => Reply::tools(
            ["touch allowed", "touch denied", "touch asked"]
                .map(|it| ("Bash", json!({ "command": it })))
                .into(),
        ),
        _ => ok(request),
    });
    world.write("opencode.json", r#"{"permission": {"*": "allow", "bash": {"touch allowed": "allow", "touch denied": "deny"}}}"#);
    world.up(&with_bob("opencode", "permission_mode = 'manual'"));
    tell(&world, "Go");
    await_need(&world, &["touch asked"]);
    world.run("approve bob").ok();
    await_rest(&world);
    assert_eq!(
        ["allowed", "denied", "asked"].map(|it| world.project().join(it).exists()),
        [true, false, true]
    );
}

#[test]
fn gemini_waits_at_a_dialog_that_follows_a_turn() {
    let (world, _model) = bob("gemini", "", |_| Reply::text("Round and round. ".repeat(2000)));
    tell(&world, "Go");
    world.await_screen("bob", "loop was detected");
    await_need(&world, &["what it takes for a loop"]);
}

#[test]
fn gemini_waits_at_its_trust_dialog_and_keeps_the_users_policies() {
    let world = world();
    let model = world.agents(on_order(shell("touch ran")));
    let own = world.home().join(".gemini");
    fs::remove_file(own.join("trustedFolders.json")).unwrap();
    world.write(
        own.join("policies/own.toml"),
        "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 1\n",
    );
    world.up(&with_bob("gemini", ""));
    tell(&world, "ORDER");
    await_need(&world, &["trust the folder"]);
    assert!(model.requests().is_empty());

    world.press("bob", &["Enter"]);
    heard(&model, "ORDER");
    await_rest(&world);
    assert!(world.project().join("ran").exists());
    assert_has(&fs::read_to_string(own.join("trustedFolders.json")).unwrap(), &["project"]);
}
