//! The record as Markdown. Another's text is either escaped, and never starts a line, or fenced.

use super::{BRANCH_HEADS, MEMBER_HEADS, RESTART_HEADS, Report, branch_row, member_row};
use crate::model::text;

impl Report<'_> {
    pub fn markdown(&self) -> String {
        let run = self.run;
        let figures = self.figures().map(|(name, value)| format!("{name}: {value}"));
        let mut blocks = vec![
            format!("# {}: {}", run.team, self.verdict()),
            self.synopsis(),
            figures.join(" · "),
        ];
        for (title, text) in [("The lead's last answer", &run.answer), ("Goal", &run.goal)] {
            blocks.extend(text.iter().map(|text| format!("## {title}\n\n{}", fenced(text))));
        }
        let mut section = |title: &str, parts: Vec<String>| {
            blocks.push(format!("## {title}"));
            blocks.extend(if parts.is_empty() { vec!["None.".to_owned()] } else { parts });
        };
        section("Members", table(MEMBER_HEADS, run.members.iter().map(member_row)));
        if !run.branches.is_empty() {
            section("Branches", table(BRANCH_HEADS, run.branches.iter().map(branch_row)));
        }
        let tasks = run.tasks.iter().flat_map(|task| {
            let (subject, facts) = (inline(&task.subject), inline(&self.task_facts(task)));
            let head = format!("### {}. {subject}\n\n**{}** · {facts}", task.id, task.stage.name());
            [head].into_iter().chain(task.result.as_deref().map(fenced))
        });
        section("Tasks", tasks.collect());
        section(
            "Restarts",
            table(RESTART_HEADS, run.restarts.iter().map(|it| self.restart_row(it))),
        );
        let mail = run.mail.iter().map(|message| {
            let route = inline(&format!("{} → {}", message.from, message.to));
            format!("**{route}** · {}\n\n{}", self.mail_facts(message), fenced(&message.text))
        });
        section("Mail", mail.collect());
        blocks.join("\n\n")
    }
}

/// One block, or none if there are no rows.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let row = |cells: [String; N]| format!("\n| {} |", cells.map(|it| inline(&it)).join(" | "));
    let rows: String = rows.map(row).collect();
    let head = format!("| {} |\n|{}", heads.join(" | "), "---|".repeat(N));
    Vec::from_iter((!rows.is_empty()).then(|| head + &rows))
}

/// One line, in which nothing is markup: nor a bare address, an `:emoji:` or `$mathematics$`.
fn inline(text: &str) -> String {
    let line = text::line(text, usize::MAX);
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let is_markup = match c {
            ':' => line[at + 1..].starts_with(|next: char| next != ' ' && !next.is_ascii_digit()),
            '.' => line[..at].ends_with(['w', 'W']),
            _ => r"\`*_{}[]<>#|~^&$@".contains(c),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// A code block, whose fence is longer than any that the text could close it with.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text::printable(text.trim_end()))
}
