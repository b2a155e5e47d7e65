//! The person is called once for each thing, by a bell, the desktop and their own command.

use testkit::until_true;

use crate::support::*;

#[test]
fn mail_a_failure_and_the_end_of_the_work_each_call_once_whoever_is_supervisor() {
    let world = world();
    let program = if cfg!(target_os = "macos") { "osascript" } else { "notify-send" };
    world.script(program, "printf '%s\\n' \"$*\" >>desktop");
    world.script("tool", "exec sleep 9999");
    world.up(&(sleepers(&["lead", "b"])
        + "[[member]]\nname = 'api'\ncommand = ['tool']"
        + LOG_ALERTS));
    world.tmux(&["new-window", "sleep 9999"]).ok();
    world.paneteam(&["send", "user", "-- <b>$(touch pwned)", "--as", "b"]).ok();
    let alert = world.await_alerts(1).remove(0);
    assert_eq!(
        [&alert["team"], &alert["kind"], &alert["member"], &alert["text"]],
        ["project", "mail", "b", "b: -- <b>$(touch pwned)"]
    );
    assert_has(&world.await_file("desktop"), &["paneteam: project", "$(touch pwned)"]);
    until_true("the bell", || {
        world.tmux(&["list-windows", "-F", "#{window_bell_flag}"]).ok().contains('1')
    });

    for name in ["lead", "b", "api"] {
        let before = world.member(name);
        world.kill_runner(name);
        world.await_comeback(&before);
    }
    std::fs::remove_file(world.bin().join("tool")).unwrap();
    kill_process(&world.member("api")["pid"]);
    world.await_alerts(2);
    assert_eq!(world.run("focus --json").json()["member"], "api");
    assert_eq!(world.tmux(&["display", "-p", "#{pane_id}"]).ok(), world.pane("api"));
    assert_has(&world.run("peek api").ok(), &["api has stopped"]);

    world.shell("paneteam task add a && paneteam task add b && paneteam task done 1 && paneteam task done 2").ok();
    assert_eq!(column(&world.await_alerts(3), "kind"), ["mail", "failure", "done"]);
    assert!(!world.project().join("pwned").exists());
}

#[test]
fn a_team_that_comes_to_rest_with_failed_tasks_calls_once_and_again_after_a_retry() {
    let tasks = "[[task]]\nsubject = 'Build'\nowner = 'w'\n".repeat(2);
    let world =
        running(&(sleepers(&["lead"]) + &exec("w", "echo no disk; false") + &tasks + LOG_ALERTS));
    let alert = world.await_alerts(1).remove(0);
    assert_has(
        alert["text"].as_str().unwrap(),
        &["2 tasks have failed", "task 1 (Build)", "no disk"],
    );

    for name in ["lead", "w"] {
        world.kill_runner(name);
        until_true("a new runner", || {
            let own = world.events("state").into_iter().filter(|it| it["member"] == name);
            let mut since_crash = own.skip_while(|it| it["state"] != "crashed");
            since_crash.any(|it| it["state"] == "idle" || it["state"] == "running")
        });
    }
    world.run("send user between").ok();
    world.await_alerts(2);
    world.run("task retry 2").ok();
    let alerts = world.await_alerts(3);
    assert_eq!(column(&alerts, "kind"), ["failure", "mail", "failure"]);
    assert_has(alerts[2]["text"].as_str().unwrap(), &["task 2 (Build) has failed"]);
}

#[test]
fn work_that_a_member_has_left_for_nobody_calls() {
    let adder = exec("w", "paneteam task add Orphan") + "[[task]]\nsubject = 'Plan'\nowner = 'w'";
    let world = running(&(sleepers(&["lead"]) + &adder + LOG_ALERTS));
    assert_eq!(column(&world.await_alerts(1), "kind"), ["stuck"]);
}

#[test]
fn a_terminal_that_shows_notifications_is_sent_them_and_doctor_tries_every_route() {
    let world = world();
    let program = if cfg!(target_os = "macos") { "osascript" } else { "notify-send" };
    world.script(program, "printf '%s\\n' \"$*\" >>desktop");
    world.write("kitty.src", "xterm-kitty|a stand-in,\n\tuse=xterm-256color,\n");
    world.shell("tic -x -o compiled kitty.src").ok();
    // Builds of ncurses name the folder either by the first letter or by its code.
    world
        .shell("for d in x 78; do mkdir -p ~/.terminfo/$d; cp compiled/*/* ~/.terminfo/$d; done")
        .ok();
    world.up(&(sleepers(&["lead"]) + LOG_ALERTS));
    let terminal = world.terminal(80, 24, &["env", "TERM=xterm-kitty", "paneteam", "attach"]);
    await_shown(&terminal, "to detach");
    terminal.copy_output_to("sent");
    let await_sent = |code: &str| {
        let sent = || std::fs::read(world.project().join("sent")).unwrap_or_default();
        until_true(code, || String::from_utf8_lossy(&sent()).contains(code));
    };
    world.run("send user hello --as lead").ok();
    world.await_alerts(1);
    assert!(!world.project().join("desktop").exists());
    await_sent("\x1b]99;;paneteam: project: lead: hello\x1b\\");

    let folder = world.project().display().to_string();
    let doctor = "paneteam doctor --notify; echo ended; sleep 7777";
    world.tmux(&["new-window", "-t", "=project:", "-c", &folder, "sh", "-c", doctor]).ok();
    await_shown(&terminal, "ended");
    let routes = ["it was rung", "sent to 1 terminal", "took a notification", "took the alert"];
    assert_has(&terminal.screen(), &routes);
    await_sent("\x1b]99;;paneteam: project: This is a test alert");
    assert_has(&world.await_file("desktop"), &["test alert"]);
    assert_has(world.await_alerts(2)[1]["text"].as_str().unwrap(), &["test alert"]);

    world.write("paneteam.toml", sleepers(&["lead"]) + "[notify]\ncommand = 'echo no >&2; false'");
    let failed = world.run("doctor --notify");
    assert_eq!(failed.code, 1);
    assert_has(&failed.stdout, &["notify.command exited with status 1: no", "not rung"]);
}
