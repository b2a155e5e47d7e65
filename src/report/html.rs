//! The record as one page, with no script and no request. All text goes through [`escape`].
//!
//! The page is also well-formed XML, so that a strict parser can check it.

use super::{BRANCH_HEADS, MEMBER_HEADS, RESTART_HEADS, Report, branch_row, graph, member_row};
use crate::model::chronicle::{Stage, TaskStory};
use crate::model::{MemberName, Message, text};

const STYLE: &str = include_str!("page.css");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// A result or a message with more bytes or lines than this is folded.
const LONG: (usize, usize) = (700, 8);
/// A browser lays out only those batches of entries that are in sight.
const BATCH: usize = 100;

impl Report<'_> {
    pub fn html(&self) -> String {
        let run = self.run;
        let (team, outcome, verdict) = (&run.team, run.outcome, self.verdict());
        let synopsis = escape(&self.synopsis());
        let figures =
            self.figures().map(|(name, it)| format!("<div><dt>{name}</dt><dd>{it}</dd></div>"));
        let mut page = format!(
            r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="{POLICY}"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>{team}: {verdict}</title>
<style>{STYLE}</style></head><body>
<header><h1>{team} <span class="badge {outcome}">{verdict}</span></h1><p>{synopsis}</p></header>
<main>"#
        );
        for (title, text) in [("The lead’s last answer", &run.answer), ("Goal", &run.goal)] {
            let quote = |text| format!(r#"<div class="card text">{}</div>"#, escape(text));
            page.extend(text.as_deref().map(|text| section(title, quote(text))));
        }
        page += &format!("<dl>{}</dl>", figures.concat());
        let restarts = run.restarts.iter().map(|restart| self.restart_row(restart));
        let branches = || {
            section("Branches", table("numbers", BRANCH_HEADS, run.branches.iter().map(branch_row)))
        };
        page.extend([
            section("Timeline", self.timeline()),
            section("Members", table("numbers", MEMBER_HEADS, run.members.iter().map(member_row))),
            if run.branches.is_empty() { String::new() } else { branches() },
            section("Task graph", graph::draw(&run.tasks)),
            section("Tasks", entries(&run.tasks, |task| self.task(task))),
            section("Restarts", table("words", RESTART_HEADS, restarts)),
            section("Mail", entries(&run.mail, |message| self.message(message))),
        ]);
        page + "</main><footer>Recorded by paneteam</footer></body></html>"
    }

    fn task(&self, task: &TaskStory) -> String {
        let (id, class, stage) = (task.id, class(task.stage), task.stage.name());
        let (subject, facts) = (escape(&task.subject), escape(&self.task_facts(task)));
        let result = task.result.as_deref().map(body).unwrap_or_default();
        format!(
            r#"<article id="task-{id}"><h3><i>{id}</i> {subject}</h3><span class="badge {class}">{stage}</span><p>{facts}</p>{result}</article>"#
        )
    }

    fn message(&self, message: &Message) -> String {
        let Message { from, to, text, .. } = message;
        let class = if *from == MemberName::system() { "mail notice" } else { "mail" };
        let (facts, text) = (escape(&self.mail_facts(message)), body(text));
        format!(r#"<article class="{class}"><h3>{from} → {to}</h3><p>{facts}</p>{text}</article>"#)
    }
}

/// Safe between tags, in HTML and in SVG.
pub fn escape(text: &str) -> String {
    text::printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn class(stage: Stage) -> &'static str {
    if stage == Stage::InProgress { "working" } else { stage.name() }
}

/// A picture, with a key to its colours by class and name, and a note on what it leaves out.
pub fn figure(svg: &str, keys: &[(&str, &str)], note: &str) -> String {
    let key = |(class, name): &(&str, &str)| format!(r#"<span class="key {class}">{name}</span> "#);
    let keys: String = keys.iter().map(key).collect();
    format!(
        r#"<figure class="card"><div class="scroll">{svg}</div><figcaption>{keys}<p>{note}</p></figcaption></figure>"#
    )
}

/// Nothing, if it would be empty.
fn section(title: &str, content: String) -> String {
    if content.is_empty() {
        return content;
    }
    format!("\n<section><h2>{title}</h2>{content}</section>")
}

fn entries<T>(items: &[T], entry: impl Fn(&T) -> String) -> String {
    let class = if items.len() > BATCH { "card list lazy" } else { "card list" };
    let batch = |items: &[T]| {
        let entries: Vec<_> = items.iter().map(&entry).collect();
        format!(r#"<div class="{class}">{}</div>"#, entries.join("\n"))
    };
    items.chunks(BATCH).map(batch).collect()
}

fn body(text: &str) -> String {
    let whole = format!(r#"<div class="text">{}</div>"#, escape(text.trim_end()));
    if text.len() <= LONG.0 && text.lines().count() <= LONG.1 {
        return whole;
    }
    format!("<details><summary>{}</summary>{whole}</details>", escape(&text::line(text, 110)))
}

fn table<const N: usize>(
    class: &str,
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let cell = |cell: String| format!("<td>{}</td>", escape(&cell));
    let rows: String =
        rows.map(|cells| format!("<tr>{}</tr>\n", cells.map(cell).concat())).collect();
    if rows.is_empty() {
        return rows;
    }
    let heads = heads.map(|head| format!("<th>{head}</th>")).concat();
    format!(
        r#"<div class="card scroll"><table class="{class}"><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}
