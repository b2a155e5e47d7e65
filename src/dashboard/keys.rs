//! This module says what each key does. A key changes the [`App`], and may ask for an [`Effect`].

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::{App, Effect, Overlay};
use super::form::{Form, FormKind};
use super::selection::{Item, Panel};
use crate::actions::Action;
use crate::team::TeamView;

pub const HELP: &[(&str, &str)] = &[
    ("↑ ↓  k j", "Select a row"),
    ("g G", "The first row, the last row"),
    ("Tab  ← →", "The next list, the one before"),
    ("PgUp PgDn  K J", "Scroll the pane, tool call, task or message"),
    ("Enter", "Go to the member's pane"),
    ("m M", "Message the member, message all"),
    ("a", "Add a task"),
    ("o", "Give the selected task an owner"),
    ("p", "Show a permission prompt"),
    ("y n", "Approve or deny the prompt that is shown"),
    ("Y N", "Approve it always; deny it with a reason"),
    ("i", "Interrupt the member's turn"),
    ("r s", "Restart the member, stop it"),
    ("P", "Pause or resume the member, or else the team"),
    ("v", "Review the changes; ? there lists its keys"),
    ("?", "This help"),
    ("q", "Quit; the team keeps working"),
];

pub const REVIEW_HELP: &[(&str, &str)] = &[
    ("↑ ↓  k j  g G", "Select a change; the first, the last"),
    ("Space b  J K", "Scroll down or up by a page; by four lines"),
    ("] [", "The next file, the one before"),
    ("i", "Show the task's texts in full above the diff"),
    ("/", "Search by subject, stage, owner or number"),
    ("A", "Accept the change, and go to the next"),
    ("R", "Reject it, with a comment for its member"),
    ("D", "Drop the change, and mark the task as failed"),
    ("T", "Retry a task that has failed"),
    ("F", "Mark the task as failed"),
    ("X", "Remove the task"),
    ("B", "Check a merge into your branch, and then ask"),
    ("P", "Pause or resume the team"),
    ("Enter  m", "Go to the owner's pane; message the owner"),
    ("v  Esc", "Back to the members"),
    ("q", "Quit; the team keeps working"),
];

/// The step is small enough that no line is skipped, even in the smallest detail box.
const SCROLL_STEP: isize = 4;

impl App {
    pub fn press(&mut self, key: KeyEvent, team_view: &TeamView) -> Option<Effect> {
        self.notice = None;
        let is_plain = key.modifiers.difference(KeyModifiers::SHIFT).is_empty();
        let is_typing =
            matches!((&self.overlay, key.code), (Some(Overlay::Form(_)), KeyCode::Char(_)));
        if Some(key) == self.toggle_key && !(is_typing && is_plain) {
            return Some(Effect::Quit);
        }
        let is_interrupt = key == KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
        match self.overlay.take() {
            None if is_interrupt => Some(Effect::Quit),
            None if is_plain && self.is_reviewing => self.review_command(key.code, team_view),
            None if is_plain => self.command(key.code, team_view),
            Some(Overlay::Form(mut form)) if form.kind == FormKind::Search => {
                if key.code == KeyCode::Esc || is_interrupt {
                    self.search("", team_view);
                } else if key.code != KeyCode::Enter {
                    form.press(key);
                    self.search(&form.text, team_view);
                    self.overlay = Some(Overlay::Form(form));
                }
                None
            }
            Some(Overlay::Form(mut form)) if key.code != KeyCode::Esc && !is_interrupt => {
                let action = form.press(key);
                self.overlay = action.is_none().then_some(Overlay::Form(form));
                action.map(Effect::Start)
            }
            Some(Overlay::Confirm { action, .. }) if is_plain && key.code == KeyCode::Char('y') => {
                Some(Effect::Start(action))
            }
            _ => None,
        }
    }

    /// Drops text that is pasted outside a form, so that it is never taken for keys.
    pub fn paste(&mut self, text: &str, team_view: &TeamView) {
        if let Some(Overlay::Form(form)) = &mut self.overlay {
            form.insert(text);
            if form.kind == FormKind::Search {
                let words = form.text.clone();
                self.search(&words, team_view);
            }
        }
    }

    /// A key that means nothing special on the review screen does what it does on the other.
    fn review_command(&mut self, key: KeyCode, team_view: &TeamView) -> Option<Effect> {
        use KeyCode::{
            BackTab, Char, Down, End, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
        };
        let (row, page) = (self.changes.selection.row, self.extent.height.max(2) as isize - 1);
        match key {
            Down | Char('j') => self.select_change(row + 1),
            Up | Char('k') => self.select_change(row.saturating_sub(1)),
            Home | Char('g') => self.select_change(0),
            End | Char('G') => self.select_change(usize::MAX),
            PageDown | Char(' ') => self.scroll_by(page),
            PageUp | Char('b') => self.scroll_by(-page),
            Char(bracket @ (']' | '[')) => {
                self.scroll = self.file_start(bracket == ']', team_view).unwrap_or(self.scroll);
            }
            Char('i') => (self.shows_full_texts, self.scroll) = (!self.shows_full_texts, 0),
            Esc if !self.changes.search.is_empty() => self.search("", team_view),
            Esc | Char('v') | Tab | BackTab => (self.is_reviewing, self.scroll) = (false, 0),
            Left | Right | Char('h' | 'l') => {}
            _ => return self.command(key, team_view),
        }
        None
    }

