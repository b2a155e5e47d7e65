//! This module draws the selected item in full: a member's pane, a tool call, a task or a message.

use ansi_to_tui::IntoText;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::View;
use super::lists::stage;
use super::widgets::{self, PLAIN, caption, short_number, span, wrapped};
use crate::dashboard::selection::Panel;
use crate::model::style::{ATTENTION, BAD, DIM, GOOD};
use crate::model::{TaskId, text};
use crate::team::MailView;

/// A page is a title and the lines below it.
type Page = (String, Vec<Line<'static>>);

impl View<'_> {
    /// Returns how far the detail can be scrolled.
    pub(super) fn detail(self, frame: &mut Frame<'_>, area: Rect) -> usize {
        let inner = widgets::frame("", None).inner(area);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let (panel, selection) = (self.app.panel, self.app.selection(self.app.panel));
        let page = selection.item.as_ref().and_then(|_| match panel {
            Panel::Members => self.pane(width),
            Panel::Prompts => self.prompt(selection.row, width),
            Panel::Tasks => self.task(selection.row, width),
            Panel::Mail => self.message(selection.row, width),
        });
        let (title, lines) = page.unwrap_or_else(|| match panel {
            Panel::Prompts => {
                ("Prompt".into(), wrapped("That prompt is closed. p shows the next.", width, PLAIN))
            }
            _ => ("Nothing selected".into(), Vec::new()),
        });
        let max_scroll = lines.len().saturating_sub(height);
        let scroll = self.app.scroll.min(max_scroll);
        let first = if panel == Panel::Members { max_scroll - scroll } else { scroll };
        let mut block = widgets::frame(&title, None);
        if first < max_scroll {
            let more = format!("↓ {}: PgDn", text::count(max_scroll - first, "more line"));
            block = block.title_bottom(caption([span(more, ATTENTION)]).right_aligned());
        }
        let member = self.app.previewed_member(self.team_view);
        if let Some(work) = member.and_then(|member| self.app.branch.of(&member.name)) {
            let words = format!("{}: {}", work.branch, work.summary());
            block = block.title_bottom(caption([span(words, PLAIN)]));
        }
        let shown: Vec<_> = lines.into_iter().skip(first).take(height).collect();
        frame.render_widget(Paragraph::new(shown).block(block), area);
        max_scroll
    }

    fn pane(self, width: usize) -> Option<Page> {
        let member = self.app.previewed_member(self.team_view)?;
        let mut lines = match self.app.preview.as_ref().filter(|(name, _)| *name == member.name) {
            Some((_, Some(screen))) => screen_lines(screen),
            Some((_, None)) => {
                wrapped(member.last_output.as_deref().unwrap_or("It has no pane."), width, DIM)
            }
            None => Vec::new(),
        };
        let facts = [
            member.context.map(|it| format!("context {it}%")),
            Some(member.spent.usage.words(short_number)).filter(|it| !it.is_empty()),
            member.plan.map(|it| format!("plan: {}", it.describe(self.zone))),
        ];
        let facts = facts.into_iter().flatten().reduce(|all, fact| all + " · " + &fact);
        lines.extend(facts.iter().flat_map(|it| wrapped(it, width, DIM)));
        lines.extend(member.reason.iter().flat_map(|it| wrapped(it, width, ATTENTION)));
        let lead = if member.lead && !member.name.is("lead") { ", lead" } else { "" };
        Some((format!("{} ({}{lead})", member.name, member.agent_and_host()), lines))
    }

    fn prompt(self, row: usize, width: usize) -> Option<Page> {
        let (member, prompt) = self.team_view.prompts().nth(row)?;
        let title = match prompt.is_question {
            true => format!("{member} has a question: Enter goes to its pane"),
            false => format!("{member} asks to use {} ({})", prompt.tool, prompt.id),
        };
        let time_left = prompt.time_left(self.now).map_or_default(|it| format!(", {it}"));
        Some((title + &time_left, wrapped(&prompt.arguments(), width, PLAIN)))
    }

    fn task(self, row: usize, width: usize) -> Option<Page> {
        let view = self.team_view.tasks.get(self.team_view.order.get(row)?)?;
        let (task, (_, stage, _)) = (&view.task, stage(view));
        let ids = |words, ids: &[TaskId]| {
            (!ids.is_empty()).then(|| format!("{words} {}", text::list(ids)))
        };
        let facts = [
            Some(task.owner().map_or("no owner".to_owned(), |it| format!("owner {it}"))),
            ids("after", &task.blocked_by),
            ids("before", &task.blocks),
            task.meta().tokens.map(|it| format!("{} tokens", short_number(it))),
            task.meta().cost.map(|it| it.to_string()),
        ];
        let texts = [
            (Some(task.subject.clone()), PLAIN.bold()),
            (Some(Vec::from_iter(facts.into_iter().flatten()).join(" · ")), DIM),
            (task.landing_detail(self.now), PLAIN),
            (task.failure().map(|it| format!("Failed: {it}")), BAD),
            (task.meta().result.as_ref().map(|it| format!("Result: {it}")), GOOD),
            (Some(task.description.clone()), PLAIN),
        ];
        let lines =
            texts.into_iter().filter_map(|(text, style)| Some(wrapped(&text?, width, style)));
        Some((format!("Task {}, {stage}", task.id), lines.flatten().collect()))
    }

    fn message(self, row: usize, width: usize) -> Option<Page> {
        let MailView { message, delivered } = self.team_view.mail.get(row)?;
        let state = if *delivered { "delivered" } else { "queued" };
        let time = self.zone.to_datetime(message.sent).strftime("%H:%M");
        let title = format!("{} to {}, {time}, {state}", message.heading(), message.to);
        Some((title, wrapped(&message.text, width, PLAIN)))
    }
}

/// Keeps the screen's colours but no other escape code, and turns each run of empty lines into one.
fn screen_lines(screen: &str) -> Vec<Line<'static>> {
    let mut lines = screen.into_text().unwrap_or_default().lines;
    for span in lines.iter_mut().flat_map(|line| &mut line.spans) {
        span.content = text::printable(&span.content).replace('\t', "    ").into();
        span.style = span.style.remove_modifier(Modifier::SLOW_BLINK | Modifier::RAPID_BLINK);
    }
    let is_blank = |line: &Line<'_>| line.spans.iter().all(|span| span.content.trim().is_empty());
    lines.dedup_by(|line, before| is_blank(line) && is_blank(before));
    lines.pop_if(|line| is_blank(line));
    lines
}
