//! This module writes the report as Markdown. Text from outside is either put in a code block, or
//! escaped and kept from starting a line.

use std::io::{Result, Write};

use super::task_words::{NO_ATTENTION, attention_heading, one_line, result, stage_name};
use super::{
    BRANCH_COLUMNS, MEMBER_COLUMNS, RESTART_COLUMNS, Report, branch_row, cost, member_row,
};
use crate::model::run_history::Attention;
use crate::model::text;

impl Report<'_> {
    pub fn markdown(&self, out: &mut impl Write) -> Result<()> {
        let run = self.run;
        let totals = self.totals().map(|(name, value)| format!("{name}: {value}")).join(" · ");
        writeln!(out, "# {}: {}\n\n{}\n\n{totals}", run.team, self.outcome_text(), self.summary())?;
        attention(out, &run.attention)?;
        for (title, text) in [("The lead's last answer", &run.answer), ("Goal", &run.goal)] {
            if let Some(text) = text {
                writeln!(out, "\n## {title}")?;
                fenced(out, text)?;
            }
        }
        heading(out, "Members", &run.members)?;
        table(out, MEMBER_COLUMNS, run.members.iter().map(member_row))?;
        let costs = cost::rows(run);
        if !costs.is_empty() {
            heading(out, "Cost", &costs)?;
            table(out, cost::COLUMNS, costs.into_iter())?;
        }
        if !run.branches.is_empty() {
            heading(out, "Branches", &run.branches)?;
            table(out, BRANCH_COLUMNS, run.branches.iter().map(branch_row))?;
        }
        heading(out, "Tasks", &run.tasks)?;
        for task in &run.tasks {
            let (subject, facts) =
                (inline(&task.subject), inline(&self.task_facts(task).join(" · ")));
            writeln!(out, "\n### {}. {subject}\n\n**{}** · {facts}", task.id, stage_name(task))?;
            if let Some(result) = result(task) {
                fenced(out, result)?;
            }
            for setback in self.setbacks(task) {
                writeln!(out, "\n{}", setback.title)?;
                fenced(out, &setback.text)?;
            }
        }
        heading(out, "Restarts", &run.restarts)?;
        table(out, RESTART_COLUMNS, run.restarts.iter().map(|it| self.restart_row(it)))?;
        heading(out, "Mail", &run.mail)?;
        for message in &run.mail {
            let route = escape(&format!("{} → {}", message.from, message.to));
            writeln!(out, "\n**{route}** · {}", self.mail_facts(message))?;
            fenced(out, &message.text)?;
        }
        Ok(())
    }
}

fn attention(out: &mut impl Write, all: &[Attention]) -> Result<()> {
    writeln!(out, "\n## Needs you")?;
    if all.is_empty() {
        writeln!(out, "\n{NO_ATTENTION}")?;
    }
    for group in all.chunk_by(|a, b| a.kind == b.kind) {
        let (title, advice) = attention_heading(group[0].kind);
        writeln!(out, "\n### {title}\n\n{advice}\n")?;
        for Attention { task, subject, reason, commands, .. } in group {
            let reason = reason.as_deref().map(|it| format!(" · {}", inline(&one_line(it))));
            writeln!(out, "- **Task {task}** {}{}", inline(subject), reason.unwrap_or_default())?;
            writeln!(out, "  - `{}`", commands.join("` or `"))?;
        }
    }
    Ok(())
}

/// Writes the heading of a list, and "None." if the list is empty.
fn heading<T>(out: &mut impl Write, title: &str, list: &[T]) -> Result<()> {
    writeln!(out, "\n## {title}{}", if list.is_empty() { "\n\nNone." } else { "" })
}

fn table<const N: usize>(
    out: &mut impl Write,
    columns: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> Result<()> {
    if rows.len() > 0 {
        writeln!(out, "\n| {} |\n|{}", columns.join(" | "), "---|".repeat(N))?;
    }
    for cells in rows {
        writeln!(out, "| {} |", cells.map(|it| inline(&it)).join(" | "))?;
    }
    Ok(())
}

fn inline(text: &str) -> String {
    escape(&text::line(text, usize::MAX))
}

/// Escapes all markup, including bare addresses, `:emoji:` and `$mathematics$`.
fn escape(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let is_markup = match c {
            ':' => line[at + 1..].starts_with(|next: char| next != ' ' && !next.is_ascii_digit()),
            '.' => line[..at].ends_with(['w', 'W']),
            _ => c.is_ascii_punctuation() && r"\`*_{}[]<>#|~^&$@".contains(c),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Writes a code block, whose fence is longer than any run of backticks in the text.
fn fenced(out: &mut impl Write, text: &str) -> Result<()> {
    let from_first = text.find('`').map_or("", |at| &text[at..]);
    let longest = from_first.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(out, "\n{fence}text\n{}\n{fence}", text::printable(text.trim_end()))
}
