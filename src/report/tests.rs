//! These tests build a run's history from events, and read both documents back with parsers.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::collection::vec;
use proptest::prelude::*;
use pulldown_cmark::{Event as Markdown, Options, Parser};
use roxmltree::{Document, ParsingOptions};
use serde_json::{Value, json};

use super::Report;
use crate::model::properties::seeded;
use crate::model::run_history::{DiffSize, DiffText, RunHistory, RunHistoryBuilder};
use crate::model::{AgentKind, MemberSpec, State, TeamSpec, text};

const HOSTILE: [&str; 28] = [
    "<script>alert(1)</script>",
    "</title>",
    "</svg>",
    "<!--",
    "]]>",
    "\"'",
    "&amp;",
    "&#60;",
    "\n",
    "\r",
    "\n\n# ",
    "\n```\n",
    "~~~",
    "`",
    "\\",
    "|",
    "*a*",
    "_a_",
    "~~a~~",
    "![a](b)",
    "[^1]",
    "$a$",
    " {#a}",
    " #",
    "\n- ",
    "\x1b[2J",
    "\u{9b}",
    " 字 ",
];

/// Each event comes a second after the last.
fn fold(goal: &str, events: impl IntoIterator<Item = Value>) -> RunHistory {
    let mut builder = RunHistoryBuilder::default();
    for (second, event) in (0..).zip(events) {
        let at = Timestamp::from_second(second).unwrap();
        builder.apply(at, serde_json::from_value(event).unwrap());
    }
    let lead = MemberSpec::new("lead".parse().unwrap(), AgentKind::Claude, "/".into());
    let spec = json!({ "goal": goal, "layout": "grid", "members": [lead] });
    let spec: TeamSpec = serde_json::from_value(spec).unwrap();
    builder.finish(&"shop".parse().unwrap(), &spec, None)
}

fn documents(run: &RunHistory) -> (String, String) {
    let report = Report::new(run, TimeZone::UTC);
    let (mut markdown, mut html) = (Vec::new(), Vec::new());
    report.markdown(&mut markdown).and(report.html(&mut html)).unwrap();
    (String::from_utf8(markdown).unwrap(), String::from_utf8(html).unwrap())
}

fn task(id: u64, status: &str, owner: &str, text: &str, after: u64) -> Value {
    let task = json!({
        "id": id.to_string(), "subject": text, "status": status, "owner": owner,
        "blockedBy": [after.to_string()], "metadata": { "paneteam": { "result": text } },
    });
    json!({ "event": "task", "action": "imported", "by": "user", "task": task })
}

/// Returns an event that gives a task this status and this metadata.
fn task_with(id: u64, status: &str, text: &str, meta: Value) -> Value {
    let mut event = task(id, status, "lead", text, 0);
    event["task"]["metadata"]["paneteam"] = meta;
    event
}

fn refused(id: u64, kind: &str, reason: &str) -> Value {
    json!({ "event": "task_refused", "task": id.to_string(), "kind": kind, "reason": reason })
}

fn state(state: &str, reason: &str) -> Value {
    json!({ "event": "state", "member": "lead", "state": state, "reason": reason })
}

fn up() -> Value {
    json!({ "event": "up", "members": ["lead"] })
}

/// Builds both documents for a run that has `text` wherever text can come from outside.
fn documents_with(text: &str) -> (String, String) {
    let message =
        json!({ "id": "m1", "from": "a_b_", "to": "lead", "text": text, "sent": Timestamp::now() });
    let change = json!({ "base": "a", "commit": "b", "ref": "c" });
    let events = [
        task(1, "in_progress", "lead", text, 0),
        state("crashed", text),
        state("idle", text),
        task(1, "completed", text, text, 0),
        json!({ "event": "mail", "message": message }),
        json!({ "event": "answer", "member": "lead", "text": text }),
        refused(1, "review", text),
        task_with(2, "pending", text, json!({ "failure": text, "change": change })),
    ];
    let mut run = fold(text, events);
    let change = run.tasks[1].change.as_mut().unwrap();
    let added = String::from_iter(text.lines().map(|line| format!("+{line}\n")));
    change.diff = Some(DiffText { text: format!("@@ -0,0 +1 @@\n{added}"), is_cut: false });
    change.size = Some(DiffSize::default());
    documents(&run)
}

/// Returns a document's markup and its text separately.
fn parse_markdown(document: &str) -> (Vec<String>, String) {
    let (mut markup, mut texts) = (Vec::new(), String::new());
    for event in Parser::new_ext(document, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Markdown::Text(text) => texts += &text,
            other => markup.push(format!("{other:?}")),
        }
    }
    (markup, texts)
}

/// Skips the elements that fold a long text, since only those depend on the text.
fn parse_html(page: &str) -> (Vec<String>, String) {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let page = Document::parse_with_options(page, options).unwrap();
    let (texts, markup): (Vec<_>, Vec<_>) = page.descendants().partition(|node| node.is_text());
    let markup = markup.iter().filter(|it| !["details", "summary"].contains(&it.tag_name().name()));
    let attributes = |node: &roxmltree::Node<'_, '_>| {
        text::list(node.attributes().map(|it| format!("{}={}", it.name(), it.value())))
    };
    let markup = markup.map(|node| format!("{} {}", node.tag_name().name(), attributes(node)));
    (markup.collect(), texts.iter().filter_map(|node| node.text()).collect())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn hostile_text_stays_text(parts in vec(prop::sample::select(&HOSTILE[..]), 1..8)) {
        let hostile = parts.concat() + "x" + parts[0];
        let ((markdown, html), (safe_markdown, safe_html)) = (documents_with(&hostile), documents_with("tame"));
        let (whole, line) = (text::printable(hostile.trim_end()), text::line(&hostile, 1000));
        prop_assert_eq!(text::printable(&markdown), &*markdown);
        prop_assert_eq!(text::printable(&html), &*html);

        let (markup, texts) = parse_markdown(&markdown);
        prop_assert_eq!(markup, parse_markdown(&safe_markdown).0);
        prop_assert!(texts.matches(&*whole).count() >= 4, "{}", texts);
        prop_assert!(texts.contains(&format!("1. {line}")), "{}", texts);

        let (markup, texts) = parse_html(&html);
        prop_assert_eq!(markup, parse_html(&safe_html).0);
        prop_assert!(texts.matches(&*whole).count() >= 5, "{}", texts);
    }
}

