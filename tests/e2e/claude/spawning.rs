//! The lead spawns its teammates.

use serde_json::json;
use testkit::until_true;

use super::*;

const SPAWN: &str = "mcp__paneteam__spawn_teammate";

#[test]
fn with_no_team_file_the_lead_opens_three_panes_and_hears_each_answer_once() {
    let (world, names) = (world(), ["ann", "ben", "cat"]);
    let model = world.claude(move |request| match who(request).as_str() {
        "lead" if request.text.contains("lead-only-secret") => Reply::tools(
            names
                .map(|name| (SPAWN, json!({ "name": name, "prompt": format!("job-for-{name}") })))
                .into(),
        ),
        "lead" => Reply::text("noted"),
        name => Reply::text(format!("findings-of-{name}")),
    });
    world.write("CLAUDE.md", "project-context");
    world.run("up --goal review").ok();
    world.finish();
    type_line(&world, "lead", "lead-only-secret");
    until_true("every answer", || {
        names.iter().all(|name| times_heard(&model, &format!("findings-of-{name}")) > 0)
    });
    world.finish();
    for name in names {
        let first = heard(&model, &format!("job-for-{name}")).all_text();
        assert!(
            first.contains("project-context") && !first.contains("lead-only-secret"),
            "{first}"
        );
        assert_eq!(times_heard(&model, &format!("findings-of-{name}")), 1);
        assert_has(&arguments(&world, name), &["--permission-mode=auto"]);
    }
    assert_eq!(world.tmux(&["display", "-p", "#{pane_id}"]).ok(), world.pane("lead"));

    // All that we add to a request: the tools and the briefing.
    for request in [heard(&model, "m1 from user"), heard(&model, "job-for-cat")] {
        let [tools, briefing] = request.paneteam_bytes(&who(&request));
        println!("tools {tools}, briefing {briefing}");
        assert!(tools > 2000 && tools + briefing < 6200, "{tools} + {briefing} bytes");
    }
}

#[test]
fn a_teammate_spawns_within_the_cap_and_no_looser_than_itself() {
    let world = world();
    let model = world.claude(|request| match request.text.contains("hire") {
        true => Reply::tools(vec![
            (SPAWN, json!({ "name": "loose", "prompt": "x", "permission_mode": "acceptEdits" })),
            (SPAWN, json!({ "name": "sly", "prompt": "x", "command": ["sh"] })),
            (SPAWN, json!({ "name": "one", "prompt": "x" })),
            (SPAWN, json!({ "name": "two", "prompt": "x" })),
        ]),
        false => Reply::text(""),
    });
    let lead = "[[member]]\nname = 'lead'\npermission_mode = 'acceptEdits'\nmodel = 'sonnet'\n";
    world.up(&format!(
        "max_spawned = 1\n[defaults]\nallow = ['Bash']\n{lead}{}allow = []",
        LEAD.replace("lead", "bob")
    ));
    world.run("send bob hire").ok();
    let results = model.wait_for("the results", |request| request.results.len() == 4).results;
    let refusals: Vec<_> =
        results.iter().filter(|it| it.is_error).map(|it| it.text.as_str()).collect();
    assert_has(
        &refusals.concat(),
        &["looser than its own", "unknown field `command`", "at most 1 spawned member"],
    );
    let spawned =
        if results.iter().any(|it| it.text.starts_with("one is starting")) { "one" } else { "two" };
    heard(&model, "from bob]");
    assert_has(&arguments(&world, spawned), &["--permission-mode=manual", "--model=sonnet"]);
    let allows = |name| {
        std::fs::read_to_string(world.state_dir().join(format!("members/{name}/settings.json")))
            .unwrap()
            .contains("\"Bash\"")
    };

    // The cap and the limits are for agents.
    world.run("spawn mine --model haiku").ok();
    assert_has(&arguments(&world, "mine"), &["--permission-mode=acceptEdits", "--model=haiku"]);
    assert_eq!([allows(spawned), allows("mine")], [false, true]);
}

#[test]
fn a_helper_on_a_fork_answers_its_spawner_and_its_pane_closes() {
    let world = world();
    let model = world.claude(|request| match who(request).as_str() {
        "bob" if request.text.contains("delegate") => Reply::tool(
            SPAWN,
            json!({ "name": "helper", "prompt": "look-it-up", "once": true, "fork": "bob" }),
        ),
        "helper" => Reply::text("the-answer"),
        _ => Reply::text(""),
    });
    world.up(&teammate());
    world.run("send bob shared-history").ok();
    world.finish();
    world.run("send bob delegate").ok();
    let (first, copy) = (heard(&model, "shared-history"), heard(&model, "look-it-up"));
    assert!(copy.session != first.session && copy.all_text().contains("shared-history"));
    assert_eq!(heard(&model, "the-answer").session, first.session);
    assert_eq!(world.await_state("helper", "stopped")["tokens"], 110);
    until_true("its pane to close", || world.tmux(&["list-panes", "-a"]).ok().lines().count() == 2);
    world.finish();
    assert_eq!(world.mail_to("lead").len(), 0);
}

