//! This module draws the four lists. It builds only the visible rows, however long a list is.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::View;
use super::widgets::{self, ACCENT, PLAIN, TextStyle, caption, cell, short_number, span, widest};
use crate::dashboard::selection::Panel;
use crate::model::style::{self, ATTENTION, BAD, BOLD, BUSY, DIM, GOOD};
use crate::model::{LandingStage, MemberName, State, Tone, text};
use crate::team::{MailView, MemberView, TaskView};

type Rows = Vec<Line<'static>>;

/// A narrower list of tasks shows a task's landing stage in place of its owner.
const STAGE_AND_OWNER_COLUMNS: usize = 50;

impl View<'_> {
    pub(super) fn list(self, frame: &mut Frame<'_>, panel: Panel, area: Rect) {
        let (selection, total) = (self.app.selection(panel), panel.len(self.team_view));
        let (title, if_empty, style) = match panel {
            Panel::Members => ("Members", "", ACCENT),
            Panel::Prompts => ("Prompts", "", ATTENTION),
            Panel::Tasks => ("Tasks", "No tasks yet", ACCENT),
            Panel::Mail => ("Mail", "No mail yet", ACCENT),
        };
        let is_active = panel == self.app.panel;
        let mut block = widgets::frame(title, is_active.then_some(style));
        let inner = block.inner(area);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let range = widgets::window(selection.row, total, height);
        let first = range.start;
        let rows = match panel {
            _ if total == 0 => vec![span(if_empty, DIM).into()],
            Panel::Members => self.members(range, width),
            Panel::Prompts => self.prompts(range, width),
            Panel::Tasks => {
                block = block.title(self.progress(width).right_aligned());
                self.tasks(range, width)
            }
            Panel::Mail => self.mail(range, width),
        };
        if total > height {
            let place = span(format!("{} of {total}", selection.row + 1), DIM);
            block = block.title_bottom(caption([place]).right_aligned());
        }
        frame.render_widget(Paragraph::new(rows).block(block), area);
        if is_active && selection.item.is_some() && height > 0 {
            widgets::highlight(frame, inner, selection.row - first);
        }
    }

    fn members(self, range: Range<usize>, width: usize) -> Rows {
        let members = &self.team_view.overview.members;
        let state = |it: &MemberView| style::label(it.state, it.paused);
        let counters = |it: &MemberView| {
            let unread = (it.unread > 0).then(|| format!("  {} unread", it.unread));
            let tokens = (it.spent.tokens > 0)
                .then(|| format!("  {:>6} tok", short_number(it.spent.tokens)));
            let cost = it.spent.cost.map(|cost| format!("  {:>6}", cost.to_string()));
            unread.into_iter().chain(cost.or(tokens)).collect::<String>()
        };
        let names = widest(members.iter().map(|it| it.name.as_str()), width / 4);
        let states = widest(members.iter().map(|it| state(it).0), width / 3).max(7);
        let row = |member: &MemberView| {
            let ((state, style), counters) = (state(member), counters(member));
            let age = member.since.map(|it| text::age(it, self.now)).unwrap_or_default();
            let start = Line::from(vec![
                span(format!("{} ", symbol(member.state)), style),
                cell(member.name.as_str(), names, if member.lead { BOLD } else { PLAIN }),
                span("  ", PLAIN),
                cell(&state, states, style),
                span(format!(" {age:>5}  "), DIM),
            ]);
            let columns = width.saturating_sub(start.width() + counters.len());
            let task = member.task.and_then(|id| self.team_view.tasks.get(&id));
            let task = task.map(|it| format!("#{} {}", it.task.id, it.task.subject));
            let doing = match (task, &member.reason) {
                (Some(task), _) => cell(&task, columns, PLAIN),
                (None, reason) => cell(reason.as_deref().unwrap_or_default(), columns, DIM),
            };
            start + doing + span(counters, DIM)
        };
        members[range].iter().map(row).collect()
    }

    fn prompts(self, range: Range<usize>, width: usize) -> Rows {
        let names = widest(self.team_view.prompts().map(|(name, _)| name.as_str()), width / 4);
        let shown = self.team_view.prompts().skip(range.start).take(range.len());
        let rows = shown.map(|(member, prompt)| {
            let columns = width.saturating_sub(names + 10);
            Line::from(vec![
                span("? ", ATTENTION),
                cell(member.as_str(), names + 2, ATTENTION),
                cell(&prompt.line(columns), columns, PLAIN),
                span(format!(" {:>5}", text::age(prompt.since, self.now)), DIM),
            ])
        });
        rows.collect()
    }

    fn tasks(self, range: Range<usize>, width: usize) -> Rows {
        let ids = &self.team_view.order[range];
        let digits = widest(ids.iter().map(|id| id.to_string()), 20);
        let row = |id| {
            let Some(view @ TaskView { task, waits_for, .. }) = self.team_view.tasks.get(id) else {
                return Line::default();
            };
            let (symbol, _, style) = stage(view);
            let start =
                span(format!("{symbol} "), style) + span(format!("{:>digits$} ", id.0), DIM);
            let after = (!waits_for.is_empty()).then(|| format!("←{}", text::list(waits_for)));
            let landing = task.landing_stage().map(LandingStage::name);
            let owner =
                task.owner().filter(|_| landing.is_none() || width >= STAGE_AND_OWNER_COLUMNS);
            let landing = span(landing.map_or_default(|it| format!(" {it}")), style);
            let notes = after.as_deref().into_iter().chain(owner);
            let notes: String = notes.map(|it| format!(" {}", text::line(it, width / 4))).collect();
            let notes = span(notes, DIM);
            let columns = width.saturating_sub(start.width() + landing.width() + notes.width());
            start
                + cell(&task.subject, columns, if task.is_completed() { DIM } else { PLAIN })
                + landing
                + notes
        };
        ids.iter().map(row).collect()
    }

    fn progress(self, width: usize) -> Line<'static> {
        let (counts, length) = (self.team_view.overview.tasks, width / 3);
        let part = |tasks: usize| tasks * length / counts.total.max(1);
        let (done, begun) = (part(counts.completed), part(counts.completed + counts.in_progress));
        caption([
            span("█".repeat(done), GOOD),
            span("▒".repeat(begun - done), BUSY),
            span("░".repeat(length - begun), DIM),
            span(format!(" {}/{}", counts.completed, counts.total), PLAIN),
        ])
    }

    fn mail(self, range: Range<usize>, width: usize) -> Rows {
        let row = |MailView { message, delivered }: &MailView| {
            let time = self.zone.to_datetime(message.sent).strftime("%H:%M ").to_string();
            let (route, body) = match message.to.is_user() {
                true => (ATTENTION, PLAIN),
                false if message.from == MemberName::system() => (DIM, DIM),
                false => (BUSY, PLAIN),
            };
            let unverified = if message.unverified { "?" } else { "" };
            let start = Line::from(vec![
                span(if *delivered { "  " } else { "• " }, ATTENTION),
                span(if width > 50 { time } else { String::new() }, DIM),
                span(format!("{}{unverified} → {}: ", message.from, message.to), route),
            ]);
            let columns = width.saturating_sub(start.width());
            start + cell(&message.text, columns, body)
        };
        self.team_view.mail.range(range).map(row).collect()
    }
}

/// Returns the symbol, the word and the style for a task's stage.
pub fn stage(view: &TaskView) -> (char, &'static str, TextStyle) {
    let (name, tone) = view.label();
    let (symbol, style) = match tone {
        Tone::Attention if view.task.landing_stage() == Some(LandingStage::NoChange) => {
            ('=', ATTENTION)
        }
        Tone::Attention => ('▲', ATTENTION),
        Tone::Good => ('✓', GOOD),
        Tone::Busy => ('●', BUSY),
        Tone::Bad => ('✗', BAD),
        Tone::Plain => ('○', PLAIN),
        Tone::Dim => ('·', DIM),
    };
    (symbol, name, style)
}

fn symbol(state: State) -> char {
    match state {
        State::Working | State::Running => '●',
        State::Starting | State::Idle => '○',
        State::Waiting => '▲',
        State::Crashed | State::Failed => '✗',
        State::Exited | State::Stopped => '·',
    }
}
