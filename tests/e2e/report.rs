//! `paneteam report`, of a real run that is over.

use crate::support::*;

#[test]
fn it_records_tasks_mail_and_restarts_after_the_team_is_down() {
    let members = sleepers(&["lead"]) + &exec("good", "echo '<b>42</b>'") + &exec("bad", "exit 3");
    let world = running(&format!("goal = 'Ship it'\n{members}"));
    let lead = world.await_state("lead", "running");
    kill_process(&lead["pid"]);
    world.await_comeback(&lead);
    world.run("task add *Count* --owner good").ok();
    world.run("task add Break --owner bad --after 1").ok();
    world.run("send lead hello").ok();
    world.run("wait --timeout 60").refused();
    world.run("down").ok();

    let record = world.run("report --json").json();
    assert_eq!(record["outcome"], "failed");
    assert_eq!(column(record["tasks"].as_array().unwrap(), "stage"), ["completed", "failed"]);
    assert_eq!(column(record["restarts"].as_array().unwrap(), "member"), ["lead"]);
    assert_eq!(record["tasks"][0]["stints"][0]["owner"], "good");

    let both = ["project: Failed", "Ship it", "1 of 2 completed", "user → lead", "SIGKILL"];
    let markdown = world.run("report").ok();
    assert_has(&markdown, &both);
    assert_has(
        &markdown,
        &["### 1. \\*Count\\*\n\n**completed** · good", "```text\n<b>42</b>\n```"],
    );
    let page = world.run("report --html").ok();
    assert_has(&page, &both);
    assert_has(&page, &["default-src 'none'", "&lt;b&gt;42", "class=\"edge\"", "\"timeline\""]);
}
