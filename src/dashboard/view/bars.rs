//! The top line, with the team and what it needs, and the bottom lines, with news and keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::View;
use super::parts::{ACCENT, PLAIN, amount, cell, hints, span, wrapped};
use crate::dashboard::app::Notice;
use crate::dashboard::selection::{Item, Panel};
use crate::model::style::{ATTENTION, BAD, BUSY, DIM, GOOD};
use crate::model::{State, text};

/// The most lines that a notice's cause, or its hint, may take.
const NOTICE_LINES: usize = 3;

impl View<'_> {
    pub(super) fn header(self, frame: &mut Frame<'_>, area: Rect) {
        let team = &self.scene.overview;
        let waiting = team.members.iter().filter(|it| it.state == State::Waiting).count();
        let is_down = team.members.iter().all(|it| !it.agent.has_pane() || it.state.is_down());
        let budget = team.token_budget.map(|it| format!(" of {}", amount(it))).unwrap_or_default();
        let facts = [
            (is_down, "down: `paneteam up` starts it".to_owned(), ATTENTION),
            (!is_down && team.needs_recovery, "needs `paneteam up`".to_owned(), ATTENTION),
            (waiting > 0, format!("{waiting} waiting"), ATTENTION),
            (
                team.unread > 0,
                format!("{} for you", text::count(team.unread, "message")),
                ATTENTION,
            ),
            (team.tokens > 0, format!("{}{budget} tokens", amount(team.tokens)), DIM),
        ];
        let facts = facts.into_iter().filter(|(holds, ..)| *holds);
        let facts = Line::from_iter(facts.map(|(_, fact, look)| span(format!("  {fact}"), look)));
        let name = span(format!(" {}  ", team.team), ACCENT);
        let room = usize::from(area.width).saturating_sub(name.width() + facts.width() + 1);
        let about = cell(team.goal.as_deref().unwrap_or_default(), room, PLAIN);
        frame.render_widget(Line::from_iter([name, about].into_iter().chain(facts)), area);
    }

    pub(super) fn footer(self, width: u16) -> Vec<Line<'static>> {
        let room = usize::from(width) - 2;
        let say = |text: &str, look| wrapped(text, room, look).into_iter().take(NOTICE_LINES);
        let mut lines: Vec<_> = match &self.app.notice {
            Some(Notice::Done(news)) => say(&format!("✓ {news}"), GOOD).collect(),
            Some(Notice::Refused { cause, hint }) => {
                let hint = hint.iter().flat_map(|hint| say(&format!("hint: {hint}"), PLAIN));
                say(&format!("✗ {cause}"), BAD).chain(hint).collect()
            }
            None => Vec::new(),
        };
        if !self.app.under_way.is_empty() {
            let work = text::list(self.app.under_way.iter().map(|it| it.progress()));
            lines.push(cell(&format!("{work}…"), room, BUSY).into());
        }
        // News takes the keys' line, so that the lists do not jump.
        if lines.is_empty() {
            lines.push(self.keys(room));
        }
        lines.iter_mut().for_each(|line| line.spans.insert(0, " ".into()));
        lines
    }

    /// The keys for the selected item, as many as fit, and always the way to the rest.
    fn keys(self, room: usize) -> Line<'static> {
        let (go, message, add) = (("Enter", "go"), ("m", "message"), ("a", "add task"));
        let mut keys = match self.app.item() {
            Some(Item::Prompt(..)) => vec![("y", "approve"), ("n", "deny"), go],
            Some(Item::Member(_)) => vec![go, message, add, ("r", "restart"), ("s", "stop")],
            Some(Item::Task(_)) => vec![add, ("o", "owner"), go],
            Some(Item::Message(_)) | None => vec![message, ("M", "message all"), add],
        };
        if Panel::Prompts.is_shown(self.scene) && !matches!(self.app.item(), Some(Item::Prompt(..)))
        {
            keys.insert(0, ("p", "prompt"));
        }
        keys.push(("Tab", "next"));
        loop {
            let line = Line::from(hints(&[&keys[..], &[("?", "help"), ("q", "quit")]].concat()));
            if line.width() <= room || keys.pop().is_none() {
                return line;
            }
        }
    }
}
