//! What each key does. No I/O: a key changes the [`App`], and may ask for an [`Effect`].

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::Action;
use super::app::{App, Effect, Overlay};
use super::form::{Form, Purpose};
use super::selection::{Item, Panel};
use crate::team::Scene;

pub const HELP: [(&str, &str); 14] = [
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
    ("r", "Restart the member"),
    ("s", "Stop the member"),
    ("?", "This help"),
    ("q", "Quit; the team works on"),
];

/// Few enough that no line is skipped in the smallest detail.
const SCROLL_STEP: isize = 4;

impl App {
    pub fn press(&mut self, key: KeyEvent, scene: &Scene) -> Option<Effect> {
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
            None if is_plain => self.command(key.code, scene),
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

    /// Outside a form it is dropped, so that no pasted text is taken for keys.
    pub fn paste(&mut self, text: &str) {
        if let Some(Overlay::Form(form)) = &mut self.overlay {
            form.insert(text);
        }
    }

    fn command(&mut self, key: KeyCode, scene: &Scene) -> Option<Effect> {
        use KeyCode::{
            BackTab, Char, Down, End, Enter, Home, Left, PageDown, PageUp, Right, Tab, Up,
        };
        let (panel, row) = (self.panel, self.selection(self.panel).row);
        match key {
            Char('q') => return Some(Effect::Quit),
            Enter => return Some(Effect::Start(Action::Jump(self.member(scene)?.name.clone()))),
            Char(answer @ ('y' | 'n')) => return self.answer(answer == 'y').map(Effect::Start),
            Down | Char('j') => self.select(panel, row + usize::from(self.item().is_some()), scene),
            Up | Char('k') => self.select(panel, row.saturating_sub(1), scene),
            Home | Char('g') => self.select(panel, 0, scene),
            End | Char('G') => self.select(panel, usize::MAX, scene),
            Tab | Right | Char('l') => self.turn(1, scene),
            BackTab | Left | Char('h') => self.turn(Panel::ALL.len() - 1, scene),
            Char('p') if Panel::Prompts.is_shown(scene) => self.select(Panel::Prompts, 0, scene),
            PageDown | Char('J') => self.scroll_by(SCROLL_STEP),
            PageUp | Char('K') => self.scroll_by(-SCROLL_STEP),
            Char(letter) => self.overlay = self.overlay_for(letter, scene),
            _ => {}
        }
        None
    }

    fn overlay_for(&self, letter: char, scene: &Scene) -> Option<Overlay> {
        let member = self.member(scene).map(|it| &it.name);
        let form = |purpose, member| Overlay::Form(Form::new(purpose, member, scene));
        Some(match (letter, self.item()) {
            ('?', _) => Overlay::Help,
            ('m', _) => form(Purpose::Message, member.map(|it| it.as_str())),
            ('M', _) => form(Purpose::Message, None),
            ('a', _) => form(Purpose::NewTask, None),
            ('o', Some(&Item::Task(id))) => form(Purpose::Assign(id), member.map(|it| it.as_str())),
            ('r', _) => Overlay::Confirm {
                question: format!("Restart {}?", member?),
                consequence: "It is ended now, and keeps its conversation, task and mail.",
                action: Action::Restart(member?.clone()),
            },
            ('s', _) => Overlay::Confirm {
                question: format!("Stop {}?", member?),
                consequence: "It finishes its turn, gives up its tasks and closes its pane.",
                action: Action::Stop(member?.clone()),
            },
            _ => return None,
        })
    }

    fn answer(&self, allow: bool) -> Option<Action> {
        let Item::Prompt(member, id) = self.item()? else { return None };
        let is_answered = |it: &Action| matches!(it, Action::Decide { prompt, .. } if prompt == id);
        let action = Action::Decide { member: member.clone(), prompt: id.clone(), allow };
        (!self.under_way.iter().any(is_answered)).then_some(action)
    }

    /// Goes `step` lists on, past any that is not shown.
    fn turn(&mut self, step: usize, scene: &Scene) {
        let after = |times| Panel::ALL[(self.panel as usize + times * step) % Panel::ALL.len()];
        let panel = (1..).map(after).find(|it| it.is_shown(scene)).unwrap_or(self.panel);
        self.select(panel, self.selection(panel).row, scene);
    }

    fn scroll_by(&mut self, lines_down: isize) {
        let lines = if self.panel == Panel::Members { -lines_down } else { lines_down };
        self.scroll = self.scroll.saturating_add_signed(lines);
    }
}