#[test]
fn time_that_the_team_was_down_is_nobodys_and_coming_up_is_no_restart() {
    let run = fold(
        "",
        [
            up(),
            state("working", ""),
            task(1, "in_progress", "lead", "a", 0),
            json!({ "event": "down" }),
            state("exited", "the team is down"),
            up(),
            state("working", ""),
            task(1, "completed", "lead", "a", 0),
            json!({ "event": "tokens", "member": "lead", "used": 1200, "task": "1" }),
            json!({ "event": "tokens", "member": "gone", "used": 34, "task": null }),
        ],
    );
    assert_eq!(run.tasks[0].time().as_secs(), 1 + 2);
    assert_eq!(run.members[0].time_in(State::Working).as_secs(), 2 + 3);
    assert_eq!(run.period.length().as_secs(), 7);
    assert_eq!(
        (run.spent.tokens, run.tasks[0].spent.tokens, run.members[1].spent.tokens),
        (1234, 1200, 34)
    );
    assert_eq!((run.restarts.len(), run.members[0].completed), (0, 1));
    assert!(documents(&run).0.contains("lead · 3.0s · ended 00:00:07 · 1,200 tokens"));
}

#[test]
fn a_task_that_is_removed_while_in_progress_keeps_no_clock_running() {
    let removed = json!({ "event": "task_removed", "id": "1", "by": "user" });
    let down = json!({ "event": "down" });
    let run = fold("", [up(), task(1, "in_progress", "lead", "a", 0), removed, down]);
    assert_eq!(run.period.length().as_secs(), 2);
}

#[test]
fn a_refusal_ends_an_attempt_and_shows_the_gates_last_lines() {
    let output = String::from_iter((1..=30).map(|line| format!("\nline {line}")));
    let working = || task(1, "in_progress", "lead", "a", 0);
    let gate = refused(1, "gate", &format!("the gate `test` refused:{output}"));
    let done = || task(1, "completed", "lead", "a", 0);
    let run = fold("", [working(), working(), gate, working(), done(), done()]);
    assert_eq!(run.tasks[0].attempts, 2);
    let markdown = documents(&run).0;
    assert!(markdown.contains("`test` refused:\n… (20 earlier lines)\nline 21\n"), "{markdown}");
    assert!(markdown.contains("line 30\n") && markdown.contains("No task needs you."));
}

#[test]
fn waiting_for_a_verdict_is_not_time_spent_on_a_task() {
    let review = json!({ "reviewer": "user", "isHandedOver": true });
    let submission =
        json!({ "by": "lead", "skipsGates": false, "isCommitted": true, "review": review });
    let held = json!({ "stage": "in_review", "submission": submission });
    let working = task(1, "in_progress", "lead", "a", 0);
    let run = fold("", [working, task_with(1, "in_progress", "a", held), up(), up()]);
    assert_eq!((run.tasks[0].time().as_secs(), run.period.length().as_secs()), (1, 1));
}

#[test]
fn the_page_says_which_diffs_it_leaves_out_and_keeps_each_label_whole() {
    let subject = "A long subject, 很长的主题, ".repeat(20) + "to its end";
    let meta = json!({ "change": { "base": "a", "commit": "b", "ref": "c" } });
    let mut run = fold("", [task_with(1, "completed", &subject, meta)]);
    run.tasks[0].change.as_mut().unwrap().size = Some(DiffSize::default());
    let page = documents(&run).1;
    assert!(page.contains("leaves out those of 1 task") && page.contains("paneteam diff 1"));
    assert!(page.contains(&format!(r#"<b dir="auto">{subject}</b>"#)));
}

#[test]
fn each_restart_has_its_cause() {
    let (idle, crash) = (|| state("idle", ""), || state("crashed", "killed"));
    let asked = json!({ "event": "restart", "member": "lead", "fresh": false });
    let run = fold("", [up(), idle(), crash(), crash(), idle(), up(), idle(), asked, up(), idle()]);
    let causes: Vec<_> = run.restarts.iter().map(|restart| &restart.cause).collect();
    assert_eq!(causes, ["crashed: killed", "found dead by up", "on request"]);
    assert_eq!(run.members[0].restarts, 3);
}

#[test]
fn the_pictures_of_a_long_run_stay_small_and_say_what_they_leave_out() {
    let events = (1..=10_000).flat_map(|id| {
        // The first two wait for each other.
        let task = |status| task(id, status, "lead", "a", if id == 1 { 2 } else { id - 1 });
        [state("working", ""), task("in_progress"), task("completed"), state("idle", "")]
    });
    let (markup, texts) = parse_html(&documents(&fold("", events)).1);
    let count = |tag| markup.iter().filter(|node| node.starts_with(tag)).count();
    assert_eq!(count("article "), 10_000);
    assert!(count("rect ") < 1500, "{}", count("rect "));
    assert!(texts.contains("60 of 10,000 tasks") && texts.contains("too brief to tell apart"));
}
