//! This module writes the report as one page, which has no script and makes no request.
//!
//! The page is also well-formed XML, so that a strict parser can check it.

use std::io::{Result, Write};

use super::markup::{escape, line, task_class};
use super::task_words::{NO_ATTENTION, attention_heading, one_line, result, stage_name};
use super::{
    BRANCH_COLUMNS, MEMBER_COLUMNS, RESTART_COLUMNS, Report, branch_row, cost, member_row,
};
use super::{diff, graph, timeline};
use crate::model::run_history::{Attention, AttentionKind, TaskRecord};
use crate::model::{MemberName, Message};

const STYLE: &str = include_str!("page.css");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// A result or a message with more bytes or lines than this is folded.
const FOLD_BYTES: usize = 700;
const FOLD_LINES: usize = 8;
/// Entries are grouped in batches, and a browser lays out only the batches that are visible.
const BATCH: usize = 100;

impl Report<'_> {
    pub fn html(&self, out: &mut impl Write) -> Result<()> {
        let run = self.run;
        let (team, outcome_text) = (&run.team, self.outcome_text());
        let outcome_class = format!("{:?}", run.outcome).to_lowercase();
        let summary = escape(&self.summary()).into_owned();
        let totals =
            self.totals().map(|(name, it)| format!("<div><dt>{name}</dt><dd>{it}</dd></div>"));
        write!(
            out,
            r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="{POLICY}"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>{team}: {outcome_text}</title>
<style>{STYLE}</style></head><body>
<header><h1>{team} <span class="badge {outcome_class}">{outcome_text}</span></h1><p>{summary}</p></header>
<main>"#
        )?;
        section(out, "Needs you", &attention(&run.attention))?;
        for (title, text) in [("The lead’s last answer", &run.answer), ("Goal", &run.goal)] {
            if let Some(text) = text {
                section(out, title, &format!(r#"<div class="card text">{}</div>"#, escape(text)))?;
            }
        }
        write!(out, "<dl>{}</dl>", totals.concat())?;
        section(out, "Timeline", &timeline::draw(self))?;
        let (members, branches) =
            (run.members.iter().map(member_row), run.branches.iter().map(branch_row));
        section(out, "Members", &table("numbers", MEMBER_COLUMNS, members))?;
        section(out, "Cost", &table("numbers", cost::COLUMNS, cost::rows(self.run).into_iter()))?;
        section(out, "Branches", &table("numbers", BRANCH_COLUMNS, branches))?;
        section(out, "Task graph", &graph::draw(&run.tasks))?;
        list(out, "Tasks", diff::note(&run.tasks), &run.tasks, |out, task| self.task(out, task))?;
        let restarts = run.restarts.iter().map(|restart| self.restart_row(restart));
        section(out, "Restarts", &table("words", RESTART_COLUMNS, restarts))?;
        list(out, "Mail", None, &run.mail, |out, message| self.message(out, message))?;
        writeln!(out, "</main><footer>Recorded by paneteam</footer></body></html>")
    }

    fn task(&self, out: &mut impl Write, task: &TaskRecord) -> Result<()> {
        let (id, class, stage) = (task.id, task_class(task), stage_name(task));
        let (subject, facts) = (escape(&task.subject), self.task_facts(task));
        let fact = |fact: &String| format!("<span>{}</span>", escape(fact));
        let facts = Vec::from_iter(facts.iter().map(fact)).join(" · ");
        write!(
            out,
            r#"<article id="task-{id}"><h3><i>{id}</i> <bdi>{subject}</bdi></h3><span class="badge {class}">{stage}</span><p>{facts}</p>"#
        )?;
        if let Some(result) = result(task) {
            body(out, result)?;
        }
        for setback in self.setbacks(task) {
            let (title, text) = (&setback.title, escape(setback.text.trim_end()));
            write!(out, r#"<div class="setback"><p>{title}</p><pre>{text}</pre></div>"#)?;
        }
        writeln!(out, "{}</article>", diff::draw(task, &self.run.team))
    }

    fn message(&self, out: &mut impl Write, message: &Message) -> Result<()> {
        let Message { from, to, text, .. } = message;
        let class = if *from == MemberName::system() { "mail notice" } else { "mail" };
        let facts = self.mail_facts(message);
        write!(out, r#"<article class="{class}"><h3>{from} → {to}</h3><p>{}</p>"#, escape(&facts))?;
        body(out, text)?;
        writeln!(out, "</article>")
    }
}

fn attention(all: &[Attention]) -> String {
    if all.is_empty() {
        return format!(r#"<div class="card">{NO_ATTENTION}</div>"#);
    }
    let item = |Attention { task, subject, reason, commands, .. }: &Attention| {
        let reason = reason.as_deref().map(|it| format!("<p>{}</p>", escape(&one_line(it))));
        format!(
            "\n<li><div><a href=\"#task-{task}\"><i>{task}</i> <bdi>{}</bdi></a>{}</div><div><code>{}</code></div></li>",
            line(subject, usize::MAX),
            reason.unwrap_or_default(),
            commands.join("</code> <code>")
        )
    };
    let group = |group: &[Attention]| {
        let (kind, count) = (group[0].kind, group.len());
        let (title, advice) = attention_heading(kind);
        let has_failed = matches!(kind, AttentionKind::Failed | AttentionKind::SetAside);
        let class = if has_failed { "failed" } else { "waiting" };
        let items = String::from_iter(group.iter().map(item));
        format!(
            r#"<div class="card attention {class}"><h3>{title} <span class="badge">{count}</span></h3><p>{advice}</p><ul>{items}</ul></div>"#
        )
    };
    all.chunk_by(|a, b| a.kind == b.kind).map(group).collect()
}

fn section(out: &mut impl Write, title: &str, content: &str) -> Result<()> {
    if content.is_empty() {
        return Ok(());
    }
    write!(out, "\n<section><h2>{title}</h2>{content}</section>")
}

/// Writes a section with an entry for each item, unless there are no items.
fn list<W: Write, T>(
    out: &mut W,
    title: &str,
    note: Option<String>,
    items: &[T],
    entry: impl Fn(&mut W, &T) -> Result<()>,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let class = if items.len() > BATCH { "card list lazy" } else { "card list" };
    write!(out, "\n<section><h2>{title}</h2>")?;
    if let Some(note) = note {
        write!(out, "<p>{note}</p>")?;
    }
    for batch in items.chunks(BATCH) {
        write!(out, r#"<div class="{class}">"#)?;
        batch.iter().try_for_each(|item| entry(out, item))?;
        write!(out, "</div>")?;
    }
    write!(out, "</section>")
}

fn body(out: &mut impl Write, text: &str) -> Result<()> {
    let whole = escape(text.trim_end());
    if text.len() <= FOLD_BYTES && text.lines().nth(FOLD_LINES).is_none() {
        return write!(out, r#"<div class="text">{whole}</div>"#);
    }
    let opening = line(text, 110);
    write!(out, r#"<details><summary>{opening}</summary><div class="text">{whole}</div></details>"#)
}

fn table<const N: usize>(
    class: &str,
    columns: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let cell = |cell: String| format!("<td>{}</td>", escape(&cell));
    let rows: String =
        rows.map(|cells| format!("<tr>{}</tr>\n", cells.map(cell).concat())).collect();
    if rows.is_empty() {
        return rows;
    }
    let columns = columns.map(|head| format!("<th>{head}</th>")).concat();
    format!(
        r#"<div class="card scroll"><table class="{class}"><thead><tr>{columns}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}