    /// Returns the scroll position of the next file in the diff, or of the one before.
    fn file_start(&self, is_next: bool, team_view: &TeamView) -> Option<usize> {
        let files = &self.diff.of(&self.task(team_view)?.task)?.files;
        let mut starts = files.iter().map(|(row, _)| self.extent.diff_start + row);
        match is_next {
            true => starts.find(|&start| start > self.scroll),
            false => starts.rfind(|&start| start < self.scroll).or(Some(0)),
        }
    }

    fn command(&mut self, key: KeyCode, team_view: &TeamView) -> Option<Effect> {
        use KeyCode::{
            BackTab, Char, Down, End, Enter, Home, Left, PageDown, PageUp, Right, Tab, Up,
        };
        let (panel, row) = (self.panel, self.selection(self.panel).row);
        match key {
            Char('q') => return Some(Effect::Quit),
            Enter => {
                return Some(Effect::Start(Action::Jump(self.member(team_view)?.name.clone())));
            }
            Char(letter @ ('y' | 'n' | 'Y' | 'N')) => {
                return self.prompt_command(letter, team_view);
            }
            Down | Char('j') => {
                self.select(panel, row + usize::from(self.item().is_some()), team_view)
            }
            Up | Char('k') => self.select(panel, row.saturating_sub(1), team_view),
            Home | Char('g') => self.select(panel, 0, team_view),
            End | Char('G') => self.select(panel, usize::MAX, team_view),
            Tab | Right | Char('l') => self.switch_panel(1, team_view),
            BackTab | Left | Char('h') => self.switch_panel(Panel::ALL.len() - 1, team_view),
            Char('v') => self.open_review(team_view),
            Char('/') => {
                if !self.is_reviewing {
                    self.open_review(team_view);
                }
                self.search("", team_view);
                self.overlay = Some(Overlay::Form(Form::new(FormKind::Search, None, team_view)));
            }
            Char('P') => return Some(Effect::Start(self.pause_action(team_view))),
            Char('B') => {
                self.overlay = Some(Overlay::CheckingMerge);
                return Some(Effect::CheckMerge);
            }
            Char('p') if Panel::Prompts.is_shown(team_view) => {
                self.is_reviewing = false;
                self.select(Panel::Prompts, 0, team_view)
            }
            PageDown | Char('J') => self.scroll_by(SCROLL_STEP),
            PageUp | Char('K') => self.scroll_by(-SCROLL_STEP),
            Char(letter) => {
                self.overlay = self.overlay_for(letter, team_view);
                return self.task_command(letter, team_view);
            }
            _ => {}
        }
        None
    }

    fn overlay_for(&self, letter: char, team_view: &TeamView) -> Option<Overlay> {
        let member = self.member(team_view).map(|it| &it.name);
        let form = |kind, member| Overlay::Form(Form::new(kind, member, team_view));
        Some(match (letter, self.item()) {
            ('?', _) => Overlay::Help,
            ('m', _) => form(FormKind::Message, member.map(|it| it.as_str())),
            ('M', _) => form(FormKind::Message, None),
            ('a', _) => form(FormKind::NewTask, None),
            ('o', Some(&Item::Task(id))) => {
                form(FormKind::Assign(id), member.map(|it| it.as_str()))
            }
            ('i', _) => Overlay::Confirm {
                question: format!("Interrupt {}?", member?),
                consequence: "Its turn stops now. It keeps its task, and waits for a message."
                    .into(),
                action: Action::Interrupt(member?.clone()),
            },
            ('r', _) => Overlay::Confirm {
                question: format!("Restart {}?", member?),
                consequence: "It ends now, and keeps its conversation, task and mail.".into(),
                action: Action::Restart(member?.clone()),
            },
            ('s', _) => Overlay::Confirm {
                question: format!("Stop {}?", member?),
                consequence: "It finishes its turn, gives up its tasks and closes its pane.".into(),
                action: Action::Stop(member?.clone()),
            },
            _ => return None,
        })
    }

    /// Moves the selection on by `step` lists, and skips any list that is hidden.
    fn switch_panel(&mut self, step: usize, team_view: &TeamView) {
        let after = |times| Panel::ALL[(self.panel as usize + times * step) % Panel::ALL.len()];
        let panel = (1..).map(after).find(|it| it.is_shown(team_view)).unwrap_or(self.panel);
        self.select(panel, self.selection(panel).row, team_view);
    }

    fn scroll_by(&mut self, lines_down: isize) {
        let is_pane = self.panel == Panel::Members && !self.is_reviewing;
        let lines = if is_pane { -lines_down } else { lines_down };
        self.scroll = self.scroll.saturating_add_signed(lines);
    }
}
