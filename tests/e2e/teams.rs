//! Mail between teams, receipts, and the ready teams.

use serde_json::json;

use crate::support::*;

#[test]
fn mail_crosses_teams_and_its_reply_finds_the_way_back() {
    let world = running(&sleepers(&["lead"]));
    world.write("shop/paneteam.toml", sleepers(&["lead"]));
    world.shell("cd shop && paneteam up && paneteam send user first").ok();
    let id = world.run("send Lead@Shop question --as lead").ok();
    assert_eq!([id.as_str(), &world.run(&format!("receipt {id}")).ok()], ["m2@shop", "queued"]);

    let asked = world.run("inbox -t shop --as lead --json").json();
    assert_eq!([&asked["from"], &asked["text"]], ["lead@project", "question"]);
    assert_eq!(world.run("receipt m2@shop").ok(), "delivered");
    assert_has(
        &world.mcp("lead").call("read_inbox", json!({ "id": id })).unwrap(),
        &["is delivered"],
    );
    world.run("send lead@project answer --reply-to m2 -t shop --as lead").ok();
    assert_eq!(world.run("inbox --as lead").ok(), "m1 from lead@shop, in reply to m2\n  answer");

    world.assert_refused("send lead@shoq hi", &["did you mean `shop`"]);
    world.assert_refused("send led@shop hi", &["did you mean `lead`"]);
    world.assert_refused("send lead hi --reply-to m9", &["user has no message m9"]);
    world.assert_refused("receipt m9", &["no message m9"]);
}

#[test]
fn each_ready_team_starts_and_the_users_own_come_first() {
    let world = world();
    world.script("claude", "exec sleep 9999");
    let teams = [("review", "security"), ("debug", "third"), ("feature", "frontend")];
    for (template, member) in teams {
        let started = world.run(&format!("up {template} --goal go --json")).json();
        assert!(started["started"].as_array().unwrap().contains(&json!(member)), "{started}");
        assert_eq!(started["team"], format!("project-{template}"));
        world.run("rm --force").ok();
    }
    let own = world.home().join(".config/paneteam/teams");
    world.write(own.join("Review.toml"), sleepers(&["mine"]));
    world.write(own.join("docs.toml"), "gaol = 'x'");
    assert_eq!(world.run("up review --json").json()["started"], json!(["mine"]));
    world.assert_refused("up docs", &["teams/docs.toml:1"]);
    world.assert_refused("up dogs", &["did you mean `docs`"]);
}

#[test]
fn a_member_is_no_person_on_another_team() {
    let world =
        running(&exec("lead", "paneteam send -t shop lead hello; paneteam approve -t shop lead"));
    world.write("shop/paneteam.toml", sleepers(&["lead"]));
    world.shell("(cd shop && paneteam up) && paneteam task add a --owner lead").ok();
    assert_has(&world.run("wait").stdout, &["lead@project cannot answer"]);
    assert_eq!(world.run("inbox -t shop --as lead --json").json()["from"], "lead@project");
}
