//! Watching and steering a team on the page, and what the page keeps while things change under it.

use testkit::Latch;

use super::*;
use crate::claude::heard;

#[test]
fn a_team_is_watched_and_steered() {
    let (world, never) = (world(), Latch::new());
    let model = world.claude(move |request| {
        match request.text.contains("Ponder") && !request.text.contains("Go on") {
            true => (never.wait(), Reply::text("")).1,
            false => {
                Reply::text(format!("Answer-to-{}", request.text.matches("Desktop").count().min(1)))
            }
        }
    });
    world.up(&(LEAD.to_owned() + &sleepers(&["alice"])));
    let (server, browser) = (serve(&world), world.browser());

    let mail_lead = |tab: &Tab<'_>, text: &str| {
        visit(tab, &server, "/members/lead");
        tab.fill("Message to lead", text);
        tab.click("Send");
        heard(&model, text);
    };

    let give_goal = |tab: &Tab<'_>, goal: &str| {
        tab.click("Overview");
        tab.fill("A further goal", goal);
        tab.click("Give");
        heard(&model, goal);
        world.await_state("lead", "idle");
    };

    for (round, size) in SIZES.into_iter().enumerate() {
        let tab = sign_in(&browser, &server, size);
        give_goal(&tab, &format!("Also do {size:?}").to_lowercase());
        visit(&tab, &server, "/members/lead");
        tab.await_text("❯");
        mail_lead(&tab, &format!("Hello from {size:?}"));
        for part in ["Screen", "Transcript"] {
            let text = format!("document.querySelector('[aria-label={part}]').innerText");
            tab.await_true(&format!("{text}.includes('Answer-to-{round}')"));
        }
        tab.await_true("new Set([...document.querySelectorAll('[aria-label=Screen] pre span')].map(it => getComputedStyle(it).color)).size > 1");
        world.await_state("lead", "idle");

        tab.click("Pause");
        until_true("the pause", || world.member("lead")["paused"] == true);
        tab.click("Resume");
        until_true("its end", || world.member("lead")["paused"] == false);

        tab.click("Tasks");
        tab.click("Add a task");
        tab.fill("Subject", &format!("Plan {size:?}"));
        tab.fill("Description", "Größe 注文");
        tab.click("Add task");
        tab.click(&format!("{} Plan", round + 1));
        tab.click("Edit");
        tab.fill("Subject", &format!("Build {size:?}"));
        tab.click("Save");
        let task = || world.task(round as u32 + 1);
        until_true("the edit", || task()["subject"] == format!("Build {size:?}"));
        assert_eq!(task()["description"], "Größe 注文");
        visit(&tab, &server, "/graph");
        tab.await_text(&format!("Build {size:?}"));

        world.paneteam(&["send", "user", &format!("News for {size:?}"), "--as", "alice"]).ok();
        tab.click("Mail");
        tab.await_text(&format!("News for {size:?}"));
        tab.await_text(&format!("Hello from {size:?}"));
    }
    assert_eq!(world.tasks().len(), 2);

    for size in SIZES {
        let tab = sign_in(&browser, &server, size);
        mail_lead(&tab, &format!("Ponder on {size:?}"));
        world.await_state("lead", "working");
        tab.click("Interrupt");
        world.await_state("lead", "idle");
        give_goal(&tab, &format!("Go on with {size:?}"));
    }
}

#[test]
fn a_draft_and_the_scroll_position_outlast_updates_and_a_restart_of_the_server() {
    let world = running(&sleepers(&["lead"]));
    world.shell("for n in $(seq 30); do paneteam send lead old-$n; done").ok();
    let (mut server, browser) = (serve(&world), world.browser());

    for size in SIZES {
        let tab = sign_in(&browser, &server, size);
        let draft = format!("Half a thought on {size:?}");
        tab.click("Mail");
        tab.await_text("old-15");
        tab.fill("Message", &draft);
        // New mail goes above this, which must stay where it is on the screen.
        tab.evaluate(
            "field = document.activeElement;
             anchor = () => document.evaluate('//*[text()=\"old-15\"]', document).iterateNext();
             anchor().scrollIntoView({ block: 'center', behavior: 'instant' })",
        );
        let place = || {
            tab.evaluate("[Math.round(anchor().getBoundingClientRect().y / 4), field.isConnected && field.value]")
        };
        let before = place();
        assert_eq!(before[1], draft);

        world.run(&format!("send lead live-{size:?}")).ok();
        tab.await_text(&format!("live-{size:?}"));
        assert_eq!(place(), before);
        assert_eq!(tab.evaluate("document.activeElement === field"), true);

        let port = server.port.to_string();
        server.stop();
        tab.await_text("stale");
        world.run(&format!("send lead missed-{size:?}")).ok();
        server = world.web(&["--port", &port]);
        tab.fill("Address from", &server.address);
        tab.press_enter();
        tab.await_text(&format!("missed-{size:?}"));
        tab.await_gone("stale");
        assert_eq!(place(), before);

        // A double tap sends it once.
        tab.call("Fetch.enable", json!({ "patterns": [{ "urlPattern": "*/actions" }] }));
        tab.evaluate("field.form.requestSubmit(); field.form.requestSubmit()");
        tab.call("Fetch.disable", json!({}));
        tab.await_true("field.value === ''");
        assert_eq!(world.mail_to("lead").iter().filter(|it| it["text"] == draft).count(), 1);
    }

    let tab = sign_in(&browser, &server, Size::Phone);
    world.run("rm --force").ok();
    tab.await_text("removed");
}
