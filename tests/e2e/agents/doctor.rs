//! `doctor --live`, which tries the real agents.

use super::*;

#[test]
fn each_agent_is_tried_for_real_and_a_missing_login_is_named() {
    let world = world();
    let model =
        world.agents(|request| match request.text.split('`').find(|it| it.starts_with("touch ")) {
            Some(command) => shell(command),
            None if request.text.contains("`pong`") => {
                ours("send_message", json!({ "to": "doctor", "text": "pong" }))
            }
            None => ok(request),
        });
    let team = "[[member]]\nname = 'a'\ncount = 2\n";
    world.write("paneteam.toml", format!("{team}[[member]]\nname = 'b'\nagent = 'codex'\n"));
    let run = world.run("doctor --live --json");
    assert_has(&run.stderr, &["costs about four model requests"]);
    let checks = run.json();
    let subjects = column(checks.as_array().unwrap(), "subject").join(", ");
    let steps = |agent| {
        ["start", "mail", "tools", "resume", "prompt"].map(|it| format!("{agent} {it}")).join(", ")
    };
    assert!(
        subjects.ends_with(&format!("paneteam, {}, {}", steps("claude"), steps("codex"))),
        "{run}"
    );
    assert_eq!(run.stdout.matches("is answered from outside").count(), 2);

    model.start_over(|_| Reply::error(401, "authentication_error"));
    world.write("paneteam.toml", team);
    let run = world.run("doctor --live");
    assert!(run.code == 1 && run.stdout.contains("/login"), "{run}");
    assert_eq!(world.run("ls --json").json(), json!([]));
    testkit::until_true("its processes to end", || world.processes().is_empty());
}
