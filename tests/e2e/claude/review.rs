//! Claude Code as worker and as reviewer, from an imported checklist to the user's branch.

use serde_json::json;

use super::*;
use crate::worktrees::{Worktrees, repository};

const TEAM: &str = r#"
[gates]
task_completed = ["test -e a.txt"]
review = "checker"
[defaults]
permission_mode = "acceptEdits"
allow = ["Bash"]
[[member]]
name = "lead"
command = ["sleep", "9999"]
[[member]]
name = "checker"
"#;

/// Returns the id in the latest line of the conversation that starts with `start`.
fn latest_id(request: &Request, start: &str) -> String {
    let history = request.all_text();
    let rest = history.lines().filter_map(|line| line.strip_prefix(start)).next_back().unwrap();
    rest.chars().take_while(char::is_ascii_digit).collect()
}

/// Its first attempts at tasks 4 and 9 are sloppy.
fn worker(request: &Request) -> Reply {
    let id = latest_id(request, "Task ");
    let script = match request.text.contains("has rejected it: Be neat") {
        true => format!("grep -q sloppy {id}.new && echo neat >{id}.new"),
        false if id == "4" || id == "9" => format!("echo sloppy >{id}.new; git add ."),
        false => format!("echo neat >{id}.new; git add ."),
    };
    match request.results.last() {
        None => Reply::tool("Bash", json!({ "command": script })),
        Some(result) if result.tool == "Bash" => {
            ours("complete_task", json!({ "id": id, "result": "Written." }))
        }
        Some(_) => Reply::text("Done."),
    }
}

/// It goes by the file in its own worktree.
fn checker(request: &Request) -> Reply {
    let id = latest_id(request, "Review task ");
    match request.results.last() {
        None => Reply::tool("Bash", json!({ "command": format!("cat {id}.new") })),
        Some(result) if result.tool != "Bash" => Reply::text("Judged."),
        Some(result) if result.text.contains("neat") => {
            ours("update_task", json!({ "id": id, "action": "accept" }))
        }
        Some(_) => {
            ours("update_task", json!({ "id": id, "action": "reject", "reason": "Be neat" }))
        }
    }
}

#[test]
fn twelve_tasks_are_reviewed_and_the_users_branch_gets_exactly_what_was_chosen() {
    let world = repository();
    world.claude(
        |request| if who(request) == "checker" { checker(request) } else { worker(request) },
    );
    world.up(&format!("{TEAM}[[member]]\nname = 'dev'\ncount = 3\nworktree = true\n"));
    world.shell("seq -f '- [ ] Write file %g' 12 >~/todo.md; paneteam task import ~/todo.md").ok();
    world.finish();
    let mut rejected =
        Vec::from_iter(world.events("task_refused").iter().map(|it| it["task"].to_string()));
    rejected.sort();
    assert_eq!(rejected, ["\"4\"", "\"9\""]);
    assert_eq!(world.landed("4.new"), "neat");
    // The lead hears of each task once, when it lands.
    assert_eq!(world.mail_to("lead").len(), 12, "{:?}", column(&world.mail_to("lead"), "text"));

    world.shell("paneteam task reject 7 --drop && paneteam merge --except 11").ok();
    let files = world.shell("git ls-files '*.new' | sort -n | cut -d. -f1 | xargs").ok();
    assert_eq!(files, "1 2 3 4 5 6 8 9 10 12");
    let github = world.github();
    assert_has(&world.run("pr --only 11").ok(), &["Pushed 1 task (11)", "/pull/1"]);
    assert_eq!(
        github.shell("git diff --name-only main $(git branch --list 'paneteam/*')"),
        "11.new"
    );
    assert_has(github.pull_requests()[0]["body"].as_str().unwrap(), &["Written.", "checker"]);
}

#[test]
fn a_reviewer_that_gives_no_verdict_is_reminded_once_and_then_the_user_is_asked() {
    let world = world();
    let model = world.claude(|_| Reply::text("Looks fine."));
    world.up(&TEAM.replace("test -e a.txt", "true"));
    world.shell("paneteam task add Work && paneteam task done 1 --as lead").ok();
    assert_eq!(world.run("wait --timeout 100").code, 3);
    assert_eq!(times_heard(&model, "still waits for your verdict"), 1);
    assert_has(&world.run("task show 1").ok(), &["the verdict of user"]);
}

#[test]
fn an_agent_cannot_accept_a_change_that_it_has_not_been_handed() {
    let world = world();
    world.claude(ok);
    world.up(&TEAM.replace("test -e a.txt", "true"));
    world
        .shell("paneteam pause checker && paneteam task add Work && paneteam task done 1 --as lead")
        .ok();
    assert_has(&world.run("task accept 1 --as checker").refused(), &["has not been handed"]);
    assert_eq!(world.task(1)["status"], "in_progress");
}

#[test]
fn a_lone_agent_is_woken_when_the_user_accepts_what_its_next_task_waits_for() {
    let world = world();
    let model = world.claude(ok);
    world.up("[gates]\nreview = 'user'\n[[member]]\nname = 'lead'\n");
    world.shell("paneteam task add One && paneteam task add Two --after 1").ok();
    world.shell("paneteam task done 1 --as lead && paneteam task accept 1").ok();
    heard(&model, "Take the next with claim_task");
}

#[test]
fn a_reviewer_in_a_fresh_conversation_is_handed_its_review_again() {
    let world = world();
    let model = world.claude(|request| match request.results.last() {
        None => ours("send_message", json!({ "to": "lead", "text": "Is it meant so?" })),
        Some(_) => Reply::text("Asked."),
    });
    world.up(&TEAM.replace("test -e a.txt", "true"));
    world.shell("paneteam task add Work && paneteam task done 1 --as lead").ok();
    assert_eq!(world.run("wait --timeout 100").code, 3);
    let first = heard(&model, "Review task 1").session;
    world.run("restart checker --fresh").ok();
    model.wait_for("the second hand-over", |request| {
        request.session != first && request.text.contains("Review task 1")
    });
}
