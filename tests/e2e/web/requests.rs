//! Requests that are wrong, repeated, late or large, and teams that end while they are shown.

use super::*;

#[test]
fn a_bad_request_does_nothing_and_a_repeated_one_is_done_once() {
    let world = running(&sleepers(&["lead"]));
    let server = serve(&world);
    let user = server.sign_in();
    let mail = |text: &str| intent(json!({ "send": { "to": "lead", "text": text } }));

    for body in ["", "{", "[]", r#"{"action":{"pause":null}}"#, &"[".repeat(100_000)] {
        user.request("POST", &format!("{TEAM}/actions"), body).refused(400);
    }
    act(&user, &intent(json!({ "explode": "lead" }))).refused(400);
    act(&user, &intent(json!({ "interrupt": "../lead" }))).refused(400);
    act(&user, &mail(&"x".repeat(5 << 20))).refused(413);
    user.get(&format!("{TEAM}/tasks?offset=many")).refused(400);
    for path in ["/api/teams/none/tasks", "/api/none", "/../Cargo.toml"] {
        user.get(path).refused(404);
    }
    // Git would take this for an option.
    let patch = user.get(&format!("{TEAM}/patch?from=--output=written&to=HEAD&path=a"));
    assert!(patch.status != 200 && !world.project().join("written").exists(), "{patch:?}");
    let astray = intent(json!({ "send": { "to": "led", "text": "hello" } }));
    assert_has(&act(&user, &astray).refused(409), &["led"]);

    let mut late = mail("late");
    late["run"] = json!("an earlier one");
    assert_has(&act(&user, &late).refused(409), &["a new run"]);

    let once = mail("once");
    let answers = act_at_once(&user, [&once; 4]).map(|it| it.json());
    assert_eq!(answers, [(); 4].map(|()| act(&user, &once).json()));
    assert_eq!(column(&world.mail_to("lead"), "text"), ["once"]);
}

#[test]
fn a_verdict_is_for_the_change_that_was_seen_and_a_huge_diff_is_cut() {
    let world = repository();
    world.up(&reviewed_team());
    world.run("down").ok();
    let server = serve(&world);
    let user = server.sign_in();
    let accept_what_is_shown = || {
        let commit = user.get(&format!("{TEAM}/tasks/1")).json()["commit"].take();
        let mut request = intent(json!({ "accept": "1" }));
        request["seen"] = json!({ "task": "1", "commit": commit });
        request
    };
    submit(&world, "Work", "echo first >work");
    let late = accept_what_is_shown();
    world.shell("paneteam task reject 1 && paneteam task claim 1 --as api").ok();
    world.commit("api", "work", "second");
    world.run("task done 1 --as api").ok();
    act(&user, &late).refused(409);
    assert_ne!(act(&user, &intent(json!({ "accept": "1" }))).status, 200);
    assert_eq!(world.stage(1), "in_review");
    act(&user, &accept_what_is_shown()).json();
    until_true("it to land", || world.stage(1) == "landed");
    assert_eq!(world.landed("work"), "second");

    // A commit that was put on the team's branch by hand is merged only as it was checked.
    let by_hand = |text: &str| {
        let branch = "paneteam/project/team";
        let line = format!(
            "git worktree add -qd ../hand {branch} && cd ../hand && echo {text} >by-hand && git add . && git commit -qm Hand && git update-ref refs/heads/{branch} HEAD && git worktree remove ."
        );
        world.shell(&line).ok();
    };
    let check =
        || user.request("POST", &format!("{TEAM}/merge-check"), "{}").json()["check"].take();
    by_hand("seen");
    let seen = check();
    by_hand("unseen");
    assert_has(&act(&user, &intent(json!({ "merge": seen }))).refused(409), &["since the check"]);
    act(&user, &intent(json!({ "merge": check() }))).json();
    assert_eq!(world.await_file("by-hand"), "unseen\n");

    submit(
        &world,
        "Huge",
        "yes 'A line of the fifty megabytes' | head -c 50000000 >huge; echo x >later",
    );
    let diff = user.get(&format!("{TEAM}/diff?task=2")).json();
    assert_eq!(column(diff["files"].as_array().unwrap(), "path"), ["huge", "later"]);
    let [from, to] = ["from", "to"].map(|end| diff[end].as_str().unwrap());
    let [huge, later] = ["huge", "later"]
        .map(|it| user.get(&format!("{TEAM}/patch?from={from}&to={to}&path={it}")));
    assert!(huge.json()["is_cut"] == true && huge.body.len() < 1 << 20);
    assert!(later.json()["is_cut"] == false && later.body.contains("+x"), "{later:?}");
}

#[test]
fn the_stream_tells_of_a_team_that_starts_stops_dies_and_is_removed() {
    let world = world();
    let server = serve(&world);
    let user = server.sign_in();
    let mut events = user.events("/api/events");
    let (name, mut state) = events.next().unwrap();
    assert_eq!((name.as_str(), &state["teams"]), ("state", &json!({})));
    let mut await_team = |what: &str, is_wanted: fn(&Value) -> bool| {
        while !is_wanted(&state["teams"]["project"]) {
            let (_, patch) = events.next().unwrap_or_else(|| panic!("it is not {what}: {state}"));
            let patch: json_patch::Patch = serde_json::from_value(patch).unwrap();
            json_patch::patch(&mut state, &patch).unwrap();
        }
    };
    let is_running =
        |team: &Value| team["is_up"] == true && team["members"][0]["state"] == "running";

    world.up(&sleepers(&["lead"]));
    await_team("up", is_running);
    world.run("down").ok();
    await_team("down", |team| team["is_up"] == false && team["needs"] == json!([]));
    act(&user, &intent(json!({ "interrupt": "lead" }))).refused(409);
    act(&user, &intent(json!({ "start": { "goal": null } }))).json();
    await_team("up again", is_running);

    // Nothing is written to the team's files when it dies like this.
    let doomed = world.processes().into_iter().filter(|it| it.pid != server.pid());
    let pids = Vec::from_iter(doomed.map(|it| it.pid.to_string())).join(" ");
    world.shell(&format!("kill -STOP {pids}; kill -KILL {pids}"));
    await_team("dead", |team| team["needs"][0]["kind"] == "team_died");

    world.run("rm --force").ok();
    await_team("removed", Value::is_null);
    user.get(&format!("{TEAM}/tasks")).refused(404);
    act(&user, &intent(json!({ "pause": null }))).refused(404);
    assert!(!world.state_dir().exists());
}
