//! This module draws the review screen's list of changes, and the texts of the selected one.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::View;
use super::lists::stage;
use super::widgets::{self, ACCENT, PLAIN, caption, cell, span, widest, wrapped};
use crate::model::style::{ATTENTION, BAD, BOLD, DIM, GOOD};
use crate::model::{Task, TaskId, text};
use crate::team::ChangeGroup;

/// This is the width of "in progress", the longest name of a stage.
const STAGE_COLUMNS: usize = 11;
/// A text is wrapped for each frame, so only this much of it is shown.
const TEXT_BYTES: usize = 8 << 10;

impl View<'_> {
    pub(super) fn change_list(self, frame: &mut Frame<'_>, area: Rect) {
        let list = &self.app.changes;
        let title = match list.search.trim() {
            "" => "Changes".to_owned(),
            words => format!("Changes with \"{}\"", text::line(words, 20)),
        };
        let mut block = widgets::frame(&title, Some(ACCENT));
        let (inner, total, selected) = (block.inner(area), list.rows.len(), list.selection.row);
        let range = widgets::window(selected, total, inner.height.into());
        if range.len() < total {
            let place = span(format!("{} of {total}", selected + 1), DIM);
            block = block.title_bottom(caption([place]).right_aligned());
        }
        let rows = match (total, self.team_view.changes.len()) {
            (_, 0) => vec![span("No tasks yet", DIM).into()],
            (0, _) => vec![span("Nothing matches. Esc shows all.", DIM).into()],
            _ => self.change_rows(&list.rows[range.clone()], inner.width.into()),
        };
        frame.render_widget(Paragraph::new(rows).block(block), area);
        if range.contains(&selected) {
            widgets::highlight(frame, inner, selected - range.start);
        }
    }

    fn change_rows(self, rows: &[(TaskId, ChangeGroup)], width: usize) -> Vec<Line<'static>> {
        let digits = widest(rows.iter().map(|(id, _)| id.to_string()), 20);
        let owner = |id: &TaskId| self.team_view.tasks.get(id)?.task.owner();
        let owners = widest(rows.iter().filter_map(|(id, _)| owner(id)), width / 5);
        let row = |(id, group): &(TaskId, ChangeGroup)| {
            let Some(view) = self.team_view.tasks.get(id) else { return Line::default() };
            let (symbol, name, style) = match stage(view) {
                (_, name, _) if self.app.is_busy(*id) => ('…', name, DIM),
                stage => stage,
            };
            let start = span(format!("{symbol} {name:STAGE_COLUMNS$} "), style)
                + span(format!("{:>digits$} ", id.0), DIM);
            let columns = width.saturating_sub(start.width() + owners + 1);
            let subject_style = if *group == ChangeGroup::Delivered { DIM } else { PLAIN };
            start
                + cell(&view.task.subject, columns, subject_style)
                + span(" ", PLAIN)
                + cell(owner(id).unwrap_or_default(), owners, DIM)
        };
        rows.iter().map(row).collect()
    }

    /// On a wide screen, the selected task's texts stand below the list.
    pub(super) fn text_box(self, frame: &mut Frame<'_>, area: Rect) {
        let mut block = widgets::frame("Task", None);
        let inner = block.inner(area);
        let (task, mut lines) = (self.app.task(self.team_view), Vec::new());
        for text in task.map_or_default(|it| self.texts(&it.task, inner.width.into(), true)) {
            lines.extend((!lines.is_empty()).then(Line::default));
            lines.extend(text);
        }
        if lines.len() > inner.height.into() {
            block = block.title_bottom(caption([span("i shows it all", DIM)]).right_aligned());
        }
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }

    /// Returns the lines of each text. Without `is_full`, it leaves out the subject and description.
    pub(super) fn texts(self, task: &Task, width: usize, is_full: bool) -> Vec<Vec<Line<'static>>> {
        let recorded = self.team_view.index.as_ref().and_then(|it| it.last_refusal(task.id));
        let refusal = task.meta().refusal.as_ref().map(|it| it.cause.as_str()).or(recorded);
        let is_in_failure = |cause: &&str| task.failure().is_some_and(|it| it.contains(cause));
        let waits_for = task.landing_detail(self.now).filter(|_| !task.awaits_users_verdict());
        let texts = [
            ("", is_full.then_some(task.subject.as_str()), BOLD),
            (
                "Conflicts with your branch in: ",
                self.team_view.overview.landing.conflicts_of(task.id),
                ATTENTION,
            ),
            ("Waits for: ", waits_for.as_deref(), DIM),
            ("Failed: ", task.failure(), BAD),
            ("Result: ", task.meta().result.as_deref(), GOOD),
            ("Last refusal: ", refusal.filter(|it| !is_in_failure(it)), ATTENTION),
            ("Description: ", is_full.then_some(task.description.as_str()), DIM),
        ];
        let wrap = |(label, words, style): (&str, Option<&str>, _)| {
            let words = words.map(str::trim).filter(|it| !it.is_empty())?;
            let words = text::opening(words, TEXT_BYTES, "see `paneteam task show`");
            if label.is_empty() {
                return Some(wrapped(&words, width, style));
            }
            // Only the label has a colour, so that a long text is not taken for a part of the diff.
            let mut lines = wrapped(&format!("{label}{words}"), width, PLAIN);
            let first = lines.first_mut()?;
            if let Some(rest) = first.to_string().strip_prefix(label.trim_end()) {
                *first = span(label.trim_end(), style) + span(rest, PLAIN);
            }
            Some(lines)
        };
        texts.into_iter().filter_map(wrap).collect()
    }
}
