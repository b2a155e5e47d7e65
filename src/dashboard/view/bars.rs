//! This module draws the header, with the team's state, and the footer, with notices and keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::View;
use super::widgets::{ACCENT, PLAIN, cell, hints, short_number, span, wrapped};
use crate::actions::Action;
use crate::dashboard::app::Notice;
use crate::dashboard::selection::{Item, Panel};
use crate::dashboard::task_keys::TASK_KEYS;
use crate::model::style::{ATTENTION, BAD, BUSY, DIM, GOOD};
use crate::model::{State, describe_cost, text};
use crate::team::ChangeGroup;

/// The cause of a notice, and also its hint, may take at most this many lines.
const NOTICE_LINES: usize = 3;
/// These keys of the review screen change nothing in the team.
const MOVES: [(&str, &str); 7] = [
    ("j k", "select"),
    ("Space b", "scroll"),
    ("] [", "file"),
    ("/", "search"),
    ("v", "back"),
    ("?", "help"),
    ("q", "quit"),
];

impl View<'_> {
    pub(super) fn header(self, frame: &mut Frame<'_>, area: Rect) {
        let team = &self.team_view.overview;
        let waiting = team.members.iter().filter(|it| it.state == State::Waiting).count();
        let is_down = team.members.iter().all(|it| !it.agent.has_pane() || it.state.is_down());
        let budget =
            team.token_budget.map(|it| format!(" of {}", short_number(it))).unwrap_or_default();
        let unread = text::count(team.unread, "message");
        let (to_review, to_merge) = (self.count(ChangeGroup::ToReview), team.landing.landed.len());
        let facts = [
            (is_down, "down: `paneteam up` starts it".to_owned(), ATTENTION),
            (!is_down && team.needs_recovery, "needs `paneteam up`".to_owned(), ATTENTION),
            (waiting > 0, format!("{waiting} waiting"), ATTENTION),
            (to_review > 0, format!("{to_review} to review"), ATTENTION),
            (self.app.is_reviewing && to_merge > 0, format!("{to_merge} to merge"), GOOD),
            (team.unread > 0, format!("{unread} for you"), ATTENTION),
            (
                team.spent.tokens > 0,
                format!("{}{budget} tokens", short_number(team.spent.tokens)),
                DIM,
            ),
            (
                team.spent.cost.is_some(),
                describe_cost(team.spent.cost, team.cost_budget, &team.cost_omits),
                DIM,
            ),
        ];
        let facts = facts.into_iter().filter(|(holds, ..)| *holds);
        let facts = Line::from_iter(facts.map(|(_, fact, style)| span(format!("  {fact}"), style)));
        let name = span(format!(" {}  ", team.team), ACCENT);
        let columns = usize::from(area.width).saturating_sub(name.width() + facts.width() + 1);
        let about = cell(team.goal.as_deref().unwrap_or_default(), columns, PLAIN);
        frame.render_widget(Line::from_iter([name, about].into_iter().chain(facts)), area);
    }

    pub(super) fn footer(self, width: u16) -> Vec<Line<'static>> {
        let columns = usize::from(width) - 2;
        let say = |text: &str, style| wrapped(text, columns, style).into_iter().take(NOTICE_LINES);
        let mut lines: Vec<_> = match &self.app.notice {
            Some(Notice::Done(text)) => say(&format!("✓ {text}"), GOOD).collect(),
            Some(Notice::Refused { cause, hint }) => {
                let hint = hint.iter().flat_map(|hint| say(&format!("hint: {hint}"), PLAIN));
                say(&format!("✗ {cause}"), BAD).chain(hint).collect()
            }
            None => Vec::new(),
        };
        if !self.app.in_progress.is_empty() {
            let work = text::list(self.app.in_progress.iter().map(|it| it.progress()));
            lines.push(cell(&format!("{work}…"), columns, BUSY).into());
        }
        if self.app.is_reviewing {
            lines.extend(self.review_keys(columns));
        } else if lines.is_empty() {
            // A notice replaces this line, so that the lists do not jump.
            lines.push(self.keys(columns));
        }
        lines.iter_mut().for_each(|line| line.spans.insert(0, " ".into()));
        lines
    }

    fn count(self, group: ChangeGroup) -> usize {
        self.team_view.changes.iter().filter(|(_, it)| *it == group).count()
    }

    /// Lists the review screen's keys on as many lines as they need. Those that do not apply to the
    /// selected task are dim.
    fn review_keys(self, columns: usize) -> Vec<Line<'static>> {
        let task = self.app.task(self.team_view).map(|it| &it.task);
        let verdicts = TASK_KEYS
            .map(|(it, key, name)| (key, name, task.is_some_and(|task| it.applies_to(task))));
        let is_paused = matches!(self.app.pause_action(self.team_view), Action::Resume(_));
        let work = [("B", "merge", true), ("P", if is_paused { "resume" } else { "pause" }, true)];
        let (work, moves) = ([&verdicts[..], &work].concat(), MOVES.map(|it| (it.0, it.1, true)));
        match flow(&[&work[..], &moves].concat(), columns) {
            all if all.len() == 1 => all,
            _ => [flow(&work, columns), flow(&moves, columns)].concat(),
        }
    }

    /// Lists as many keys for the selected item as fit, and always the keys for help and quit.
    fn keys(self, columns: usize) -> Line<'static> {
        let (go, message, add) = (("Enter", "go"), ("m", "message"), ("a", "add task"));
        let mut keys = match self.app.item() {
            Some(Item::Prompt(..)) => {
                vec![("y", "approve"), ("Y", "always"), ("n", "deny"), ("N", "say why"), go]
            }
            Some(Item::Member(_)) => vec![go, message, add, ("r", "restart"), ("s", "stop")],
            Some(Item::Task(_)) => vec![("v", "review"), add, ("o", "owner"), go],
            Some(Item::Message(_)) | None => vec![message, ("M", "message all"), add],
        };
        let has_changes = self.team_view.changes.first().is_some_and(|(_, it)| it.waits_for_user());
        if has_changes && !matches!(self.app.item(), Some(Item::Task(_) | Item::Prompt(..))) {
            keys.insert(0, ("v", "review"));
            keys.retain(|key| *key != add);
        }
        if Panel::Prompts.is_shown(self.team_view)
            && !matches!(self.app.item(), Some(Item::Prompt(..)))
        {
            keys.insert(0, ("p", "prompt"));
        }
        keys.push(("Tab", "next"));
        loop {
            let line = Line::from(hints(&[&keys[..], &[("?", "help"), ("q", "quit")]].concat()));
            if line.width() <= columns || keys.pop().is_none() {
                return line;
            }
        }
    }
}

/// Puts keys on as few lines as they fit. Each has its name, and says whether it applies.
fn flow(keys: &[(&str, &str, bool)], columns: usize) -> Vec<Line<'static>> {
    let mut lines: Vec<Line<'static>> = Vec::new();
    for &(key, name, applies) in keys {
        let hint = match applies {
            true => Line::from(hints(&[(key, name)])),
            false => span(format!("{key} {name}"), DIM).into(),
        };
        match lines.last_mut().filter(|line| line.width() + 2 + hint.width() <= columns) {
            Some(line) => line.extend([span("  ", PLAIN)].into_iter().chain(hint)),
            None => lines.push(hint),
        }
    }
    lines
}
