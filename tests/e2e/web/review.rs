//! The real Claude Code's changes, reviewed and merged on the page.

use super::*;
use crate::claude::{last_handed, ours};

/// It writes a file that is named after its task, and is neater if it is told to be.
fn script(request: &Request) -> Reply {
    let Some((id, subject)) = last_handed(request) else { return Reply::text("ok") };
    let text = if request.text.contains("rejected it: Be neat") { "neat" } else { "draft" };
    let command = format!("echo {text}-{id} >{subject}; git add .");
    match request.results.last() {
        None => Reply::tool("Bash", json!({ "command": command })),
        Some(result) if result.tool == "Bash" => {
            ours("complete_task", json!({ "id": id, "result": "Written." }))
        }
        Some(_) => Reply::text("Done."),
    }
}

#[test]
fn changes_are_accepted_rejected_and_dropped_and_the_merge_brings_what_its_check_showed() {
    let world = repository();
    world.claude(script);
    let api = "[[member]]\nname = 'api'\nworktree = true\npermission_mode = 'acceptEdits'\nallow = ['Bash']\n";
    world.up(&(sleepers(&["lead"]) + api + &gate("true") + "review = 'user'"));
    let (server, browser) = (serve(&world), world.browser());

    for size in SIZES {
        let tab = sign_in(&browser, &server, size);
        let [kept, dropped] = ["kept", "dropped"].map(|it| format!("{size:?}.{it}"));
        let review = |file: &str| {
            let id = world.run(&format!("task add {file} --owner api")).ok();
            tab.click_near(file, "Review");
            tab.await_text(&format!("draft-{id}"));
            id
        };

        let id = review(&dropped);
        tab.click("Drop");
        tab.click_near("Cancel", "Drop");
        until_true("the drop", || {
            world.run(&format!("task show {id}")).ok().contains("dropped it")
        });

        let id = review(&kept);
        tab.click("Reject");
        tab.fill("What should change?", "Be neat");
        tab.click("Send back");
        tab.await_text("Pause all");
        tab.click_near(&kept, "Review");
        tab.await_text(&format!("neat-{id}"));
        tab.click("Accept");
        until_true("it to land", || world.stage(id.parse().unwrap()) == "landed");

        tab.click("Check and merge");
        tab.await_text("1 commit and 1 file from paneteam/project/team into main");
        tab.await_text(&format!("+neat-{id}"));
        assert!(!world.project().join(&kept).exists());
        tab.click_near("The check has passed", "Merge");
        assert_eq!(world.await_file(&kept), format!("neat-{id}\n"));
        assert!(!world.project().join(&dropped).exists());
        tab.await_text("Merged");
    }
}
