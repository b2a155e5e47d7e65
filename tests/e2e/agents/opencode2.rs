//! What is particular to OpenCode 2: its shared service, its server's port and the upgrade to it.

use std::fs;
use std::os::unix::fs::symlink;

use testkit::{Latch, until_true};

use super::*;

#[test]
fn it_has_a_server_of_its_own_and_its_mode_holds_among_the_users_settings() {
    let world = world();
    let model = world.agents(ok);
    let rules = json!([
        { "action": "*", "resource": "*", "effect": "allow" },
        { "action": "shell", "resource": "touch allowed *", "effect": "allow" },
        { "action": "shell", "resource": "touch denied", "effect": "deny" },
    ]);
    world.write("opencode.json", json!({ "permissions": rules }).to_string());
    let interface = world.home().join(".config/opencode/cli.json");
    world.write(interface, r#"{"session": {"permissions": "autoaccept"}}"#);
    world.up(&with_bob("opencode2", "permission_mode = 'manual'"));
    world.await_state("bob", "idle");
    steps! {
        (&world, &model):
        the_mode_stands_in_for_a_blanket_allow_and_keeps_narrow_rules,
        a_script_and_a_question_are_denied_with_a_reason,
        urgent_mail_aborts_a_response,
        its_turn_lasts_until_a_background_subagent_has_reported,
        mail_that_a_crash_leaves_in_its_inbox_arrives_once,
        it_starts_no_service_and_its_port_needs_a_password,
        the_users_service_takes_up_neither_its_turn_nor_its_subagent,
    }
}

fn the_mode_stands_in_for_a_blanket_allow_and_keeps_narrow_rules(world: &World, model: &Model) {
    let files = ["allowed", "denied", "asked"];
    let calls = files.map(|it| ("Bash", json!({ "command": format!("touch {it}") })));
    model.start_over(on_order(Reply::tools(calls.into())));
    tell(world, "ORDER");
    await_need(world, &["Bash", "touch asked"]);
    world.await_screen("bob", "Allow once");
    assert!(!world.project().join("asked").exists());
    world.run("approve bob").ok();
    await_rest(world);
    assert_eq!(files.map(|it| world.project().join(it).exists()), [true, false, true]);
}

fn a_script_and_a_question_are_denied_with_a_reason(world: &World, model: &Model) {
    let options = json!([{ "label": "Red", "description": "A colour" }]);
    let question = json!({ "question": "Which colour?", "header": "Colour", "options": options });
    for (tool, input, shown) in [
        ("execute", json!({ "code": "return 1" }), "return 1"),
        ("question", json!({ "questions": [question] }), "Which colour?"),
    ] {
        model.start_over(on_order(Reply::tool(tool, input)));
        tell(world, "ORDER");
        await_need(world, &[shown]);
        world.paneteam(&["deny", "bob", "--reason", tool]).ok();
        model.wait_for("the reason", |it| it.all_text().contains(&format!("and says: {tool}")));
        await_rest(world);
    }
}

/// Has bob ask for a response that never comes.
fn hold_response(world: &World, model: &Model) {
    let never = Latch::new();
    model.start_over(move |request| {
        if request.text.trim_end().ends_with("Think hard") {
            never.wait();
        }
        ok(request)
    });
    tell(world, "Think hard");
    heard(model, "Think hard");
}

fn urgent_mail_aborts_a_response(world: &World, model: &Model) {
    hold_response(world, model);
    world.run("send bob Stop --urgent").ok();
    heard(model, "Stop");
    await_rest(world);
}

fn its_turn_lasts_until_a_background_subagent_has_reported(world: &World, model: &Model) {
    let (answers, latch) = (world.events("answer").len(), Latch::new());
    let held = latch.clone();
    let job =
        json!({ "agent": "general", "description": "Dig", "prompt": "DIG", "background": true });
    model.start_over(move |request| match &request.text {
        _ if !request.all_text().contains("You are bob") => {
            held.wait();
            Reply::text("A bone.")
        }
        text if text.contains("ORDER") => Reply::tool("subagent", job.clone()),
        text if text.contains("A bone.") => Reply::text("It has found a bone."),
        _ => Reply::text("It is digging."),
    });
    tell(world, "ORDER");
    world.await_screen("bob", "It is digging.");
    await_reason(world, "a subagent is at work");
    latch.open();
    await_rest(world);
    assert_eq!(column(&world.events("answer")[answers..], "text"), ["It has found a bone."]);
}

fn mail_that_a_crash_leaves_in_its_inbox_arrives_once(world: &World, model: &Model) {
    hold_response(world, model);
    tell(world, "WALRUS");
    world.await_screen("bob", "WALRUS");
    kill_process(&world.member("bob")["pid"]);
    heard(model, "started again");
    await_rest(world);
    assert_eq!(model.requests().pop().unwrap().all_text().matches("WALRUS").count(), 1);
}

fn it_starts_no_service_and_its_port_needs_a_password(world: &World, _: &Model) {
    world.run("transcript bob").ok();
    assert!(world.processes().iter().all(|it| !it.command.contains("--service")));
    assert!(!world.home().join(".local/state/opencode/service.json").exists());
    // On Linux, this world's network has nothing else but the mock.
    #[cfg(target_os = "linux")]
    {
        let server = world.processes().into_iter().find(|it| it.command.contains("serve --stdio"));
        let pid = server.unwrap().pid;
        let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        let own = Vec::from_iter(files.filter_map(|it| fs::read_link(it.path()).ok()));
        let table = fs::read_to_string(format!("/proc/{pid}/net/tcp")).unwrap();
        let listening = table
            .lines()
            .map(|row| Vec::from_iter(row.split_whitespace()))
            .filter(|row| row[3] == "0A" && own.contains(&format!("socket:[{}]", row[9]).into()));
        let [address] = Vec::from_iter(listening.map(|row| row[1]))[..] else { panic!("{table}") };
        let port = u16::from_str_radix(address.strip_prefix("0100007F:").unwrap(), 16).unwrap();
        let ask = format!(
            "fetch('http://127.0.0.1:{port}/api/session').then((it) => console.log(it.status))"
        );
        let node = which::which("node").unwrap();
        assert_eq!(world.shell(&format!("{} -e \"{ask}\"", node.display())).ok().trim(), "401");
    }
}

fn the_users_service_takes_up_neither_its_turn_nor_its_subagent(world: &World, model: &Model) {
    let never = Latch::new();
    let job =
        json!({ "agent": "general", "description": "Dig", "prompt": "DIG", "background": true });
    model.start_over(move |request| {
        if request.text.contains("ORDER") {
            return Reply::tool("subagent", job.clone());
        }
        if !request.all_text().contains("My own prompt") {
            never.wait();
        }
        ok(request)
    });
    tell(world, "ORDER");
    heard(model, "DIG");
    model.wait_for("its next request", |request| !request.results.is_empty());
    // The service looks for work to take up before it serves anyone.
    world.shell("opencode2 run 'My own prompt' </dev/null").ok();
    assert!(world.processes().iter().any(|it| it.command.contains("--service")));
    let taken_up = model.requests().into_iter().filter(|it| it.text.contains("server restarted"));
    assert_eq!(taken_up.count(), 0);
}

/// OpenCode 2 converts the sessions of version 1 only the first time that it finds any.
#[test]
fn after_an_upgrade_a_member_is_in_its_conversation_or_else_in_a_new_one_with_its_task() {
    let world = world();
    let model = world.agents(ok);
    let program = world.bin().join("opencode");
    let [one, two] =
        ["opencode", "opencode2"].map(|it| fs::read_link(world.bin().join(it)).unwrap());
    let restart_as = |version| {
        world.end_processes();
        fs::remove_file(&program).unwrap();
        symlink(version, &program).unwrap();
        world.run("up -d").ok();
    };
    let ask = |text| {
        tell(&world, text);
        (heard(&model, text).all_text(), await_rest(&world)["conversation"].clone())
    };
    world.up(&with_bob("opencode", ""));
    let (_, first) = ask("Remember the walrus");
    restart_as(&two);
    let (seen, second) = ask("Once more");
    assert_has(&seen, &["You are bob", "Remember the walrus"]);
    assert_eq!(first, second);
    assert_has(&world.run("transcript bob").ok(), &["Remember the walrus", "Once more"]);

    world.shell("paneteam down").ok();
    world.shell(&format!("opencode session delete --standalone {}", first.as_str().unwrap())).ok();
    let never = Latch::new();
    model.start_over(move |request| {
        if request.text.contains("is yours") {
            never.wait();
        }
        ok(request)
    });
    restart_as(&one);
    world.paneteam(&["task", "add", "Paint the fence"]).ok();
    heard(&model, "is yours");
    until_true("its receipt", || world.member("bob")["unread"] == 0);
    let unconverted = world.await_state("bob", "working")["conversation"].clone();
    restart_as(&two);
    assert_has(&heard(&model, "started again").all_text(), &["You are bob", "Paint the fence"]);
    assert_ne!(await_rest(&world)["conversation"], unconverted);
}
