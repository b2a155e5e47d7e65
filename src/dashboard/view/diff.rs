//! This module draws the selected change's diff. It builds only the visible rows.

use anstyle::AnsiColor;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::View;
use super::lists::stage;
use super::widgets::{self, PLAIN, TextStyle, caption, span};
use crate::dashboard::app::Extent;
use crate::model::diff_rows::{DiffText, RowKind};
use crate::model::style::{ATTENTION, BOLD, BUSY, DIM, GOOD};
use crate::model::{Task, text};

const REMOVED: TextStyle = AnsiColor::Red.on_default();
/// A text above the diff is cut to this many rows, unless the person has asked for it in full.
const TEXT_ROWS: usize = 3;

impl View<'_> {
    pub(super) fn diff(self, frame: &mut Frame<'_>, area: Rect, has_text_box: bool) -> Extent {
        let Some(view) = self.app.task(self.team_view) else {
            frame.render_widget(widgets::frame("Nothing selected", None), area);
            return Extent::default();
        };
        let (task, (_, stage, _)) = (&view.task, stage(view));
        let mut block = widgets::frame(&format!("Task {}, {stage}", task.id), None);
        let inner = block.inner(area);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let texts = self.texts_above_diff(task, width, has_text_box);
        let (loading, loaded) =
            (DiffText::message(RowKind::Note, "Loading…", width), self.app.diff.of(task));
        let (diff, diff_start) = (loaded.unwrap_or(&loading), texts.len());
        let max_scroll = (diff_start + diff.rows.len()).saturating_sub(height);
        let first = self.app.scroll.min(max_scroll);
        let first_row = first.saturating_sub(diff_start);
        if !diff.files.is_empty() && !diff.is_cut {
            block = block.title(size(diff).right_aligned());
        }
        if let Some((_, name)) = diff.files.iter().rfind(|(row, _)| *row < first_row) {
            block = block.title(caption([span(text::line(name, width / 2 - 4), PLAIN)]));
        }
        if first < max_scroll {
            let more = format!("↓ {}", text::count(max_scroll - first, "more line"));
            block = block.title_bottom(caption([span(more, ATTENTION)]).right_aligned());
        }
        let rows = diff.rows[first_row..].iter().map(|(kind, row)| line(*kind, row, width));
        let shown = Vec::from_iter(texts.into_iter().skip(first).chain(rows).take(height));
        frame.render_widget(Paragraph::new(shown).block(block), area);
        // The person keeps their place while a diff is loaded again.
        let max_scroll = if loaded.is_some() { max_scroll } else { self.app.scroll };
        Extent { max_scroll, height, diff_start }
    }

    fn texts_above_diff(self, task: &Task, width: usize, has_text_box: bool) -> Vec<Line<'static>> {
        let shorten = |mut lines: Vec<Line<'static>>| {
            if lines.len() > TEXT_ROWS {
                lines.truncate(TEXT_ROWS);
                let (last, hint) = (&mut lines[TEXT_ROWS - 1], span(" i shows it all", DIM));
                let start = text::line(&format!("{last}…"), width - hint.width());
                *last = span(start, PLAIN) + hint;
            }
            lines
        };
        match (self.app.shows_full_texts, has_text_box) {
            (true, _) => self.texts(task, width, true).concat(),
            (false, true) => Vec::new(),
            (false, false) => {
                self.texts(task, width, false).into_iter().flat_map(shorten).collect()
            }
        }
    }
}

fn size(diff: &DiffText) -> Line<'static> {
    caption([
        span(text::count(diff.files.len(), "file"), PLAIN),
        span(format!(" +{}", diff.added), GOOD),
        span(format!(" -{}", diff.removed), REMOVED),
    ])
}

fn line(kind: RowKind, row: &str, width: usize) -> Line<'static> {
    let style = match kind {
        RowKind::File => {
            let name = span(format!("{row} "), BOLD);
            let rule = span("─".repeat(width.saturating_sub(name.width())), DIM);
            return name + rule;
        }
        RowKind::Hunk => BUSY,
        RowKind::Added => GOOD,
        RowKind::Removed => REMOVED,
        RowKind::Context => PLAIN,
        RowKind::Note => DIM,
        RowKind::Warning => ATTENTION,
    };
    span(row, style).into()
}