#[test]
fn up_from_makes_a_copy_of_the_persons_conversation_the_lead() {
    let world = world();
    let model = world.claude(ok);
    world.assert_refused("up --from latest", &["no conversation", "/status"]);
    // It holds a label from some other team, which is no receipt here.
    world.shell("claude -p 'my-own-history [paneteam m2 from user]'").ok();
    let own = heard(&model, "my-own-history").session;
    let transcripts = || {
        world
            .stored()
            .into_iter()
            .filter(|(path, _)| path.ends_with(format!("{own}.jsonl")))
            .collect::<Vec<_>>()
    };
    let before = transcripts();

    world.run(&format!("up --from {own} --goal carry-on")).ok();
    let lead = heard(&model, "m1 from user");
    assert!(lead.session != own && lead.all_text().contains("my-own-history"));
    world.finish();
    world.shell("paneteam down && paneteam send lead second && paneteam up").ok();
    assert_eq!(heard(&model, "\nsecond\n").session, lead.session);
    assert!(transcripts() == before);
    assert_has(&world.run("up --from latest").refused(), &["has a lead already"]);
}

#[test]
fn a_role_is_as_up_read_it_and_its_limits_hold_for_whoever_its_member_spawns() {
    let world = world();
    let model = world.claude(|request| match request.text.contains("hire") {
        true => Reply::tool(
            SPAWN,
            json!({ "name": "child", "prompt": "child-job", "role": "general-purpose" }),
        ),
        false => Reply::text(""),
    });
    let role =
        "---\nname: reader\ndescription: d\ntools: Read\nmodel: haiku\ncolor: red\n---\nonly-read";
    world.write(".claude/agents/reader.md", role);
    world.write(
        ".claude/agents/broken.md",
        "---\nname: broken\ndescription: d\npermissionMode: yolo\n---\n",
    );
    world.up(&format!("goal = 'go'\n{LEAD}"));
    assert_has(&heard(&model, "m1 from user").all_text(), &["Roles for spawn_teammate: reader"]);
    assert_has(&world.run("spawn x --role reeder").refused(), &["did you mean `reader`"]);
    assert_has(&world.run("spawn x --role broken").refused(), &["broken.md", "yolo"]);

    world.write(".claude/agents/reader.md", role.replace("Read", "Read, Bash"));
    assert_has(&world.run("spawn bob --role reader --prompt hire").stderr, &["`color`"]);
    assert_has(&arguments(&world, "bob"), &["--model=haiku"]);
    for request in [heard(&model, "hire"), heard(&model, "child-job")] {
        let mut tools = request.tools();
        tools.retain(|tool| !tool.starts_with("mcp__paneteam__") && !tool.contains("Placeholder"));
        assert_eq!(tools, ["Read"]);
    }
    assert_has(&world.run("up").stderr, &["changed or gone: reader"]);
}

#[test]
fn wait_waits_for_who_is_spawned_meanwhile_and_a_helper_for_its_own_helper() {
    let world = world();
    let hire = |name: &str| {
        Reply::tool(
            SPAWN,
            json!({ "name": name, "prompt": format!("job-of-{name}"), "once": true }),
        )
    };
    world.claude(move |request| match who(request).as_str() {
        _ if request.text.contains("the-finding") => Reply::text("here is the-finding"),
        _ if !request.results.is_empty() => Reply::text("I am waiting"),
        "lead" if request.text.contains("m1 from user") => hire("outer"),
        "outer" => hire("inner"),
        "inner" => Reply::text("the-finding"),
        _ => Reply::text("I am waiting"),
    });
    world.up(&format!("goal = 'go'\n{LEAD}"));
    assert_eq!(world.finish(), "here is the-finding");
    world.await_state("outer", "stopped");
    assert_has(&world.run("send outer late").refused(), &["has stopped"]);
}

#[test]
fn a_helper_that_waits_for_its_subagent_gives_the_answer_that_follows() {
    let (world, go_on) = (world(), testkit::Latch::new());
    let held = go_on.clone();
    world.claude(move |request| {
        if request.text.contains("sub-result") {
            Reply::text("final")
        } else if request.text.contains("sub-job") {
            held.wait();
            Reply::text("sub-result")
        } else if request.results.is_empty() {
            let job =
                json!({ "description": "look", "prompt": "sub-job", "run_in_background": true });
            Reply::tool("Agent", job)
        } else {
            Reply::text("interim")
        }
    });
    world.up(&sleepers(&["lead"]));
    world
        .run("spawn helper --once --agent claude --permission-mode acceptEdits --prompt look")
        .ok();
    world.await_screen("helper", "interim");
    go_on.open();
    world.await_state("helper", "stopped");
    assert_eq!(column(&world.inbox("user"), "text"), ["final"]);
}

#[test]
fn an_agent_is_told_by_mail_of_a_spawn_that_cannot_start() {
    let world = world();
    let model = world.claude(|request| match request.text.contains("hire") {
        true => Reply::tool(SPAWN, json!({ "name": "ann", "prompt": "Rest." })),
        false => Reply::text("ok"),
    });
    world.up(LEAD);
    world.await_state("lead", "idle");
    world.script("claude", "echo no licence key; exit 1");
    world.run("send lead hire").ok();
    assert_has(&heard(&model, "ann could not start").text, &["no licence key"]);
    until_true("the spawn to be undone", || !world.run("status").ok().contains("ann"));
}
